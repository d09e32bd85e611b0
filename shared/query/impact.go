package query

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Affected is what some work wrote, all that lies downstream of it, and how to mend it.
type Affected struct {
	Graph
	Plan []Step `json:"plan" nullable:"false" doc:"The scripts to rerun, each after those that feed it. It is whole even where the graph is cut."`
	// PlanTruncated is set only where time or memory ran out.
	PlanTruncated bool        `json:"plan_truncated,omitempty" doc:"Not all that is affected could be followed, so the plan may lack steps."`
	Dashboards    []Dashboard `json:"dashboards,omitempty" doc:"The affected dashboards, with their owners."`
}

// Impact starts from what was written in the selection's window by its script and version, and by a
// run or its descendants. Without a region it starts from whole datasets.
func Impact(ctx context.Context, db table.DB, sel Selection, run string, reach Reach) (Affected, error) {
	if sel == (Selection{Window: lineage.Always}) && run == "" {
		return Affected{}, invalidf("say whose impact: give a script, version, run, window or dataset")
	}
	return open(ctx, db, sel, func(v *view) (a Affected, err error) {
		o := &origin{view: v, Selection: sel, run: run, scripts: newScriptLog(v), doubted: map[string]bool{}, seeds: map[string]*seed{}}
		if err := o.find(ctx); err != nil {
			return a, err
		}
		shown, err := o.spread(ctx, reach, func(store lineage.Store) lineage.Store { return store })
		if err != nil {
			return a, err
		}
		planned := shown
		if shown.reason != "" && shown.withRecords() != nil && !v.pressed() {
			v.notef("Not all records could be followed, so the plan is that of their whole columns or datasets.")
			planned, err = o.spread(ctx, reach, func(store lineage.Store) lineage.Store { return lineage.Store{Place: store.Columns()} })
			if err != nil {
				return a, err
			}
		}
		a.Plan, a.PlanTruncated = planned.plan(), planned.reason != ""

		if a.Dashboards, err = v.dashboards(ctx, planned.order); err != nil {
			return a, err
		}

		room := maxGraphBytes
		for _, step := range a.Plan {
			room -= step.size()
		}
		a.Graph, err = shown.finish(ctx, lineage.Always, max(room, maxGraphBytes/16))
		if sel.Region != nil && sel.Region.HasRecords() { // even if nothing is left to start from
			a.Expiry = v.expiry(append(shown.withRecords(), sel.Region.Dataset)...)
		}
		return a, err
	})
}

// A damage is all that lies downstream of some seeds, however little of it the graph will show.
type damage struct {
	*layout
	seeds map[*node]*seed
}

// spread follows the seeds at some grain.
func (o *origin) spread(ctx context.Context, reach Reach, grain func(lineage.Store) lineage.Store) (damage, error) {
	depth := reach.Depth
	reach.Depth = 0
	t := o.tracer(false, reach)
	t.wide, t.scripts = true, o.scripts
	if o.timedOut {
		t.truncate(outOfTime)
	}
	seeds := map[*node]*seed{}
	for _, identity := range slices.Sorted(maps.Keys(o.seeds)) {
		s := o.seeds[identity]
		store := grain(s.store)
		n := t.reach(store, identityOf(store), 0)
		if n == nil {
			continue
		}
		seeds[n] = s
		t.widen(n, presence{s.arrival, s.last, lineage.Forever})
		for _, write := range s.writes {
			n.arriveBy(write)
		}
	}
	everything := Selection{Window: lineage.Always}
	err := t.follow(ctx, everything, everything)
	return damage{t.layout(depth), seeds}, err
}

func (d damage) plan() []Step {
	d.fold()
	p := &planner{vertices: map[vertexKey]*vertex{}}
	shownAs := func(n *node) string { return d.byNode[n.identity].store.Dataset }
	for _, n := range withHolders(d.order) {
		if s := d.seeds[n]; s != nil {
			for _, w := range s.writers {
				p.addFault(w, n, shownAs(n))
			}
		}
		for _, holder := range n.holders {
			p.pass(n, holder)
		}
		for _, c := range d.crossingsOf(n) {
			switch {
			case len(c.taken) == 0 || c.far == nil:
			case c.kind == lineage.View: // it needs no rerun
				p.pass(n, c.far)
			default:
				p.addRerun(writer{c.latestScript(), slices.MaxFunc(c.taken, compareEnds).last()}, n, c.far, shownAs(c.far))
			}
		}
	}
	return p.plan()
}
