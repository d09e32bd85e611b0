package query

import (
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
)

// addFlow adds the sources that a flow names, for a store that has more writes than were read.
func (a *answerer) addFlow(parser *lineage.Parser, f *journal.Flow) error {
	if f.Datasets[lineage.Source] == "" || f.Started > a.end() || f.Hop == lineage.Declared {
		return nil
	}
	claims, err := a.about(lineage.Store{Place: a.Region.Columns()}).trailClaims(parser, f, lineage.Target)
	if err != nil || claims == nil {
		return err
	}
	const note = "It has more writes than were read. The older ones all count, replaced or not."
	if !slices.Contains(a.q.notes, note) {
		a.q.notes = append(a.q.notes, note)
	}
	older := reading{work{ordinal: lineage.NoOrdinal}, f.Started, min(f.Window.Until, a.end())}
	g := a.groupOfFlow(f, older.end)
	g.first = min(g.first, f.Window.Since)

	// The older runs of a version that has been read matched their rows as the later ones did.
	known := g.sum == ofRuns && !f.Merged && slices.ContainsFunc(g.writes, func(w *write) bool { return w.Script.Version == f.Script.Version })
	for _, c := range claims {
		var inputs []*input
		for _, in := range g.inputs {
			if known && identityOf(lineage.Store{Place: in.store.Columns()}) == identityOf(c.store) {
				inputs = append(inputs, in)
			}
		}
		if inputs == nil {
			c.coarser = c.coarser || a.Region.HasRecords()
			inputs = []*input{g.input(c)}
		}
		for _, in := range inputs {
			in.readings.read(older)
			in.slack = a.sourceSlack
		}
	}
	return nil
}

// groupOfFlow returns the answer's group of a flow's script. It adds one without writes if none of those were read.
func (a *answerer) groupOfFlow(f *journal.Flow, last lineage.Time) *writeGroup {
	for _, g := range a.q.groups {
		if keyOfScript(g.script) == keyOfScript(f.Script) && g.hop == f.Hop {
			return g
		}
	}
	g := &writeGroup{key: groupKey{writes: len(a.q.groups), question: a.q}, script: f.Script, hop: f.Hop, first: last, last: last}
	a.q.groups = append(a.q.groups, g)
	return g
}
