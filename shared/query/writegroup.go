package query

import (
	"maps"
	"slices"
	"time"

	"etlog/shared/lineage"
)

// A writeGroup is what an answer shows as one write: a transaction, or many of one script that are summed up.
type writeGroup struct {
	key groupKey
	// writes is newest first. It is empty for a definition or a flow, which has only edges.
	writes      []*write
	script      lineage.Script
	hop         lineage.Hop
	first, last lineage.Time
	sum         sumKind
	exact       bool
	// maybe says that it was made while its reader ran, or just after.
	maybe bool
	// partial says that the script has older writes, which were left unread.
	partial bool
	inputs  map[string]*input // by identity
}

type groupKey struct {
	latest lineage.ID
	writes int
	// question is set where the inputs depend on the question's readings.
	question *question
}

// A sumKind says why writes are summed up.
type sumKind uint8

const (
	notSummed sumKind = iota
	// ofParts are the last writers of the store's records or files.
	ofParts
	// ofRuns are writes of the whole dataset, none of which replaced the others.
	ofRuns
	// ofVersions replaced one another, but are too many to list.
	ofVersions
)

// An input is a source of a group, and the times at which the group read it.
type input struct {
	claim
	spellings
	readings  readings
	slack     time.Duration
	questions []*question
}

// mostListedWrites is how many writes of one store are listed before they are summed up.
const mostListedWrites = 10

// group groups some writes, newest first, and finds their sources.
func (a *answerer) group(writes []*write) []*writeGroup {
	groups := a.groupAlone(writes)
	for _, g := range groups {
		g.maybe = len(groups) > 1 && g.sum == notSummed && g.last > a.start() && a.start() != lineage.Never && len(a.readings.intervals) == 1
		a.findInputs(g, g.writes)
	}
	return groups
}

// groupAlone is group without the sources.
func (a *answerer) groupAlone(writes []*write) (groups []*writeGroup) {
	type likeness struct {
		script scriptKey
		hop    lineage.Hop
		sum    sumKind
		action string
		piece  piece
	}
	byLikeness, listed := map[likeness]*writeGroup{}, fewPieces(writes)
	for _, w := range writes {
		like := likeness{script: keyOfScript(w.Script), hop: w.hop(), sum: a.sumKindOf(w, listed)}
		switch like.sum {
		case notSummed:
			like.piece = w.piece()
		case ofRuns:
			like.action = w.Action
		default:
		}
		g := byLikeness[like]
		if g == nil {
			g = &writeGroup{script: w.Script, hop: like.hop, last: w.Time, sum: like.sum, exact: true, partial: a.partial}
			byLikeness[like], groups = g, append(groups, g)
		}
		g.writes, g.first = append(g.writes, w), w.Time
		g.exact = g.exact && a.writesInside(w)
	}
	for _, g := range groups {
		g.key = groupKey{latest: g.writes[0].id(), writes: len(g.writes)}
		if g.hop.Timeless() || g.partial {
			g.key.question = a.q
		}
		if len(g.writes) == 1 && (g.sum != ofParts || !g.writes[0].store.HasRecords()) {
			g.sum = notSummed
		}
	}
	return groups
}

// A piece is equal for the transactions of one write. A client splits one that is too large, and gives all parts its time and ordinal.
type piece struct {
	by   work
	time lineage.Time
	id   lineage.ID
}

func (w *write) piece() piece {
	if w.Run != "" && (w.Ordinal != lineage.NoOrdinal || !w.store.HasRecords()) {
		return piece{by: workOf(w.Transaction), time: w.Time}
	}
	return piece{id: w.id()}
}

// fewPieces reports whether some writes are few enough to list.
func fewPieces(writes []*write) bool {
	pieces := map[piece]bool{}
	for _, w := range writes {
		pieces[w.piece()] = true
		if len(pieces) > mostListedWrites {
			return false
		}
	}
	return true
}

func (a *answerer) sumKindOf(w *write, listed bool) sumKind {
	_, grain := a.meetRecords(w.Store(w.index))
	inFile := w.store.Dataset != a.Region.Dataset && a.datasets[w.Places[w.index].Dataset] == lineage.Inside
	switch {
	case w.store.HasRecords() && (!a.Region.HasRecords() || grain == noSharedKeys), inFile && !a.Region.HasRecords():
		return ofParts
	case !w.store.HasRecords() && !w.replacesDataset:
		return ofRuns
	case listed:
		return notSummed
	case a.Region.RecordCount() > 1 || grain != sameKeys:
		return ofParts
	}
	return ofVersions
}

