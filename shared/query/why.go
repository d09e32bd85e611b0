package query

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Explanation is what Why says of a node.
type Explanation struct {
	Writes []Write `json:"writes,omitempty" doc:"In why: its last write before each time that it was read, newest first."`
}

func (e *Explanation) size() (size int) {
	for _, w := range e.Writes {
		size += w.size()
	}
	return size
}

// Write is the transaction that last wrote a node.
type Write struct {
	ID        string         `json:"id"`
	Timestamp time.Time      `json:"timestamp"`
	Action    string         `json:"action,omitempty"`
	Run       string         `json:"run,omitempty"`
	Hop       lineage.Hop    `json:"hop,omitempty" enum:"declared,view,running,failed"`
	Script    lineage.Script `json:"script" doc:"Its code may be cut short: history has all of it."`
	Target    Store          `json:"target" doc:"What it wrote of the node, as logged, with any value."`
	Exact     bool           `json:"exact" doc:"The target lies wholly inside the node."`
	// Inputs tells apart the edges of a node that has several writes.
	Inputs map[string]string `json:"inputs" doc:"The ids of the nodes that it read, each with the id of that node's last write before it, or an empty one."`
}

func (w *Write) size() int {
	size := len(w.Action) + len(w.Run) + scriptSize(w.Script) + len(w.Target) + 170
	for node, write := range w.Inputs {
		size += len(node) + len(write) + 6
	}
	return size
}

// Why explains the selection by its last write, then each source by its last write no later than
// that, and so on. The window, script and version choose the first write only.
func Why(ctx context.Context, db table.DB, sel Selection, depth int) (Graph, error) {
	return ask(ctx, db, sel, func(s *scope) (Graph, error) {
		e := &explainer{drawing: s.drawing(lineage.Target), solved: map[riddle]string{}, inputs: map[explanation][]riddle{}}
		start := e.start(s)
		level := []riddle{{node: start, store: start.Store, until: sel.Window.Until}}
		for hops := 1; len(level) > 0; hops, sel = hops+1, (Selection{Window: lineage.Always}) {
			answers, err := e.solve(ctx, level, sel)
			if err != nil {
				return Graph{}, err
			}
			level = nil
			for _, a := range answers {
				if depth > 0 && hops > depth && len(a.sources) > 0 {
					e.truncate(fmt.Sprintf("it goes on past depth %d", depth))
					a.sources = nil
				}
				level = append(level, e.enter(a, hops)...)
			}
		}
		e.nameInputs()
		return e.render(func(_ *node, h *hop) []span { return h.spans }), nil
	})
}

type explainer struct {
	*drawing
	solved map[riddle]string // the id of the write, for each riddle that has been posed
	inputs map[explanation][]riddle
}

// A riddle asks for the last write of a node, in one of its spellings, before a time.
type riddle struct {
	node   *node
	store  lineage.Store
	until  lineage.Time
	reader reader
}

// A reader is the transaction that read a node, at the last moment that its riddle allows.
type reader struct {
	id, script, run string
	ordinal         int64
}

func readerOf(t *lineage.Transaction) reader {
	return reader{t.ID().String(), t.Script.URI, t.Run, t.Ordinal}
}

// allows rules out the reader itself, which may have changed the node in place, and what its script
// wrote next at the same time. The ordinals of two scripts or runs count different inputs.
func (r *riddle) allows(t *lineage.Transaction) bool {
	if r.reader == (reader{}) || t.Time.Add(1) < r.until {
		return true
	}
	w := readerOf(t)
	next := w.script == r.reader.script && w.run == r.reader.run && r.reader.ordinal != lineage.NoOrdinal && w.ordinal > r.reader.ordinal
	return w != r.reader && !next
}

type explanation struct {
	*node
	write string
}

// An answer holds a riddle's write, if there is one, and the hops to its sources.
type answer struct {
	riddle
	write   *Write
	writer  reader
	sources map[hopKey]*hop
	late    bool
}

// solve answers riddles side by side.
func (e *explainer) solve(ctx context.Context, riddles []riddle, filter Selection) ([]answer, error) {
	nodes := make([]*node, len(riddles))
	for i, r := range riddles {
		nodes[i] = r.node
	}
	if err := e.load(ctx, nodes); err != nil {
		return nil, err
	}
	answers := make([]answer, len(riddles))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for i, r := range riddles {
		sel := filter
		sel.Region, sel.Window.Until = r.store.Region(), r.until
		reads.Go(func() (err error) {
			answers[i], err = e.answer(ctx, r, e.scope(sel))
			return err
		})
	}
	return answers, reads.Wait()
}

