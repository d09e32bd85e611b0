package query

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Graph is a part of the lineage. It includes its start, and its edges point the way the data went.
type Graph struct {
	Nodes []Node `json:"nodes" nullable:"false"`
	Edges []Edge `json:"edges" nullable:"false"`
	// Pruned holds the hops that the data cannot have taken yet.
	Pruned    []Edge `json:"pruned" nullable:"false" doc:"The hops that the time rule rules out. Each has the store at its far end."`
	Truncated bool   `json:"truncated,omitempty" doc:"There is more than the graph holds."`
	Reason    string `json:"reason,omitempty" doc:"Why the graph is truncated."`
	Expiry
}

// Node is a store in a graph.
type Node struct {
	ID    string `json:"id"`
	Store Store  `json:"store"`
	Start bool   `json:"start,omitempty" doc:"The question starts here."`
	Explanation
}

// Edge is what one script version moved between two nodes.
type Edge struct {
	From   string         `json:"from"`
	To     string         `json:"to"`
	Script lineage.Script `json:"script" doc:"It has code only if it has no URI, and then only the start."`
	First  time.Time      `json:"first" doc:"Between datasets or columns, trace and impact round times outward to the minute."`
	Last   time.Time      `json:"last"`
	Exact  bool           `json:"exact" doc:"A store that the hop logged lies wholly inside the node that it was reached from."`

	Coarser  bool        `json:"coarser,omitempty" doc:"Precision ends here: the hop leads from records or fields to a store without them."`
	Indirect bool        `json:"indirect,omitempty" doc:"The source only steered the work, as in a join or a filter."`
	Hop      lineage.Hop `json:"hop,omitempty" enum:"declared,view,running,failed"`
	Store    Store       `json:"store,omitempty" doc:"In pruned: the store at the far end."`
}

// The limits of a graph. The size keeps a reply under Lambda's 6 MB.
const (
	MaxNodes      = 5000
	maxGraphBytes = 4 << 20
)

// A node is a store that a question has reached.
type node struct {
	lineage.Store
	spellings
	identity string
	depth    int // hops from the start
	hops     map[hopKey]*hop
	Explanation
}

// spellings holds a store once for each header that it was logged with, since a header decides
// which names its columns match.
type spellings []lineage.Store

// spell returns the spelling that matches as the store does, and whether it is new.
func (s *spellings) spell(store lineage.Store) (_ lineage.Store, fresh bool) {
	header := func(p *lineage.Place) string {
		if p.HasFields() && (p.Type == lineage.Delimited || p.Type == lineage.Spreadsheet) {
			return p.Columns().Encode()
		}
		return ""
	}
	for _, known := range *s {
		if known.Place == store.Place || header(known.Place) == header(store.Place) {
			return known, false
		}
	}
	*s = append(*s, store)
	return store, true
}

// A hop is all that one script version moved between a node and another store.
type hop struct {
	hopKey
	claim
	spellings
	script lineage.Script
	spans  []span
}

type hopKey struct {
	far, uri, version string
	kind              lineage.Hop
}

// A span is a transaction or a flow: when the work began, and the window of its timestamps.
type span struct {
	start lineage.Time
	lineage.Window
}

func spanOf(t *lineage.Transaction) span {
	return span{t.Start(), lineage.Window{Since: t.Time, Until: t.Time.Add(1)}}
}

func (s span) end() lineage.Time { return s.Until.Add(-1) }

func identityOf(store lineage.Store) string { return string(store.AppendIdentity(nil)) }

// link notes a hop from the node.
func (n *node) link(c claim, script lineage.Script, kind lineage.Hop, when span) {
	c.store.Rest, script = "", journal.Brief(script)
	key := hopKey{identityOf(c.store), script.URI, script.Version, kind}
	h := n.hops[key]
	if h == nil {
		h = &hop{hopKey: key, claim: c, script: script}
		n.hops[key] = h
	}
	h.spell(c.store)
	// Whatever the order of reading, the same spelling is shown.
	h.store, h.match, h.indirect = plainer(h.store, c.store), max(h.match, c.match), h.indirect && c.indirect
	if cmp.Or(cmp.Compare(script.Code, h.script.Code), cmp.Compare(script.Language, h.script.Language)) < 0 {
		h.script = script
	}
	if last := len(h.spans) - 1; last < 0 || h.spans[last] != when {
		h.spans = append(h.spans, when)
	}
}

// plainer chooses between two spellings of a store.
func plainer(a, b lineage.Store) lineage.Store {
	if a == b || a.Type != b.Type && a.Type.Precedence() < b.Type.Precedence() || a.Type == b.Type && a.String() <= b.String() {
		return a
	}
	return b
}

func (n *node) sortedHops() []*hop {
	hops := make([]*hop, 0, len(n.hops))
	for _, h := range n.hops {
		hops = append(hops, h)
	}
	slices.SortFunc(hops, func(a, b *hop) int {
		return cmp.Or(cmp.Compare(a.far, b.far), cmp.Compare(a.uri, b.uri), cmp.Compare(a.version, b.version), cmp.Compare(a.kind, b.kind))
	})
	return hops
}

// A graphBuilder is a graph under way.
type graphBuilder struct {
	*view
	side   lineage.Side // the side of its hops that a node is on
	nodes  map[string]*node
	order  []*node
	reason string
}

