package query

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"etlog/shared/lineage"
)

// A crossing is a hop as a question took it.
type crossing struct {
	near *node
	*hop
	taken []span // none if time rules it out
	far   *node  // nil if that was not reached
}

// A layout turns what a question has reached into its reply, which is smaller.
type layout struct {
	*tracer
	depth int // the most hops to show, or 0

	own    map[*node][]crossing // as each node, or holder, takes them itself
	groups []*group             // nearest first
	byNode map[string]*group    // by the identities of their members
}

// A group is what the reply shows as one node: a store, or like files of one directory.
type group struct {
	members []*node
	store   lineage.Store
	files   int // 0 unless they are folded
	id      string
	shown   bool
}

func (g *group) depth() int { return g.members[0].depth }

const goesOnPastDepth = "it goes on past depth "

func pastDepth(depth int) string { return goesOnPastDepth + strconv.Itoa(depth) }

// IsPastDepth reports whether a graph's Reason is only the depth that was asked for.
func IsPastDepth(reason string) bool { return strings.HasPrefix(reason, goesOnPastDepth) }

func (l *layout) crossingsOf(n *node) []crossing {
	if l.own == nil {
		l.own = map[*node][]crossing{}
	}
	list, known := l.own[n]
	if !known {
		list = l.crossings(n, []*node{n})
		l.own[n] = list
	}
	return list
}

// dropIdleStarts leaves out the files of an opened directory that have no hops of their own, and that none leads to.
func (l *layout) dropIdleStarts() {
	reached := map[*node]bool{l.order[0]: true}
	for _, n := range withHolders(l.order) {
		for _, c := range l.crossingsOf(n) {
			reached[c.far] = true
		}
	}
	l.order = slices.DeleteFunc(l.order, func(n *node) bool { return n.depth == 0 && len(n.hops) == 0 && !reached[n] })
}

// finish returns the reply in at most some bytes, with the marks of its edges and the twins of the datasets at which it ends.
func (l *layout) finish(ctx context.Context, window lineage.Window, bytes int) (g Graph, err error) {
	chosen := l.choose(bytes)
	// The folded files that time rules out may be a dataset's whole past, and are not worth reading.
	spared := slices.DeleteFunc(slices.Clone(chosen.pruned), func(b bundle) bool { return b.far.files > 0 })
	if err := (judge{l.graphBuilder, window, false}).mark(ctx, slices.Concat(chosen.edges, spared)); err != nil {
		return g, err
	}
	g = l.reply(chosen)
	var ends []string
	for _, group := range l.groups {
		n := group.members[0]
		if group.shown && group.files == 0 && !n.opened && n.hops != nil && len(n.hops)+len(n.holders) == 0 {
			ends = append(ends, n.Dataset)
		}
	}
	if len(ends) > 0 && !l.pressed() {
		g.Twins, err = l.twinsOf(ctx, slices.Compact(slices.Sorted(slices.Values(ends))))
	}
	return g, err
}

func (l *layout) reply(c *choice) Graph {
	g := Graph{
		Nodes: c.nodes, Edges: make([]Edge, len(c.edges)), Pruned: make([]Edge, len(c.pruned)), MorePruned: c.morePruned,
		Truncated: l.reason != "", Reason: l.reason, Expiry: l.expiry(l.withRecords()...),
	}
	for i, b := range c.edges {
		g.Edges[i] = l.edge(b)
	}
	for i, b := range c.pruned {
		g.Pruned[i] = l.edge(b)
		g.Pruned[i].Store, g.Pruned[i].Files = storeJSON(b.far.store), b.far.files
	}
	return g
}

// A choice is what the reply has room for.
type choice struct {
	*layout
	bytes         int // that are left
	nodes         []Node
	edges, pruned []bundle
	morePruned    int
}

func (c *choice) fits(size int) bool {
	c.bytes -= size
	if c.bytes < 0 {
		c.truncate(fmt.Sprintf("it takes more than %d MB: narrow the selection, or give a depth", maxGraphBytes>>20))
	}
	return c.bytes >= 0
}

// show adds a node, if there is room for it and some more bytes.
func (c *choice) show(g *group, more int) bool {
	if len(c.nodes) == MaxNodes {
		c.truncate(tooManyNodes(MaxNodes))
		return false
	}
	n := Node{ID: g.id, Store: storeJSON(g.store), Start: g.depth() == 0, Files: g.files}
	g.shown = c.fits(len(n.ID) + len(n.Store) + 40 + more)
	if g.shown {
		c.nodes = append(c.nodes, n)
	}
	return g.shown
}

// choose gives room first to the nodes, nearest first, and one edge that leads to each.
// Then come the other edges, and last those that time rules out.
func (l *layout) choose(bytes int) *choice {
	l.fold()
	c := &choice{layout: l, bytes: bytes, nodes: []Node{}}
	for _, g := range l.groups {
		if g.depth() == 0 {
			c.show(g, 0)
		}
	}
	var (
		edges, pruned []bundle
		hasRoom       = map[int]bool{}
	)
	for _, near := range l.groups {
		if !near.shown {
			continue
		}
		taken, ruledOut := l.bundles(near)
		if l.depth > 0 && near.depth() >= l.depth {
			if len(taken) > 0 {
				l.truncate(pastDepth(l.depth))
			}
			continue
		}
		for _, b := range taken {
			if !b.far.shown && c.show(b.far, b.size()) {
				hasRoom[len(edges)] = true
			}
			if b.far.shown {
				edges = append(edges, b)
			}
		}
		pruned = append(pruned, ruledOut...)
	}
	for i, b := range edges {
		if hasRoom[i] || c.fits(b.size()) {
			c.edges = append(c.edges, b)
		}
	}
	for _, b := range pruned[:min(len(pruned), maxPruned)] {
		c.bytes -= b.size() + len(storeJSON(b.far.store))
		if c.bytes >= 0 {
			c.pruned = append(c.pruned, b)
		}
	}
	c.morePruned = len(pruned) - len(c.pruned)
	return c
}
