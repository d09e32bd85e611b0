package etlog

import "time"

// Graph is the answer of Why, Trace or Impact.
type Graph struct {
	Nodes []Node
	Edges []Edge
	// Pruned holds the hops that the data cannot have taken.
	Pruned []Edge
	// Plan holds the scripts that Impact says to rerun, in order.
	Plan []Step
	// Truncated says that there is more, and Reason why it is left out.
	Truncated bool
	Reason    string
	// ExpiredBefore, if set, says that record detail older than this has expired, and is missing.
	ExpiredBefore time.Time `json:"expired_before"`
}

// Node is a store in a graph.
type Node struct {
	ID    string
	Store Store
	Start bool
	// Writes is given by Why, newest first.
	Writes []LastWrite
	Explanation
}

// Edge is what one script version moved between two nodes.
type Edge struct {
	From, To, Hop            string
	Script                   Script
	First, Last              time.Time
	Exact, Coarser, Indirect bool
	// Store is the far end of a pruned edge.
	Store Store
}

// Step is a script to rerun.
type Step struct {
	Script
	Writes []string
	Loop   bool
}
