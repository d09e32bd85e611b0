package etlog

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Explanation is what Why says of a node beside its writes.
type Explanation struct {
	// PerhapsSince holds later, coarser writes that may have changed the node.
	PerhapsSince []LastWrite `json:"perhaps_since"`
	// AbsentSince is the write that left the node's record out. Its writes are those from before.
	AbsentSince *LastWrite `json:"absent_since"`
	// Tie says that nothing orders the latest writes.
	Tie bool `json:"tie"`
	// Folded is set if the node stands for many records.
	Folded *Folded  `json:"folded"`
	Notes  []string `json:"notes"`
	// Now is a cell's present value, if it was looked up. NowAll holds the first few where its row selects several.
	Now    jsontext.Value   `json:"now"`
	NowAll []jsontext.Value `json:"now_all"`
}

// Folded describes the many records that one node stands for.
type Folded struct {
	Records int `json:"records"`
	// First holds the first few rows. Lines and keys are all in the node's store.
	First []Store `json:"first"`
}

// LastWrite is the transaction that last wrote a node, or the latest of several that are summed up.
type LastWrite struct {
	ID        string    `json:"id"`
	Action    string    `json:"action"`
	Run       string    `json:"run"`
	Hop       string    `json:"hop"`
	Timestamp time.Time `json:"timestamp"`
	Script    Script    `json:"script"`
	Target    Store     `json:"target"`
	Exact     bool      `json:"exact"`
	// Inputs maps the nodes that it read to their own last writes. MoreInputs has the others that it may have seen.
	Inputs     map[string]string   `json:"inputs"`
	MoreInputs map[string][]string `json:"more_inputs"`
	// Start says that it explains the start as it was asked about. A loop may lead back to others.
	Start bool `json:"start"`
	// Maybe says that it was made while its reader ran, or just after.
	Maybe   bool          `json:"maybe"`
	Summary *WriteSummary `json:"summary"`
}

// WriteSummary counts the writes that one LastWrite stands for.
type WriteSummary struct {
	Writes  int       `json:"writes"`
	Runs    int       `json:"runs"`
	Records int       `json:"records"`
	Sources int       `json:"sources"`
	First   time.Time `json:"first"`
	Text    string    `json:"text"`
}

// Derivation says how the rows at the far end of an edge are known, if they were not logged.
type Derivation struct {
	Derived  bool `json:"derived,omitzero"`
	LookedUp bool `json:"looked_up,omitzero"`
}

// Remarks are what a reply says beside its answer.
type Remarks struct {
	Notes []string `json:"notes,omitzero"`
	// Unknown holds the key or columns of the selection that were never logged.
	Unknown []Unknown `json:"unknown,omitzero"`
	// Lookups holds what the service wants looked up before it can say more.
	Lookups []Lookup `json:"lookups,omitzero"`
}

// Unknown is a key or column that was never logged, with the logged ones that may have been meant.
type Unknown struct {
	Kind string   `json:"kind"`
	Name string   `json:"name"`
	Near []string `json:"near"`
	// Logged holds the first of the logged columns, if none is near.
	Logged []string `json:"logged,omitzero"`
}

// Lookup asks for some columns of the rows of a table that have some values. A null stands for IS NULL.
type Lookup struct {
	ID      string                    `json:"id"`
	Dataset string                    `json:"dataset"`
	Columns []string                  `json:"columns"`
	Where   map[string]jsontext.Value `json:"where"`
	Limit   int                       `json:"limit"`
}
