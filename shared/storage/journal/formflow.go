package journal

import (
	"iter"
	"slices"
	"sync"
	"time"

	"etlog/shared/lineage"
)

// A formUse is a form and the time in which a batch uses it.
type formUse struct {
	*lineage.Form
	first, last, started lineage.Time
	expired              time.Time // the second after its last summary
	named                bool      // some of its transactions name a run
	copies, summaries    bool      // all its transactions copy a row, or all are summaries
	group                *group
	linkHash             uint64
	size                 int // of the form
}

func (u *formUse) add(t *lineage.Transaction) {
	u.first, u.last, u.started = min(u.first, t.Time), max(u.last, t.Time), min(u.started, t.Start())
	u.named = u.named || t.Run != ""
	u.copies, u.summaries = u.copies && copiesRow(t), u.summaries && t.IsSummary()
	if t.IsSummary() && !t.Time.UTC().Before(u.expired) {
		u.expired = t.Time.UTC().Truncate(time.Second).Add(time.Second)
	}
}

// A flowMaker makes the flows of forms. It works out the edges once for the forms that share their links,
// as the versions of a script mostly do. It goes by the address of their first link.
type flowMaker struct {
	byLink map[*lineage.Link]map[[2]string]*Flow
	size   int // in flows and edges
}

// Reusing makers serves the next batch of the same jobs.
var flowMakers = sync.Pool{New: func() any { return new(flowMaker) }}

// flowsOf yields the form's flow for each pair of datasets. Their edges may be shared, and must not be changed in place.
func (m *flowMaker) flowsOf(u *formUse) iter.Seq[*Flow] {
	return func(yield func(*Flow) bool) {
		for _, linked := range m.linked(u) {
			f := *linked
			f.Script, f.Hop, f.Guessed, f.named = Brief(u.Script), u.Hop, u.Guessed, u.named
			f.Window, f.Started = lineage.Around(u.first, u.last, time.Minute), u.started.Floor(time.Minute)
			if f.Guessed {
				f.Shape = Mixed
			}
			f.ofSummaries = u.summaries
			if u.copies {
				f.copyShape = copyShapeOf(u.Form)
			}
			if !yield(&f) {
				return
			}
		}
	}
}

func (m *flowMaker) linked(u *formUse) map[[2]string]*Flow {
	const largest = 20_000
	links := u.Links()
	if len(links) == 0 {
		return u.linkedFlows()
	}
	if shared, ok := m.byLink[&links[0]]; ok {
		for _, f := range shared {
			f.pack()
		}
		return shared
	}
	if m.byLink == nil || m.size > largest {
		*m = flowMaker{byLink: map[*lineage.Link]map[[2]string]*Flow{}}
	}
	made := u.linkedFlows()
	m.byLink[&links[0]] = made
	for _, f := range made {
		m.size += 4 + len(f.edges)
	}
	return made
}

// linkedFlows returns flows that have only what follows from the form's places and links.
func (u *formUse) linkedFlows() map[[2]string]*Flow {
	var types [2]map[string]lineage.Type
	for side := range types {
		types[side] = typesOf(u.On(lineage.Side(side)))
	}
	if u.Sources == 0 {
		types[lineage.Source][""] = ""
	}
	all := map[[2]string]*Flow{}
	for source, sourceType := range types[lineage.Source] {
		for target, targetType := range types[lineage.Target] {
			all[[2]string{source, target}] = &Flow{Datasets: [2]string{source, target}, Types: [2]lineage.Type{sourceType, targetType}}
		}
	}
	for _, link := range u.Links() {
		if !link.Loose {
			addEdges(all, link)
		}
	}
	if u.GuessedColumns {
		addGuesses(all, u.Form)
	}
	shape := shapeOf(u.Form, all)
	for _, f := range all {
		f.Shape = shape
		f.tidy()
	}
	return all
}

// addGuesses gives each flow with direct edges one more, which lists all columns that the form names in its target.
func addGuesses(flows map[[2]string]*Flow, form *lineage.Form) {
	names := form.NamedColumns()
	for _, f := range flows {
		if len(names) > 0 && slices.ContainsFunc(f.edges, func(e Edge) bool { return !e.Indirect() }) {
			source, target := lineage.DatasetOf("-", f.Types[lineage.Source]), lineage.DatasetOf("-", f.Types[lineage.Target])
			f.edges = append(f.edges, Edge{source.Encode(), target.WithFields(names).Encode(), guessedColumns})
		}
	}
}

func typesOf(places []*lineage.Place) map[string]lineage.Type {
	types := map[string]lineage.Type{}
	for _, p := range places {
		if p.Type.Precedence() <= types[p.Dataset].Precedence() {
			types[p.Dataset] = p.Type
		}
	}
	return types
}

func addEdges(flows map[[2]string]*Flow, link lineage.Link) {
	var label string
	if link.Indirect {
		label = indirect
	}
	var fields [2]map[string][]string // by side and dataset
	for side, ends := range link.Ends {
		fields[side] = map[string][]string{}
		seen := map[*lineage.Place]bool{}
		for _, e := range ends {
			if !seen[e.Place] {
				seen[e.Place] = true
				fields[side][e.Place.Dataset] = append(fields[side][e.Place.Dataset], e.Place.Columns().In("-").Encode())
			}
		}
	}
	for source, froms := range fields[lineage.Source] {
		for target, tos := range fields[lineage.Target] {
			f := flows[[2]string{source, target}]
			f.Overflow = f.Overflow || len(f.edges)+len(froms)*len(tos) > maxEdges
			if f.Overflow {
				continue
			}
			for _, from := range froms {
				for _, to := range tos {
					f.edges = append(f.edges, Edge{from, to, label})
				}
			}
		}
	}
}
