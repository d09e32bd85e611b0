package query

import (
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/table"
)

// Graph is a part of the lineage. It includes its start, and its edges point the way the data went.
type Graph struct {
	Nodes []Node `json:"nodes" nullable:"false"`
	Edges []Edge `json:"edges" nullable:"false"`
	// Pruned holds the hops that the data cannot have taken.
	Pruned     []Edge       `json:"pruned" nullable:"false" doc:"The first 100 hops that the time rule rules out. Each has the store at its far end."`
	MorePruned int          `json:"more_pruned,omitempty,omitzero" doc:"How many more hops it rules out."`
	Twins      []alias.Twin `json:"twins,omitempty" doc:"Names that may be one dataset, where the graph ends at one of them."`
	Truncated  bool         `json:"truncated,omitempty" doc:"There is more than the graph holds."`
	Reason     string       `json:"reason,omitempty" doc:"Why the graph is truncated."`
	Expiry
	Remarks
}

// Node is a store in a graph.
type Node struct {
	ID    string `json:"id"`
	Store Store  `json:"store"`
	Start bool   `json:"start,omitempty" doc:"The question starts here."`
	Files int    `json:"files,omitempty,omitzero" doc:"The store is a directory, and stands for so many files or partitions with like hops."`
	Explanation
}

// Edge is what one script moved between two nodes.
type Edge struct {
	From     string         `json:"from"`
	To       string         `json:"to"`
	Script   lineage.Script `json:"script" doc:"Its version is the latest in the window. It has code only if it has no URI, and then only the start."`
	Versions int            `json:"versions,omitempty,omitzero" doc:"How many versions of the script made the hop in the window."`
	First    time.Time      `json:"first" doc:"Between datasets or columns, trace and impact round times outward to the minute."`
	Last     time.Time      `json:"last"`
	Exact    bool           `json:"exact" doc:"A store that the hop logged lies wholly inside the node that it was reached from."`

	Guessed    bool        `json:"guessed,omitempty" doc:"A run did not say which input fed which output, or an INSERT did not name its columns."`
	Coarser    bool        `json:"coarser,omitempty" doc:"Precision ends here: the hop could not be followed at the grain of the node that it was reached from."`
	Indirect   bool        `json:"indirect,omitempty" doc:"The source only steered the work, as in a join or a filter."`
	Hop        lineage.Hop `json:"hop,omitempty" enum:"declared,view,running,failed,abandoned" doc:"What the script's latest work on the hop was, unless a finished write."`
	Superseded bool        `json:"superseded,omitempty" doc:"The script's latest good run or definition no longer makes the hop."`
	Derivation
	Expressions []string `json:"expressions,omitempty" doc:"In why, if asked for: the SQL that makes the column, on the first edge of a view or declaration."`
	wholeCode   string

	Store Store `json:"store,omitempty" doc:"In pruned: the store at the far end."`
	Files int   `json:"files,omitempty,omitzero" doc:"In pruned: that store is a directory, and stands for so many files."`
}

// The limits of a graph. The size keeps a reply under Lambda's 6 MB.
const (
	MaxNodes      = 5000
	maxPruned     = 100
	maxGraphBytes = 4 << 20
)

func identityOf(store lineage.Store) string { return string(store.AppendIdentity(nil)) }

// idOf is the same for a store in every graph.
func idOf(store lineage.Store, identity string) string {
	if isWhole(store) {
		return store.Dataset
	}
	return store.Dataset + "#" + table.Digest(identity)
}

func scriptSize(s lineage.Script) int {
	return len(s.URI) + len(s.Version) + len(s.Language) + len(s.Code)
}

func (e *Edge) size() int { return len(e.From) + len(e.To) + scriptSize(e.Script) + len(e.Store) + 170 }
