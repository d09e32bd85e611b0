package query

import (
	"context"
	"errors"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// CurrentHop is what a script's latest good run or definition makes between a store and another.
type CurrentHop struct {
	// Far is the dataset or column at the other end, under its main name.
	Far lineage.Store
	// Script has the version of that run.
	Script lineage.Script
	// Hop is empty for a finished write, and otherwise declared, view or running.
	Hop      lineage.Hop
	Indirect bool
	// Coarser says that the log does not name the column's part in the hop: Far is all that it may lead to.
	Coarser bool
	// Last is the end of the minute in which the hop was last made or defined.
	Last time.Time
}

// CurrentHops returns the current hops of each of some datasets or columns: up to their sources, or down to their targets.
// A store that was never logged has none.
func CurrentHops(ctx context.Context, db table.DB, stores []lineage.Store, up bool) ([][]CurrentHop, error) {
	return open(ctx, db, Selection{Window: lineage.Always}, func(v *view) ([][]CurrentHop, error) {
		return v.currentHops(ctx, stores, up)
	})
}

var errOutOfTime = errors.New("time ran out before all of the current graph was read")

// currentHops is CurrentHops within a question.
func (v *view) currentHops(ctx context.Context, stores []lineage.Store, up bool) ([][]CurrentHop, error) {
	t := v.tracer(up, Reach{Current: true})
	nodes := make([]*node, len(stores))
	for i, store := range stores {
		store = lineage.Store{Place: store.Columns().In(v.resolver.Aliases.Main(store.Dataset))}
		nodes[i] = &node{Store: store, spellings: spellings{store}}
	}
	if err := t.readHops(ctx, nodes, Selection{Window: lineage.Always}, true); err != nil {
		return nil, err
	}
	if t.reason != "" {
		return nil, errOutOfTime
	}
	all := make([][]CurrentHop, len(stores))
	for i, n := range nodes {
		for _, near := range append([]*node{n}, n.holders...) {
			for _, h := range near.sortedHops() {
				c := crossing{near: near, hop: h, taken: h.spans}
				all[i] = append(all[i], CurrentHop{h.store, c.latestScript(), h.kind, h.indirect, c.isCoarser(), h.lastSpan().last().UTC()})
			}
		}
	}
	return all, nil
}
