package journal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A preparation changes a summary before rebuildSummaries looks whether it is stale.
type preparation func(*flowSummary) (changed bool)

func asItIs(*flowSummary) bool { return false }

func endWait(s *flowSummary) bool { return s.state == summaryWaiting && s.discard() }

// rebuildSummaries makes anew those of some pairs' summaries that are stale after prepare.
// It returns the number of flows that it read.
func rebuildSummaries(ctx context.Context, db table.DB, pairs []pair, prepare preparation) (read int, err error) {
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
func beginRebuilds(ctx context.Context, db table.DB, pairs []pair, prepare preparation) (map[pair]*flowSummary, error) {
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
	_, err = rebuildSummaries(ctx, db, written, asItIs)
	return err
}

// summarizePartition gives every pair of a partition a summary, and then marks it for readers.
// Between pages it tells goOn how many flows it has read, and stops with that function's error. A later call does the rest.
func summarizePartition(ctx context.Context, db table.DB, partition flowPartition, prepare preparation, goOn func(read int) error) error {
	if err := table.Merge(ctx, db, table.Changes{partition.key(markSort): summarizing.advance}); err != nil {
		return err
	}
	total := 0
	for rest := new(partition.between("", "")); rest != nil; {
		if err := goOn(total); err != nil {
			return err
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
		total += read
	}
	return table.Merge(ctx, db, table.Changes{partition.key(markSort): summarized.advance})
}

// request is the item that asks compaction to finish a partition's summaries.
func (p flowPartition) request() table.Item {
	key := table.Key{Table: table.Catalog, Partition: pack.SummaryRequest.Partition, Sort: string(p.table) + " " + p.name}
	return table.Item{Key: key, Data: pack.SummaryRequest.Begin(0)}
}

// finishSummaries does what writers have left to compaction. A request is deleted before its work, so that none is lost
// that comes meanwhile. If the work is killed, the partition's mark or stale summary makes its next write ask again.
func finishSummaries(ctx context.Context, db table.DB, inTime func() error) error {
	db = table.Consistent(db)
	for item, err := range table.Scan(ctx, db, table.Range{Table: table.Catalog, Partition: pack.SummaryRequest.Partition}) {
		if err != nil {
			return err
		}
		name, partition, _ := strings.Cut(item.Sort, " ")
		p := flowPartition{table.Name(name), partition}
		exists := false // unless the dataset was erased
		begin := func(mark *table.Item) (bool, error) {
			exists = mark.Data != nil
			if !exists {
				return false, nil
			}
			return summarizing.advance(mark)
		}
		if err := table.Merge(ctx, db, table.Changes{p.key(markSort): begin}); err != nil {
			return err
		}
		if err := db.Delete(ctx, []table.Key{item.Key}); err != nil {
			return err
		}
		if !exists {
			continue
		}
		if err := summarizePartition(ctx, db, p, endWait, func(int) error { return inTime() }); err != nil {
			return cmp.Or(db.Put(ctx, []table.Item{p.request()}), err)
		}
	}
	return nil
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
		if err := summarizePartition(ctx, db, partition, (*flowSummary).discard, func(int) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}
