package etlog

import "time"

// Explanation is what Why says of a node beside its writes.
type Explanation struct{}

// LastWrite is the transaction that last wrote a node.
type LastWrite struct {
	ID, Action, Run, Hop string
	Timestamp            time.Time
	Script               Script
	Target               Store
	Exact                bool
	// Inputs maps the nodes that it read to their own last writes.
	Inputs map[string]string
}
