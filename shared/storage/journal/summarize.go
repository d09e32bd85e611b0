package journal

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// keepSummary lets rebuildSummaries pass over a summary that is not stale.
func keepSummary(*flowSummary) (changed bool) { return false }

// rebuildSummaries makes anew those of some pairs' summaries that are stale after prepare.
// It returns the number of flows that it read.
func rebuildSummaries(ctx context.Context, db table.DB, pairs []pair, prepare func(*flowSummary) bool) (read int, err error) {
	for batch := range slices.Chunk(pairs, table.Width) {
		built, err := beginRebuilds(ctx, db, batch, prepare)
		if err != nil {
			return read, err
		}
		if err := fillSummaries(ctx, db, built); err != nil {
			return read, err
		}
		for _, s := range built {
			read += len(s.recent)
		}
		if err := finishRebuilds(ctx, db, built); err != nil {
			return read, err
		}
	}
	return read, nil
}

// beginRebuilds stores the stale summaries, so that writers add to them from now on, and returns an empty copy of each.
func beginRebuilds(ctx context.Context, db table.DB, pairs []pair, prepare func(*flowSummary) bool) (map[pair]*flowSummary, error) {
	built, changes := map[pair]*flowSummary{}, table.Changes{}
	for _, p := range pairs {
		changes[p.summaryKey()] = changeSummary(func(s *flowSummary) (bool, error) {
			prepare(s)
			delete(built, p)
			if s.state == summaryStale {
				built[p] = &flowSummary{epoch: s.epoch, recent: map[string]recentFlow{}}
			}
			return s.state == summaryStale, nil
		})
	}
	return built, table.Merge(ctx, db, changes)
}

// fillSummaries gives each summary all its pair's flows as recent ones. It drops those with a damaged flow:
// they stay stale, so that readers meet the damage and name it.
func fillSummaries(ctx context.Context, db table.DB, built map[pair]*flowSummary) error {
	var ranges []table.Range
	for p := range built {
		ranges = append(ranges, p.flows())
	}
	return table.Each(ctx, db, ranges, func(item table.Item) (bool, error) {
		if !isFlow(item.Key) {
			return true, nil
		}
		p := pairOf(item.Key)
		digest, f, err := recentFlowOf(item)
		switch {
		case errors.Is(err, pack.ErrDamaged):
			delete(built, p)
			return false, nil
		case err == nil && built[p] != nil:
			built[p].keep(digest, f)
		}
		return true, err
	})
}

// finishRebuilds stores the summaries, with what was written meanwhile.
func finishRebuilds(ctx context.Context, db table.DB, built map[pair]*flowSummary) error {
	var empty []pair
	changes := table.Changes{}
	for p, rebuilt := range built {
		if len(rebuilt.recent) == 0 {
			empty = append(empty, p)
			continue
		}
		changes[p.summaryKey()] = changeSummary(func(s *flowSummary) (bool, error) {
			if s.state != summaryStale || s.epoch != rebuilt.epoch {
				return false, nil
			}
			for digest, f := range rebuilt.recent {
				s.keep(digest, f)
			}
			s.state = summaryReady
			s.mergeOlder()
			return true, nil
		})
	}
	if err := table.Merge(ctx, db, changes); err != nil || empty == nil {
		return err
	}
	return dropSummaries(ctx, db, empty)
}

// dropSummaries deletes the summaries of pairs that had no flows, since a key holds a name that may be erased.
// A flow that was written just before the deletion is found afterwards.
func dropSummaries(ctx context.Context, db table.DB, pairs []pair) error {
	keys, ranges := make([]table.Key, len(pairs)), make([]table.Range, len(pairs))
	for i, p := range pairs {
		keys[i], ranges[i] = p.summaryKey(), p.flows()
		ranges[i].Limit = 1
	}
	if err := db.Delete(ctx, keys); err != nil {
		return err
	}
	var written []pair
	err := table.Each(ctx, db, ranges, func(item table.Item) (bool, error) {
		if isFlow(item.Key) {
			written = append(written, pairOf(item.Key))
		}
		return !isFlow(item.Key), nil
	})
	if err != nil {
		return err
	}
	_, err = rebuildSummaries(ctx, db, written, keepSummary)
	return err
}

// summarizePartition gives every pair of a partition a summary, and then marks it for readers.
// It leaves the rest to a later call once it has read a number of flows.
func summarizePartition(ctx context.Context, db table.DB, partition flowPartition, mostFlows int, prepare func(*flowSummary) bool) error {
	if err := table.Merge(ctx, db, table.Changes{partition.key(markSort): summarizing.advance}); err != nil {
		return err
	}
	for rest := new(partition.between("", "")); rest != nil; {
		if mostFlows <= 0 {
			return nil
		}
		rest.Limit = 256
		pages, err := db.Query(ctx, *rest)
		if err != nil {
			return err
		}
		rest = pages[0].Rest
		pairs := map[pair]bool{}
		for _, item := range pages[0].Items {
			if item.Sort != markSort {
				pairs[pairOf(item.Key)] = true
			}
		}
		if rest != nil && isFlow(rest.After.Key) { // one flow of a pair is enough to know of it
			rest = new(partition.between(pairOf(rest.After.Key).flows().To, ""))
		}
		read, err := rebuildSummaries(ctx, db, slices.Collect(maps.Keys(pairs)), prepare)
		if err != nil {
			return err
		}
		mostFlows -= read
	}
	return table.Merge(ctx, db, table.Changes{partition.key(markSort): summarized.advance})
}

// resummarize makes all summaries anew, also for the partitions of a log that was written without any.
func resummarize(ctx context.Context, db table.DB) error {
	db = table.Consistent(db)
	due, counts := map[flowPartition]bool{}, map[pair]int{}
	for _, name := range []table.Name{table.Targets, table.Sources} {
		err := db.Sweep(ctx, name, flows, func(item table.Item) error {
			p := pairOf(item.Key)
			counts[p]++
			if !isFlow(item.Key) || counts[p] >= manyFlows {
				due[p.flowPartition] = true
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for partition := range due {
		if err := summarizePartition(ctx, db, partition, math.MaxInt, (*flowSummary).discard); err != nil {
			return err
		}
	}
	return nil
}
