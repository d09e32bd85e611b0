package journal

import (
	"bytes"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Flow sums up what one script version moved from one dataset to another.
type Flow struct {
	// Datasets and Types go by lineage.Side. Data from nowhere has an empty source.
	Datasets [2]string
	Types    [2]lineage.Type
	// Script has Code only if it has no URI, and then only the start of one statement.
	Script lineage.Script
	// Hop is the same for all of a flow's transactions.
	Hop lineage.Hop
	// Window holds the timestamps in whole minutes, so that a busy flow changes once a minute.
	Window lineage.Window
	// Started is the minute in which the earliest work began.
	Started lineage.Time
	// Overflow says that the edges grew too many, and were dropped for good.
	Overflow bool
	// Guessed says that all its transactions are.
	Guessed bool
	// Shape is that of all its transactions.
	Shape Shape
	// copyShape is that of all its transactions, if each copies a row.
	copyShape Shape
	// ofSummaries says that all its transactions are those that expiry leaves. It is not stored.
	ofSummaries bool
	// named says that some of its transactions name a run.
	named bool
	// Merged says that the flow stands for several versions that did the same, and has the latest of them.
	// Versions counts those, but for any that another merged flow of the script counts.
	Merged   bool
	Versions int

	ends   []lineage.Time // of the latest versions that Versions counts, in order
	ofRuns bool           // it is a runFlow, whose key is that of its route
	edges  []Edge         // sorted
	packed []byte         // the edges as they are stored: a flow has either, or both
}

// Edge holds, by lineage.Side, the encoded places of fields that fed one another, and then a label.
type Edge [3]string

// The labels of edges.
const (
	indirect       = "indirect"
	guessedColumns = "guessed"
)

// Indirect reports whether the source only steered the work. A flow may hold both kinds of edge for two fields.
func (e Edge) Indirect() bool { return e[2] == indirect }

// NamesGuesses reports whether the edge only lists target fields whose names are guessed. Its source is the whole dataset.
func (e Edge) NamesGuesses() bool { return e[2] == guessedColumns }

func compareEdges(a, b Edge) int { return slices.Compare(a[:], b[:]) }

// Paths with array indexes or character ranges make edges without end.
const (
	maxEdges      = 5000
	maxEdgeBytes  = 4 << 20
	maxFlowBytes  = 32 << 10 // of packed edges
	maxCodeLength = 1000
)

// widen adds what another flow of the same datasets and script version knows, in any order alike.
// Unless both have packed the same edges, they must have them unpacked.
func (f *Flow) widen(g *Flow) (changed bool) {
	before := *f
	f.Window, f.Started = f.Window.Hull(g.Window), min(f.Started, g.Started)
	f.Script.Language, f.Script.Code = least(f.Script.Language, g.Script.Language), least(f.Script.Code, g.Script.Code)
	for side, t := range g.Types {
		if t.Precedence() < f.Types[side].Precedence() {
			f.Types[side] = t
		}
	}
	f.Overflow = f.Overflow || g.Overflow
	f.Guessed = f.Guessed && g.Guessed
	f.Shape, f.named = f.Shape.With(g.Shape), f.named || g.named
	f.widenCopyShape(g)
	if !f.packsLike(g) {
		f.edges = slices.Concat(f.edges, g.edges)
		f.tidy()
	}
	return f.Window != before.Window || f.Started != before.Started || f.Script != before.Script ||
		f.Types != before.Types || f.mark() != before.mark() || len(f.edges) != len(before.edges)
}

func (f *Flow) packsLike(g *Flow) bool { return len(f.packed) > 0 && bytes.Equal(f.packed, g.packed) }

// MayHaveFailed reports whether a run can have failed that the flow's Hop does not tell of. Only that of a
// revision follows its run. The answer is known only for a flow whose Shape is not Mixed.
func (f *Flow) MayHaveFailed() bool { return f.named && !f.ofRuns && !f.Hop.Timeless() }

func least(a, b string) string {
	if a == "" || b != "" && b < a {
		return b
	}
	return a
}

// tidy follows a change to the edges.
func (f *Flow) tidy() {
	f.packed = nil
	slices.SortFunc(f.edges, compareEdges)
	f.edges = slices.Compact(f.edges)
	size := 0
	for _, e := range f.edges {
		size += len(e[0]) + len(e[1])
	}
	f.Overflow = f.Overflow || len(f.edges) > maxEdges || size > maxEdgeBytes
	if f.Overflow {
		f.edges = nil
	}
}

// identity is equal for the flows that widen one another.
func (f *Flow) identity() [5]string {
	return [...]string{f.Datasets[lineage.Source], f.Datasets[lineage.Target], f.Script.URI, f.Script.Version, string(f.Hop)}
}

func (f *Flow) key(side lineage.Side) table.Key {
	return keyspaceOf(side, f.Datasets[side]).key(flows, table.Ordered(f.Datasets[side.Other()], f.Script.URI, f.Script.Version, string(f.Hop)))
}

// mergeInto is a table.Change.
func (f *Flow) mergeInto(item *table.Item) (changed bool, err error) {
	merged := *f
	if item.Data != nil {
		merged, _, err = decodeFlow(item.Data)
		if err == nil && !merged.packsLike(f) {
			_, err = merged.Edges()
		}
		if err != nil || !merged.widen(f) {
			return false, err
		}
	}
	item.Data = merged.encode()
	return true, nil
}

// Brief returns as much of a script as a flow keeps.
func Brief(script lineage.Script) lineage.Script {
	script.Code = table.ClipTo(script.Code, maxCodeLength)
	if script.URI != "" {
		script.Code = ""
	}
	script.Language = table.Clip(script.Language)
	return script
}
