package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	etlog "etlog/clients/go"
	"etlog/shared/lineage"
)

// A tree prints a graph. Each node's branches are printed once, where it is nearest to the start.
type tree struct {
	*etlog.Graph
	out   *bytes.Buffer
	width int // of the terminal, or 0
	byID  map[string]*etlog.Node
	// later holds the nodes whose branches lie too deep, and so begin a tree of their own.
	later []*branch
}

func newTree(out *bytes.Buffer, g *etlog.Graph, width int) *tree {
	t := &tree{Graph: g, out: out, width: width, byID: map[string]*etlog.Node{}}
	for i, n := range g.Nodes {
		t.byID[n.ID] = &g.Nodes[i]
	}
	return t
}

// A branch is a node as one edge reaches it.
type branch struct {
	*etlog.Node
	via      *etlog.Edge
	branches []*branch
	repeated bool // its branches are printed elsewhere
}

// grow returns the starts with their branches.
func (t *tree) grow(up bool) (roots []*branch) {
	leaving := map[string][]*etlog.Edge{}
	for i := range t.Edges {
		e := &t.Edges[i]
		near, _ := ends(e, up)
		leaving[near] = append(leaving[near], e)
	}
	seen := map[string]bool{}
	for _, n := range t.Nodes {
		if n.Start {
			seen[n.ID], roots = true, append(roots, &branch{Node: t.byID[n.ID]})
		}
	}
	for todo := slices.Clone(roots); len(todo) > 0; todo = todo[1:] {
		edges := leaving[todo[0].ID]
		slices.SortStableFunc(edges, func(a, b *etlog.Edge) int { return a.First.Compare(b.First) })
		for _, e := range edges {
			_, far := ends(e, up)
			b := &branch{Node: t.byID[far], via: e, repeated: seen[far] && leaving[far] != nil}
			todo[0].branches = append(todo[0].branches, b)
			if !seen[far] {
				seen[far], todo = true, append(todo, b)
			}
		}
	}
	return roots
}

func ends(e *etlog.Edge, up bool) (near, far string) {
	if up {
		return e.To, e.From
	}
	return e.From, e.To
}

// line prints text behind an indent. On a terminal it wraps, so that the tree stays in shape.
func (t *tree) line(indent, hanging, text string) {
	for word := range strings.SplitSeq(Printable(text), " ") {
		used := uniseg.StringWidth(indent)
		if t.width > 0 && used > uniseg.StringWidth(hanging)+2 && used+uniseg.StringWidth(word) > t.width {
			fmt.Fprintln(t.out, strings.TrimRight(indent, " "))
			indent = hanging + "  "
		}
		indent += word + " "
	}
	fmt.Fprintln(t.out, strings.TrimRight(indent, " "))
}

const (
	maxLevels   = 10
	maxBranches = 25 // on a terminal
)

// print prints trees, with the lines that describe gives for each branch.
func (t *tree) print(roots []*branch, describe func(*branch) []string) {
	for t.later = roots; len(t.later) > 0; t.later = t.later[1:] {
		if t.out.Len() > 0 {
			fmt.Fprintln(t.out)
		}
		t.printBranch(t.later[0], "", "", 0, describe)
	}
}

func (t *tree) printBranch(b *branch, first, rest string, level int, describe func(*branch) []string) {
	lines := describe(b)
	last := &lines[len(lines)-1]
	switch {
	case b.repeated:
		*last += " (shown elsewhere)"
	case level == maxLevels && b.branches != nil:
		*last += " (goes on below)"
		t.later, b = append(t.later, &branch{Node: b.Node, branches: b.branches}), new(branch)
	}
	for _, text := range lines {
		t.line(first, rest, text)
		first = rest
	}
	for i, child := range b.branches {
		left := len(b.branches) - i
		switch {
		case t.width > 0 && i == maxBranches && left > 1:
			t.line(rest+"└─ ", rest, fmt.Sprintf("… and %d more: pipe this into a pager to see all", left))
			return
		case left > 1:
			t.printBranch(child, rest+"├─ ", rest+"│  ", level+1, describe)
		default:
			t.printBranch(child, rest+"└─ ", rest+"   ", level+1, describe)
		}
	}
}

// Trace writes the answer of trace as a tree. The width is the terminal's, or 0.
func Trace(out *bytes.Buffer, g *etlog.Graph, up bool, width int) {
	t := newTree(out, g, width)
	t.trace(up)
	if len(t.Edges) == 0 && t.Reason == "" {
		side := "targets"
		if up {
			side = "sources"
		}
		fmt.Fprintf(out, "has no logged %s that match.\n", side)
	}
	t.pruned("Ruled out by time:", up)
}

func (t *tree) trace(up bool) {
	t.print(t.grow(up), func(b *branch) []string {
		if b.via == nil {
			return []string{describeStore(b.Store, b.Files)}
		}
		return []string{describeEdge(b.via), describeStore(b.Store, b.Files)}
	})
}

// pruned lists the first of the hops that time rules out. They are no part of the answer, so they get little room.
// Those to records are only counted: they are other people's rows, which a reader might take for the answer.
func (t *tree) pruned(title string, up bool) {
	const most = 10
	total := len(t.Pruned) + t.MorePruned
	if total > 0 {
		fmt.Fprintf(t.out, "\n%s\n", title)
	}
	listed := slices.DeleteFunc(slices.Clone(t.Pruned), func(e etlog.Edge) bool { return storeOf(e.Store).Records() != "" })
	listed = listed[:min(most, len(listed))]
	for i := range listed {
		e := &listed[i]
		near, _ := ends(e, up)
		from, to := describeStore(t.byID[near].Store, t.byID[near].Files), describeStore(e.Store, e.Files)
		if up {
			from, to = to, from
		}
		t.line("  ", "  ", from+" → "+to)
		t.line("    ", "    ", describeEdge(e))
	}
	rest := total - len(listed)
	switch {
	case rest > 0 && len(listed) > 0:
		t.line("  ", "  ", "… and "+Plural(rest, "more hop"))
	case rest > 0:
		t.line("  ", "  ", Plural(rest, "hop")+" to other records")
	}
}

func describeStore(store etlog.Store, files int) string {
	return Join(" ", storeOf(store).String(), Parenthesis(countFiles(files)))
}

func countFiles(files int) string {
	if files == 0 {
		return ""
	}
	return Plural(files, "file")
}

// describeEdge gives the script, version and time of a hop, and what is special about it.
func describeEdge(e *etlog.Edge) string {
	when := Moment(e.First)
	if e.Last.Sub(e.First) > time.Minute {
		when += " to " + strings.TrimPrefix(Moment(e.Last), e.First.Format(time.DateOnly+" "))
	}
	notes := []string{e.Hop}
	for _, note := range []struct {
		holds bool
		text  string
	}{
		{e.Versions > 1, Plural(e.Versions, "version")},
		{e.Superseded, "superseded"},
		{e.Guessed, "guessed"},
		{e.Indirect, "indirect"},
		{e.Derived, "derived"},
		{e.LookedUp, "looked up"},
		{!e.Exact && !e.Guessed || e.Coarser, "precision ends here"},
	} {
		if note.holds {
			notes = append(notes, note.text)
		}
	}
	return Join(" ", ScriptName(lineage.Script(e.Script))+", "+when, Parenthesis(notes...))
}