func (e *explainer) answer(ctx context.Context, r riddle, s *scope) (answer, error) {
	found := &node{Store: r.store, hops: map[hopKey]*hop{}}
	t, err := s.lastWrite(ctx, r.allows)
	a := answer{riddle: r, sources: found.hops, late: s.late}
	switch {
	case err != nil || s.late:
	case t != nil:
		a.write, a.writer = s.describeWrite(t), readerOf(t)
		s.across(t, lineage.Target, func(c claim) { found.link(c, t.Script, t.Hop, spanOf(t)) })
	default: // nothing wrote it in time, but a view or a declaration holds whenever it was logged
		s.Window = lineage.Always
		err = e.readFlows(ctx, []probe{{found, s}}, func(f *journal.Flow) bool { return f.Hop == lineage.View || f.Hop == lineage.Declared })
	}
	return a, err
}

// maxWrites ends a loop of jobs, which would lead back through all their runs.
const maxWrites = 32

// enter adds an answer to the graph, and returns the riddles that its sources pose.
func (e *explainer) enter(a answer, depth int) (next []riddle) {
	n := a.node
	if a.late {
		e.truncate(outOfTime)
	}
	key, known := explanation{node: n}, true
	if a.write != nil {
		key.write = a.write.ID
		_, known = e.inputs[key]
	}
	if !known {
		if len(n.Writes) == maxWrites {
			e.truncate(fmt.Sprintf("more than %d writes of one store lead to it, as in a loop of jobs", maxWrites))
			return nil
		}
		e.inputs[key], n.Writes = nil, append(n.Writes, *a.write)
		slices.SortStableFunc(n.Writes, func(a, b Write) int { return b.Timestamp.Compare(a.Timestamp) })
	}
	if e.solved[a.riddle] = key.write; n.hops == nil {
		n.hops = map[hopKey]*hop{}
	}
	for _, h := range (&node{hops: a.sources}).sortedHops() {
		for _, when := range h.spans {
			n.link(h.claim, h.script, h.kind, when)
		}
		r := riddle{e.reach(h.store, h.far, depth), h.store, a.until, a.reader}
		if r.node == nil {
			continue
		}
		if r.store, _ = r.node.spell(h.store); !h.kind.Timeless() {
			r.until, r.reader = h.spans[0].Until, a.writer
		}
		if _, posed := e.solved[r]; !posed {
			e.solved[r], next = "", append(next, r)
		}
		if !known {
			e.inputs[key] = append(e.inputs[key], r)
		}
	}
	return next
}

func (e *explainer) nameInputs() {
	for _, n := range e.order {
		for i := range n.Writes {
			w := &n.Writes[i]
			w.Inputs = map[string]string{}
			for _, r := range e.inputs[explanation{n, w.ID}] {
				w.Inputs[idOf(r.node.Store, r.node.identity)] = e.solved[r]
			}
		}
	}
}

// lastWrite returns the last allowed transaction in history that links anything to the selection, or nil.
// A declaration is no write.
func (s *scope) lastWrite(ctx context.Context, allowed func(*lineage.Transaction) bool) (last *lineage.Transaction, err error) {
	search := s.search(lineage.Target)
	search.Descending = true
	search.Enough = func(next lineage.Position) bool {
		return last != nil && next.Compare(last.Position()) < 0 || s.outOfTime()
	}
	barren := s.skipBarren(&search)
	err = s.journal.Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
		matched := last != nil
		for i := len(txs) - 1; i >= 0 && (last == nil || txs[i].Time >= last.Time); i-- {
			if t := &txs[i]; t.Hop != lineage.Declared && s.across(t, lineage.Target, func(claim) {}) {
				if matched = true; (last == nil || later(t, last)) && allowed(t) {
					last = new(*t)
				}
			}
		}
		if !matched {
			barren(p)
		}
	})
	return last, err
}

// later orders transactions as history does, and the spellings of one by their text.
func later(a, b *lineage.Transaction) bool {
	if order := a.Position().Compare(b.Position()); order != 0 {
		return order > 0
	}
	if x, y := a.ID(), b.ID(); x != y {
		return bytes.Compare(x[:], y[:]) > 0
	}
	return bytes.Compare(a.AppendJSON(nil), b.AppendJSON(nil)) < 0
}

func (s *scope) describeWrite(t *lineage.Transaction) *Write {
	const excerpt = 4000
	w := &Write{ID: t.ID().String(), Timestamp: t.Time.UTC(), Action: t.Action, Run: t.Run, Hop: t.Hop, Script: t.Script}
	w.Script.Code = table.ClipTo(w.Script.Code, excerpt)
	best := lineage.Apart
	for _, link := range t.Links() {
		for _, e := range link.Ends[lineage.Target] {
			if m := s.match(t.At(e)); m > best {
				best, w.Target, w.Exact = m, t.Store(e.Index).AppendJSON(nil), m == lineage.Inside
			}
		}
	}
	return w
}
