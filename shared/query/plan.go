package query

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"etlog/shared/lineage"
)

// Step is a script to rerun, in the version that last handled the affected data, unless it holds the fault.
type Step struct {
	lineage.Script
	Writes        []string `json:"writes" doc:"The affected datasets that it writes. Folded files are given by their directory."`
	Fault         bool     `json:"fault,omitempty" doc:"The question starts from its writes. Mend it before it is rerun: it has no version."`
	FaultyVersion string   `json:"faulty_version,omitempty" doc:"The latest version that made those writes."`
	Loop          bool     `json:"loop,omitempty" doc:"It and the steps beside it feed each other, so they may need several rounds."`
}

func (s *Step) size() int {
	size := scriptSize(s.Script) + len(s.FaultyVersion) + 80
	for _, name := range s.Writes {
		size += len(name) + 3
	}
	return size
}

// A planner orders scripts. Its graph has a vertex for each script and one for each node, so that
// many writers and readers of a dataset do not multiply.
type planner struct {
	vertices map[vertexKey]*vertex
}

// A vertexKey has either the identity of a node, or a script.
type vertexKey struct {
	node string
	scriptKey
}

type vertex struct {
	vertexKey
	feeds, fed []*vertex
	seen, done bool

	// The rest is for a script.
	writes map[string]bool
	first  lineage.Time
	latest writer
	fault  *writer
	depth  int // the fewest hops from the start to what it read
}

func (p *planner) vertex(key vertexKey) *vertex {
	if p.vertices[key] == nil {
		p.vertices[key] = &vertex{vertexKey: key, first: lineage.Forever, depth: math.MaxInt}
	}
	return p.vertices[key]
}

func (p *planner) vertexOf(n *node) *vertex { return p.vertex(vertexKey{node: n.identity}) }

func connect(from, to *vertex) { from.feeds, to.fed = append(from.feeds, to), append(to.fed, from) }

// pass notes that data goes from one node to another without a script to rerun.
func (p *planner) pass(from, to *node) { connect(p.vertexOf(from), p.vertexOf(to)) }

func (p *planner) addWrite(w writer, to *node, dataset string) *vertex {
	v := p.vertex(vertexKey{scriptKey: keyOfScript(w.script)})
	if v.writes == nil {
		v.writes, v.latest = map[string]bool{}, w
	}
	if w.after(v.latest) {
		v.latest = w
	}
	v.first, v.writes[dataset] = min(v.first, w.at), true
	connect(v, p.vertexOf(to))
	return v
}

// addFault notes a write that the question starts from.
func (p *planner) addFault(w writer, to *node, dataset string) {
	v := p.addWrite(w, to, dataset)
	v.depth = -1
	if v.fault == nil || w.after(*v.fault) {
		v.fault = &w
	}
}

// addRerun notes that a script made one affected node from another.
func (p *planner) addRerun(w writer, from, to *node, dataset string) {
	v := p.addWrite(w, to, dataset)
	v.depth = min(v.depth, from.depth)
	connect(p.vertexOf(from), v)
}

func byFirstWrite(a, b *vertex) int {
	return cmp.Or(cmp.Compare(a.first, b.first), a.compare(b.scriptKey), cmp.Compare(a.node, b.node))
}

// plan lists the strongly connected parts of the graph in order, by Kosaraju's two searches.
// Where the graph leaves a choice, the script that ran first comes first. A loop starts where the damage enters it.
func (p *planner) plan() []Step {
	var finished []*vertex
	var descend func([]*vertex)
	descend = func(vertices []*vertex) {
		slices.SortFunc(vertices, byFirstWrite)
		for _, v := range slices.Backward(vertices) {
			if !v.seen {
				v.seen = true
				descend(v.feeds)
				finished = append(finished, v)
			}
		}
	}
	descend(slices.DeleteFunc(slices.Collect(maps.Values(p.vertices)), func(v *vertex) bool { return v.writes == nil }))

	steps := []Step{}
	for _, root := range slices.Backward(finished) {
		scripts := root.takeLoop()
		slices.SortFunc(scripts, func(a, b *vertex) int { return cmp.Or(cmp.Compare(a.depth, b.depth), byFirstWrite(a, b)) })
		for _, v := range scripts {
			step := Step{Script: v.latest.script, Writes: slices.Sorted(maps.Keys(v.writes)), Loop: len(scripts) > 1}
			if v.fault != nil {
				step.Fault, step.FaultyVersion, step.Version = true, v.fault.script.Version, ""
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// takeLoop marks as done all that leads to a vertex, and returns the scripts among those that were not done yet.
func (v *vertex) takeLoop() (scripts []*vertex) {
	for todo := []*vertex{v}; len(todo) > 0; todo = todo[1:] {
		next := todo[0]
		if next.done {
			continue
		}
		next.done, todo = true, append(todo, next.fed...)
		if next.writes != nil {
			scripts = append(scripts, next)
		}
	}
	return scripts
}
