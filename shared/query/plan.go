package query

import (
	"cmp"
	"maps"
	"slices"

	"etlog/shared/lineage"
)

// Step is a script to rerun, in the version that last handled the affected data.
type Step struct {
	lineage.Script
	Writes []string `json:"writes" doc:"The affected datasets that it writes."`
	Loop   bool     `json:"loop,omitempty" doc:"It and the steps beside it feed each other, so they may need several rounds."`
}

// A planner orders scripts. Its graph has a vertex for each script and one for each node, so that
// many writers and readers of a dataset do not multiply.
type planner struct {
	vertices map[vertexKey]*vertex
}

type vertexKey struct{ node, uri, code string }

type vertex struct {
	vertexKey
	step        *Step // nil for a node
	first, last lineage.Time
	depth       int // the fewest hops from the start to what a script read
	feeds, fed  []*vertex
	seen, done  bool
}

func (p *planner) vertex(key vertexKey) *vertex {
	if p.vertices == nil {
		p.vertices = map[vertexKey]*vertex{}
	}
	if p.vertices[key] == nil {
		p.vertices[key] = &vertex{vertexKey: key, first: lineage.Forever, last: lineage.Never, depth: MaxNodes}
	}
	return p.vertices[key]
}

func connect(from, to *vertex) { from.feeds, to.fed = append(from.feeds, to), append(to.fed, from) }

// add notes that a script wrote one node at some time, from another unless that is nil.
func (p *planner) add(script lineage.Script, when lineage.Time, from, to *node) {
	v := p.vertex(vertexKey{uri: script.URI, code: script.Code})
	if v.step == nil {
		v.step = &Step{Script: script}
	}
	if when > v.last || when == v.last && script.Version > v.step.Version {
		v.step.Script, v.last = script, when
	}
	v.first, v.step.Writes = min(v.first, when), append(v.step.Writes, to.Dataset)
	connect(v, p.vertex(vertexKey{node: to.identity}))
	if from == nil {
		v.depth = -1
		return
	}
	v.depth = min(v.depth, from.depth)
	connect(p.vertex(vertexKey{node: from.identity}), v)
}

func (p *planner) addGraph(d *graphBuilder, g *Graph) {
	nodes := map[string]*node{}
	for _, n := range d.order {
		nodes[idOf(n.Store, n.identity)] = n
	}
	for _, e := range g.Edges {
		from, to := nodes[e.From], nodes[e.To]
		if e.Hop == lineage.View { // it needs no rerun
			connect(p.vertex(vertexKey{node: from.identity}), p.vertex(vertexKey{node: to.identity}))
		} else {
			p.add(e.Script, lineage.TimeOf(e.Last), from, to)
		}
	}
}

// plan lists the strongly connected parts of the graph in order, by Kosaraju's two searches.
// Where the graph leaves a choice, the script that ran first comes first. A loop starts where the damage enters it.
func (p *planner) plan() []Step {
	byTime := func(a, b *vertex) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.uri, b.uri), cmp.Compare(a.code, b.code), cmp.Compare(a.node, b.node))
	}
	var finished []*vertex
	var descend func([]*vertex)
	descend = func(vertices []*vertex) {
		slices.SortFunc(vertices, byTime)
		for _, v := range slices.Backward(vertices) {
			if !v.seen {
				v.seen = true
				descend(v.feeds)
				finished = append(finished, v)
			}
		}
	}
	descend(slices.DeleteFunc(slices.Collect(maps.Values(p.vertices)), func(v *vertex) bool { return v.step == nil }))

	steps := []Step{}
	for _, root := range slices.Backward(finished) {
		var part []*vertex
		for todo := []*vertex{root}; len(todo) > 0; todo = todo[1:] {
			if v := todo[0]; !v.done {
				if v.done, todo = true, append(todo, v.fed...); v.step != nil {
					part = append(part, v)
				}
			}
		}
		slices.SortFunc(part, func(a, b *vertex) int { return cmp.Or(cmp.Compare(a.depth, b.depth), byTime(a, b)) })
		for _, v := range part {
			slices.Sort(v.step.Writes)
			steps = append(steps, Step{v.step.Script, slices.Compact(v.step.Writes), len(part) > 1})
		}
	}
	return steps
}
