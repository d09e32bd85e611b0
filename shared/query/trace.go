package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Reach says how far a graph goes.
type Reach struct {
	// Ordered takes only the hops that the data can have taken, allowing Slack for clocks that differ.
	Ordered bool
	Slack   time.Duration
	// Depth is the most hops from the start, or 0 for any number.
	Depth int
}

// Trace follows the selection over many hops, up to its sources or down to its targets.
// The window applies to every hop, the script and version to the first.
func Trace(ctx context.Context, db table.DB, sel Selection, up bool, reach Reach) (Graph, error) {
	return ask(ctx, db, sel, func(s *scope) (Graph, error) {
		t := s.tracer(up, reach)
		start := t.start(s)
		if t.times[start] = t.anyTime(); sel.Script != "" || sel.Version != "" {
			delete(t.nodes, start.identity) // a loop that leads back here goes on by any script
		}
		err := t.follow(ctx, sel, Selection{Window: sel.Window})
		return t.render(t.taken), err
	})
}

// A tracer keeps a time for each node. Going down, it is the earliest that the data can have
// arrived there; going up, the latest that it may have, and still reach the start.
type tracer struct {
	*graphBuilder
	Reach
	times map[*node]lineage.Time
	// left holds the time with which each node's hops were last tried.
	left map[*node]lineage.Time
	// read counts the spellings of each node whose hops have been read.
	read map[*node]int
}

func (v *view) tracer(up bool, reach Reach) *tracer {
	side := lineage.Source
	if up {
		side = lineage.Target
	}
	return &tracer{v.newGraph(side), reach, map[*node]lineage.Time{}, map[*node]lineage.Time{}, map[*node]int{}}
}

func (t *tracer) up() bool { return t.side == lineage.Target }

// anyTime is the time that rules out no hop.
func (t *tracer) anyTime() lineage.Time {
	if t.up() {
		return lineage.Forever
	}
	return lineage.Never
}

func (t *tracer) better(a, b lineage.Time) bool { return a != b && a > b == t.up() }

// cross applies the time rule to one span of a hop, and returns the time at its far end.
func (t *tracer) cross(at lineage.Time, h *hop, s span) (_ lineage.Time, passes bool) {
	switch {
	case !t.Ordered:
		return t.anyTime(), true
	case h.kind == lineage.Running && !t.up():
		return max(at, s.start), true
	case h.kind.Timeless():
		return at, true
	case t.up():
		return min(at, s.end().Add(t.Slack)), s.start <= at
	}
	return max(at, s.start), s.end().Add(t.Slack) >= at
}

// best returns the best time with which a hop can be crossed.
func (t *tracer) best(at lineage.Time, h *hop) (best lineage.Time, passes bool) {
	for _, s := range h.spans {
		if time, ok := t.cross(at, h, s); ok && (!passes || t.better(time, best)) {
			best, passes = time, true
		}
	}
	return best, passes
}

func (t *tracer) taken(n *node, h *hop) []span {
	return slices.DeleteFunc(slices.Clone(h.spans), func(s span) bool {
		_, passes := t.cross(t.left[n], h, s)
		return !passes
	})
}

// follow goes level by level from the nodes that have a time. A node that is reached again with a
// better time is in the next level again, but its hops are read again only for a new spelling.
func (t *tracer) follow(ctx context.Context, first, further Selection) error {
	for level, depth, filter := slices.Clone(t.order), 1, first; len(level) > 0; depth, filter = depth+1, further {
		if t.pressed() {
			t.truncate(outOfTime)
			return nil
		}
		unread := slices.DeleteFunc(slices.Clone(level), func(n *node) bool { return t.read[n] == len(n.spellings) })
		if t.Depth > 0 && depth > t.Depth {
			return t.stopAt(ctx, level, unread, filter)
		}
		whole, err := t.readHops(ctx, unread, filter)
		if err != nil {
			return err
		}
		if !whole {
			t.truncate("some records have more hops than could be read: narrow the selection or its window")
		}
		for _, n := range unread {
			t.read[n] = len(n.spellings)
		}
		level = t.step(level, depth)
	}
	return nil
}

// step crosses the hops of a level, and returns the nodes that this gives a better time or a new spelling.
func (t *tracer) step(level []*node, depth int) (next []*node) {
	for _, n := range level {
		t.left[n] = t.times[n]
	}
	queued := map[*node]bool{}
	for _, n := range level {
		for _, h := range n.sortedHops() {
			at, passes := t.best(t.left[n], h)
			if !passes {
				continue
			}
			far := t.reach(h.store, h.far, depth)
			if far == nil {
				continue
			}
			again := t.improves(far, at)
			if again {
				t.times[far] = at
			}
			for _, store := range h.spellings {
				_, fresh := far.spell(store)
				again = again || fresh
			}
			if again && !queued[far] {
				queued[far], next = true, append(next, far)
			}
		}
	}
	return next
}

func (t *tracer) improves(n *node, at lineage.Time) bool {
	known, seen := t.times[n]
	return !seen || t.better(at, known)
}

// stopAt ends the graph before the hops of a level, and says so if any of them would add to it.
func (t *tracer) stopAt(ctx context.Context, level, unread []*node, filter Selection) error {
	beyond, copies := map[*node]*node{}, make([]*node, len(unread))
	for i, n := range unread {
		copies[i] = &node{Store: n.Store, spellings: n.spellings}
		beyond[n] = copies[i]
	}
	whole, err := t.readHops(ctx, copies, filter)
	for _, n := range level {
		for key, h := range cmp.Or(beyond[n], n).hops {
			at, passes := t.best(t.times[n], h)
			shown := n.hops[key] != nil && len(t.taken(n, n.hops[key])) > 0
			whole = whole && (!passes || shown && !t.improves(t.nodes[h.far], at))
		}
	}
	if !whole {
		t.truncate(fmt.Sprintf("it goes on past depth %d", t.Depth))
	}
	return err
}
