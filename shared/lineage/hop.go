package lineage

import "strings"

// Hop says that a transaction is something other than a finished write.
type Hop string

// The kinds of hop. Any other value of `hop` is kept, and means Written.
const (
	Written  Hop = ""
	Declared Hop = "declared" // what a workflow says it does, whether or not it ran
	View     Hop = "view"     // the target shows its sources as they are now
	Running  Hop = "running"  // the work has not ended
	Failed   Hop = "failed"   // the work ended badly, and may have written in part
)

func hopNamed(name string) Hop {
	hop := Hop(strings.ToLower(strings.TrimSpace(name)))
	switch hop {
	case Declared, View, Running, Failed:
		return hop
	}
	return Written
}

// Timeless reports whether data may cross the hop at any time.
func (h Hop) Timeless() bool { return h == Declared || h == View || h == Running }
