package render

import (
	"bytes"
	"slices"
	"strings"

	etlog "etlog/clients/go"
	"etlog/shared/access"
	"etlog/shared/lineage"
)

// A whyTree tells a graph of writes as sentences. A store that was read at two times is explained twice,
// and each of its writes once, where it is nearest to the start.
type whyTree struct {
	*tree
	expand   bool
	entering map[string][]*etlog.Edge
	lines    map[*branch][]string
	told     map[string]bool // nodes, each with the ids of some writes
	todo     []untold
}

// untold is a branch whose node has yet to be explained by some of its writes.
type untold struct {
	*branch
	writes []string
	// marked says that the write above has said that precision ends.
	marked bool
}

// Why writes the answer of why as a tree. With expand, it follows the sources that only steered too.
func Why(out *bytes.Buffer, g *etlog.Graph, expand bool, width int) {
	t := &whyTree{
		tree: newTree(out, g, width), expand: expand,
		entering: map[string][]*etlog.Edge{}, lines: map[*branch][]string{}, told: map[string]bool{},
	}
	for i, e := range g.Edges {
		t.entering[e.To] = append(t.entering[e.To], &g.Edges[i])
	}
	var roots []*branch
	for i, n := range g.Nodes {
		if n.Start {
			root := &branch{Node: &g.Nodes[i]}
			asked := slices.DeleteFunc(slices.Clone(n.Writes), func(w etlog.LastWrite) bool { return !w.Start })
			roots, t.todo = append(roots, root), append(t.todo, untold{branch: root, writes: idsOf(asked)})
		}
	}
	for ; len(t.todo) > 0; t.todo = t.todo[1:] {
		t.explain(t.todo[0])
	}
	t.print(roots, func(b *branch) []string {
		if lines, known := t.lines[b]; known {
			return slices.Clone(lines)
		}
		return []string{t.subject(b)} // a branch that goes on below
	})
}

func idsOf(writes []etlog.LastWrite) (ids []string) {
	for _, w := range writes {
		ids = append(ids, w.ID)
	}
	return ids
}

func (t *whyTree) explain(u untold) {
	b, verb := u.branch, ""
	subject := t.subject(b)
	if b.via != nil {
		subject, verb = introduce(subject, b.via, u.marked), "which "
	}
	writes := slices.DeleteFunc(slices.Clone(b.Writes), func(w etlog.LastWrite) bool { return !slices.Contains(u.writes, w.ID) })
	definitions := t.edgesOf(b.Node, nil)
	key := b.ID + " " + strings.Join(idsOf(writes), " ")
	if t.told[key] && len(writes)+len(definitions) > 0 {
		t.lines[b], b.repeated = []string{subject}, true
		return
	}
	t.told[key] = true

	var lines []string
	if b.AbsentSince != nil {
		lines = append(lines, verb+"has been absent since "+describeRun(b.AbsentSince))
		verb = "and "
	}
	switch {
	case len(writes) == 1:
		w := &writes[0]
		value, said := t.describeWrite(b.Node, w, verb+"was last ")
		subject, lines = Join(" = ", subject, value), append(lines, said...)
		t.addSources(b, t.edgesOf(b.Node, w), w, len(said) > 1)
	case len(writes) > 1:
		lines = append(lines, verb+t.addWrites(b, writes))
	case len(definitions) > 0:
		lines = append(lines, verb+describeDefinitions(definitions))
	case b.AbsentSince != nil:
	case b.via == nil:
		lines = append(lines, "has no logged write that matches.")
	case storeOf(b.Store).Dataset() == access.Anonymous(lineage.Source):
		lines = append(lines, "which is outside your access.")
	case t.Reason != "":
		lines = append(lines, "where this answer ends.")
	case len(b.Notes) == 0:
		lines = append(lines, "where the log begins.")
	}
	t.addSources(b, definitions, nil, false)
	t.lines[b] = slices.Concat([]string{Join(" ", subject, describeNow(b.Node))}, lines, describeDoubts(b.Node))
}

// addWrites gives each of several writes a branch, and returns the words that lead to them.
func (t *whyTree) addWrites(b *branch, writes []etlog.LastWrite) string {
	failed := false
	for i := range writes {
		w, lead := &writes[i], ""
		switch {
		case w.Maybe:
			lead = "perhaps, as it was written during the read or just after: "
		case failed && w.Hop != string(lineage.Failed):
			lead, failed = "the last good write: ", false
		}
		failed = failed || w.Hop == string(lineage.Failed)
		value, said := t.describeWrite(b.Node, w, lead)
		child := &branch{Node: b.Node}
		said[0] = Join(" = ", said[0], value)
		t.lines[child], b.branches = said, append(b.branches, child)
		key := b.ID + " " + w.ID + " among others"
		child.repeated = t.told[key]
		if !child.repeated {
			t.addSources(child, t.edgesOf(b.Node, w), w, len(said) > 1)
		}
		t.told[key] = true
	}
	if b.Tie {
		return "has a tie: nothing says which of these writes at one time came last"
	}
	return "goes back to " + Plural(len(writes), "write")
}

// edgesOf returns the edges that one of a node's writes made, or with nil those that none made.
func (t *whyTree) edgesOf(n *etlog.Node, w *etlog.LastWrite) (edges []*etlog.Edge) {
	made := func(w etlog.LastWrite, e *etlog.Edge) bool {
		_, read := w.Inputs[e.From]
		sameCode := w.Script.URI != "" || strings.HasPrefix(w.Script.Code, e.Script.Code)
		return read && e.Hop == w.Hop && e.Script.URI == w.Script.URI && e.Script.Version == w.Script.Version && sameCode
	}
	for _, e := range t.entering[n.ID] {
		byNone := w == nil && !slices.ContainsFunc(n.Writes, func(w etlog.LastWrite) bool { return made(w, e) })
		if byNone || w != nil && made(*w, e) {
			edges = append(edges, e)
		}
	}
	return edges
}

// addSources gives a branch the value's own sources, and then those that only steered in one line.
func (t *whyTree) addSources(b *branch, edges []*etlog.Edge, w *etlog.LastWrite, marked bool) {
	own := slices.DeleteFunc(slices.Clone(edges), func(e *etlog.Edge) bool { return e.Indirect })
	steering := slices.DeleteFunc(slices.Clone(edges), func(e *etlog.Edge) bool { return !e.Indirect })
	if t.expand || len(own) == 0 {
		own, steering = append(own, steering...), nil
	}
	for _, e := range own {
		source := untold{branch: &branch{Node: t.byID[e.From], via: e}, marked: marked}
		source.writes = idsOf(source.Writes)
		if w != nil {
			source.writes = append([]string{w.Inputs[e.From]}, w.MoreInputs[e.From]...)
		}
		b.branches, t.todo = append(b.branches, source.branch), append(t.todo, source)
	}
	if len(steering) > 0 {
		line := &branch{Node: b.Node}
		t.lines[line], b.branches = []string{"steered by " + t.describeSteering(steering)}, append(b.branches, line)
	}
}