// writesInside reports whether a write, or a field that its `columns` maps, lies wholly inside the selection.
func (a *answerer) writesInside(w *write) bool {
	records, _ := a.meetRecords(w.Store(w.index))
	if records != lineage.Inside {
		return false
	}
	inside := func(link linkFrom) bool { return a.Region.MatchFields(a.main(w.At(link.near)).Place) == lineage.Inside }
	return w.deletes() || !a.Region.HasFields() || slices.ContainsFunc(a.linksFrom(w.Form, w.index), inside)
}

// groupDefinitions groups views and declarations that are no write of the store, by script.
func (a *answerer) groupDefinitions(definitions []*write) (groups []*writeGroup) {
	for _, w := range definitions {
		g := &writeGroup{key: groupKey{w.id(), w.index, a.q}, script: w.Script, hop: w.Hop, first: w.Time, last: w.Time}
		a.findInputs(g, []*write{w})
		groups = append(groups, g)
	}
	return groups
}

func (a *answerer) findInputs(g *writeGroup, writes []*write) {
	// Unless records are compared, all writes of one form have the same sources.
	type target struct {
		form  *lineage.Form
		index int
	}
	byForm := map[target][]*input{}
	for i, w := range writes {
		inputs, known := byForm[target{w.Form, w.index}]
		if known && i+1 < len(writes) && readAtOnce(writes[i-1], w) && readAtOnce(w, writes[i+1]) {
			continue
		}
		if !known {
			a.visitSources(w, func(c claim) { inputs = append(inputs, g.input(c)) })
			_, grain := a.meetRecords(w.Store(w.index))
			if !a.Region.HasRecords() || grain == noSharedKeys {
				byForm[target{w.Form, w.index}] = inputs
			}
		}
		for _, in := range inputs {
			a.noteReading(in, w)
		}
	}
}

// readAtOnce reports whether two writes are rows of one batch, whose first and last reading stand for all.
func readAtOnce(a, b *write) bool {
	return a.Form == b.Form && a.Run == b.Run && a.Time == b.Time && a.Started == b.Started && a.store.HasRecords()
}

// visitSources visits the sources of what is left of a write in the selection.
func (a *answerer) visitSources(w *write, visit func(claim)) {
	s, mapped := a.scope, a.meetFields(w.fields) != lineage.Apart
	if !mapped { // any source may have made the field
		s = a.about(lineage.Store{Place: a.Region.AllFields(), Detail: a.Region.Detail})
	}
	// A later write may have replaced some of a record's fields.
	inPart := a.isFine(w) && len(a.found.all) > 1 && w.Mapping() != "" && !w.Hop.Timeless() && a.Region.HasRecords()
	s.sourcesOf(w, func(end lineage.Store, c claim) {
		if inPart && mapped && !a.sees(w, end) {
			return
		}
		if !mapped && !w.deletes() {
			c.store.Place, c.match, c.coarser = c.store.AllFields(), lineage.Overlaps, true
		}
		visit(c)
	})
}

// sourcesOf visits the stores that a write links to the selection, each with the end of the link that it fed.
func (s *scope) sourcesOf(w *write, visit func(end lineage.Store, c claim)) {
	if s.Region.HasRecords() || s.Region.HasFields() {
		s.acrossFrom(w.Transaction, w.index, visit)
	} else {
		s.acrossDatasets(w.Transaction, lineage.Target, func(c claim) { visit(w.store, c) })
	}
}

// noteReading notes when a write read an input. A view or a declaration reads when its own reader does.
func (a *answerer) noteReading(in *input, w *write) {
	r := readingOf(w.Transaction)
	switch {
	case w.Hop == lineage.View || w.Hop == lineage.Declared:
		in.readings.addAll(&a.readings.intervalSet)
		in.slack = a.slack
		return
	case w.end() > w.Time: // it is still running
		r.end = max(r.end, a.end())
	}
	in.readings.read(r)
	in.slack = a.sourceSlack
}

func (g *writeGroup) input(c claim) *input {
	c.store.Rest = ""
	identity := identityOf(c.store)
	in := g.inputs[identity]
	if in == nil {
		if g.inputs == nil {
			g.inputs = map[string]*input{}
		}
		in = &input{claim: c}
		g.inputs[identity] = in
	}
	in.merge(c)
	in.spell(c.store)
	return in
}

func (g *writeGroup) sortedInputs() (inputs []*input) {
	for _, identity := range slices.Sorted(maps.Keys(g.inputs)) {
		inputs = append(inputs, g.inputs[identity])
	}
	return inputs
}

// includesEarlierRuns reports whether the group has all of its script's writes that any of them can have read back.
func (g *writeGroup) includesEarlierRuns() bool { return g.sum == ofRuns }
