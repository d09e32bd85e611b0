package query

import (
	"cmp"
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
	*graphBuilder
	depth int // the most hops to show, or 0
	// crossings returns the hops of a node, as they are taken from some nodes: itself, or those that it holds.
	crossings func(n *node, from []*node) []crossing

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

// dropIdleStarts leaves out the files of an opened directory that have no hops of their own.
func (l *layout) dropIdleStarts() {
	reached := map[*node]bool{l.order[0]: true}
	for _, n := range l.order {
		for _, near := range append([]*node{n}, n.holders...) {
			if reached[near] && near != n {
				continue
			}
			reached[near] = reached[near] || near != n
			for _, c := range l.crossingsOf(near) {
				reached[c.far] = true
			}
		}
	}
	l.order = slices.DeleteFunc(l.order, func(n *node) bool { return n.depth == 0 && len(n.hops) == 0 && !reached[n] })
}

// finish is graph with the twins of the datasets at which it ends.
func (l *layout) finish(ctx context.Context, bytes int) (g Graph, err error) {
	g = l.graph(bytes)
	var ends []string
	for _, group := range l.groups {
		if n := group.members[0]; group.shown && group.files == 0 && n.hops != nil && len(n.hops)+len(n.holders) == 0 {
			ends = append(ends, n.Dataset)
		}
	}
	if len(ends) > 0 && !l.pressed() {
		g.Twins, err = l.twinsOf(ctx, slices.Compact(slices.Sorted(slices.Values(ends))))
	}
	return g, err
}

// graph lists the nodes, nearest first, with their edges, in at most some bytes. Room goes first to the nodes
// and one edge that leads to each, then to the other edges, and last to those that time rules out.
func (l *layout) graph(bytes int) Graph {
	l.fold()
	g := Graph{Nodes: []Node{}, Edges: []Edge{}, Pruned: []Edge{}, Expiry: l.expiry(l.withRecords()...)}
	fits := func(size int) bool {
		bytes -= size
		if bytes < 0 {
			l.truncate(fmt.Sprintf("it takes more than %d MB: narrow the selection, or give a depth", maxGraphBytes>>20))
		}
		return bytes >= 0
	}
	show := func(group *group, extra int) bool {
		if len(g.Nodes) == MaxNodes {
			l.truncate(tooManyNodes(MaxNodes))
			return false
		}
		n := Node{ID: group.id, Store: storeJSON(group.store), Start: group.depth() == 0, Files: group.files, Explanation: group.members[0].Explanation}
		group.shown = fits(len(n.ID) + len(n.Store) + 40 + n.size() + extra)
		if group.shown {
			g.Nodes = append(g.Nodes, n)
		}
		return group.shown
	}
	for _, group := range l.groups {
		if group.depth() == 0 {
			show(group, 0)
		}
	}

	var (
		edges  []Edge
		unpaid = map[int]bool{} // the edges that lead to a node that was shown already
		pruned []bundle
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
			e := l.edge(b)
			if b.far.shown {
				unpaid[len(edges)] = true
			}
			if b.far.shown || show(b.far, e.size()) {
				edges = append(edges, e)
			}
		}
		pruned = append(pruned, ruledOut...)
	}
	for i, e := range edges {
		if !unpaid[i] || fits(e.size()) {
			g.Edges = append(g.Edges, e)
		}
	}
	for _, b := range pruned[:min(len(pruned), maxPruned)] {
		e := l.edge(b)
		e.Store, e.Files = storeJSON(b.far.store), b.far.files
		bytes -= e.size()
		if bytes >= 0 {
			g.Pruned = append(g.Pruned, e)
		}
	}
	g.MorePruned = len(pruned) - len(g.Pruned)
	g.Truncated, g.Reason = l.reason != "", l.reason
	return g
}

// A bundle is the crossings of one script between two groups, which make one edge.
type bundle struct {
	near, far *group
	crossings []crossing
}

// bundles returns the edges that leave a group, and those that time rules out.
func (l *layout) bundles(near *group) (taken, ruledOut []bundle) {
	type key struct {
		far *group
		scriptKey
	}
	places := map[key]int{}
	var rest []crossing
	for _, c := range l.leaving(near) {
		if len(c.taken) == 0 {
			rest = append(rest, c)
			continue
		}
		k := key{l.byNode[c.hop.far], c.scriptKey}
		if k.far == nil { // there was no room for it
			continue
		}
		if _, known := places[k]; !known {
			places[k], taken = len(taken), append(taken, bundle{near: near, far: k.far})
		}
		taken[places[k]].crossings = append(taken[places[k]].crossings, c)
	}

	spared := l.foldUnreached(rest)
	prunedPlaces := map[key]int{}
	for _, c := range rest {
		k := key{cmp.Or(l.byNode[c.hop.far], spared[c.hop]), c.scriptKey}
		if _, isTaken := places[k]; isTaken {
			continue
		}
		if _, known := prunedPlaces[k]; !known {
			prunedPlaces[k], ruledOut = len(ruledOut), append(ruledOut, bundle{near: near, far: k.far})
		}
		c.taken = c.spans
		ruledOut[prunedPlaces[k]].crossings = append(ruledOut[prunedPlaces[k]].crossings, c)
	}
	return taken, ruledOut
}

// leaving returns the crossings of a group's members and of their holders.
func (l *layout) leaving(g *group) (list []crossing) {
	var holders []*node
	held := map[*node][]*node{}
	for _, n := range g.members {
		list = append(list, l.crossingsOf(n)...)
		for _, holder := range n.holders {
			if held[holder] == nil {
				holders = append(holders, holder)
			}
			held[holder] = append(held[holder], n)
		}
	}
	for _, holder := range holders {
		list = append(list, l.crossings(holder, held[holder])...)
	}
	if len(holders) > 0 {
		slices.SortStableFunc(list, func(a, b crossing) int { return cmp.Compare(a.hop.far, b.hop.far) })
	}
	return list
}