func (v *view) newGraph(side lineage.Side) *graphBuilder {
	return &graphBuilder{view: v, side: side, nodes: map[string]*node{}}
}

func (d *graphBuilder) truncate(reason string) { d.reason = cmp.Or(d.reason, reason) }

const outOfTime = "time ran out: narrow the selection, or give a depth"

// reach returns the node of a store, or nil if the graph has no room for it.
func (d *graphBuilder) reach(store lineage.Store, identity string, depth int) *node {
	n := d.nodes[identity]
	switch {
	case n != nil:
		n.Store = plainer(n.Store, store)
	case len(d.order) == MaxNodes:
		d.truncate(fmt.Sprintf("it has more than %d nodes: narrow the selection, or give a depth", MaxNodes))
	default:
		n = &node{Store: store, identity: identity, depth: depth}
		n.spell(store)
		d.nodes[identity], d.order = n, append(d.order, n)
	}
	return n
}

// start returns the node of a selection. A whole dataset has the type that it was logged as.
func (d *graphBuilder) start(s *scope) *node {
	store := s.Region.Store
	if !store.HasRecords() && !store.HasFields() {
		var logged lineage.Type
		for _, name := range d.resolver.Aliases.Names(store.Dataset) {
			if entry := d.resolver.Entry(name); entry != nil && entry.Type.Precedence() < logged.Precedence() {
				logged = entry.Type
			}
		}
		store.Place = lineage.DatasetOf(store.Dataset, logged)
	}
	return d.reach(store, identityOf(store), 0)
}

// idOf is the same for a store in every graph.
func idOf(store lineage.Store, identity string) string {
	if !store.HasRecords() && !store.HasFields() {
		return store.Dataset
	}
	return store.Dataset + "#" + table.Digest(identity)
}

// render lists the nodes, nearest first, and for each hop the spans that taken picks.
func (d *graphBuilder) render(taken func(*node, *hop) []span) Graph {
	hops := 0
	for _, n := range d.order {
		hops += len(n.hops)
	}
	g := Graph{Nodes: make([]Node, 0, len(d.order)), Edges: make([]Edge, 0, hops), Pruned: []Edge{}}
	g.Expiry = d.expiry(d.withRecords()...)
	size := 0
	fits := func(bytes int) bool {
		if size += bytes; size > maxGraphBytes {
			d.truncate(fmt.Sprintf("it takes more than %d MB: narrow the selection, or give a depth", maxGraphBytes>>20))
		}
		return size <= maxGraphBytes
	}
	shown := map[string]string{} // ids by identity
	show := func(n *node) bool {
		if shown[n.identity] == "" {
			out := Node{ID: idOf(n.Store, n.identity), Store: n.AppendJSON(nil), Start: n.depth == 0, Explanation: n.Explanation}
			if fits(len(out.ID) + len(out.Store) + 20 + out.Explanation.size()) {
				shown[n.identity], g.Nodes = out.ID, append(g.Nodes, out)
			}
		}
		return shown[n.identity] != ""
	}
	for _, n := range d.order {
		if n.depth == 0 {
			show(n)
		}
	}
	for _, n := range d.order {
		for _, h := range n.sortedHops() {
			spans, far := taken(n, h), d.nodes[h.far]
			switch start := d.order[0]; {
			case n != start && n.identity == start.identity && start.hops[h.hopKey] != nil: // a loop has led back to a first hop
			case !show(n):
			case len(spans) == 0:
				e := d.edge(n, h, h.spans, shown[n.identity], idOf(h.store, h.far))
				if e.Store = h.store.AppendJSON(nil); fits(e.size()) {
					g.Pruned = append(g.Pruned, e)
				}
			case far != nil && show(far):
				if e := d.edge(n, h, spans, shown[n.identity], shown[h.far]); fits(e.size()) {
					g.Edges = append(g.Edges, e)
				}
			}
		}
	}
	g.Truncated, g.Reason = d.reason != "", d.reason
	return g
}

func (d *graphBuilder) edge(n *node, h *hop, spans []span, near, far string) Edge {
	first, last := lineage.Forever, lineage.Never
	for _, s := range spans {
		if first, last = min(first, s.Since), max(last, s.end()); s.end() > s.Since {
			last = max(last, s.Until) // a flow's, which reads better as a whole minute
		}
	}
	e := Edge{
		From: near, To: far, Script: h.script, First: first.UTC(), Last: last.UTC(), Exact: h.match == lineage.Inside,
		Coarser:  n.HasRecords() && !h.store.HasRecords() || n.HasFields() && !h.store.HasFields() && !h.store.HasRecords(),
		Indirect: h.indirect, Hop: h.kind,
	}
	if d.side == lineage.Target {
		e.From, e.To = far, near
	}
	return e
}

func scriptSize(s lineage.Script) int {
	return len(s.URI) + len(s.Version) + len(s.Language) + len(s.Code)
}

func (e *Edge) size() int { return len(e.From) + len(e.To) + scriptSize(e.Script) + len(e.Store) + 150 }

// The earlier names, until their last users have moved.
type (
	drawing = graphBuilder
	probe   = nodeScope
)

func (v *view) drawing(side lineage.Side) *drawing { return v.newGraph(side) }
