package query

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
)

// findOverwrites looks, for the datasets and columns of a level, for a write that replaced all that has arrived there.
// Jobs that only began to read later are then spared, as where two pipelines use one name for a scratch table.
// Records have a rule of their own: see timeline.
func (t *tracer) findOverwrites(ctx context.Context, level []*node, until lineage.Time) error {
	if !t.Ordered || t.up() {
		return nil
	}
	var tables, files []*node
	for _, n := range level {
		delete(t.overwritten, n)
		switch {
		case n.HasRecords() || !t.hasLaterReader(n):
		case directoriesOf(n.Dataset) == nil:
			tables = append(tables, n)
		default:
			files = append(files, n)
		}
	}
	if len(files) > mostUnfolded { // they are partitions, each with a name of its own
		files = nil
	}
	nodes := slices.Concat(tables, files)
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Dataset
	}
	if err := t.scripts.load(ctx, lineage.Target, names, until); err != nil {
		return err
	}

	times := make([]lineage.Time, len(nodes))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for i, n := range nodes {
		times[i] = lineage.Forever
		window := lineage.Window{Since: t.times[n].last, Until: t.scripts.sharedUntil(n.Dataset)}
		if window.Since < window.Until {
			reads.Go(func() (err error) {
				times[i], err = t.firstOverwrite(ctx, n, window)
				return err
			})
		}
	}
	err := reads.Wait()
	for i, n := range nodes {
		t.overwritten[n] = times[i]
	}
	return err
}

// hasLaterReader reports whether some hop leaves a node only after all has arrived there.
func (t *tracer) hasLaterReader(n *node) bool {
	p := t.times[n]
	for _, h := range n.hops {
		during := func(s span) bool { return s.start <= p.last && s.Until >= p.at }
		if !h.kind.Timeless() && h.lastSpan().start > p.last && !slices.ContainsFunc(h.spans, during) {
			return true
		}
	}
	return false
}

// firstOverwrite returns the time of the first work in a window that certainly replaced a node's dataset, or Forever.
// It looks only at the first few segments.
func (t *tracer) firstOverwrite(ctx context.Context, n *node, window lineage.Window) (lineage.Time, error) {
	const mostSegments = 8
	s := t.scope(Selection{Region: n.Region(), Window: window})
	var (
		candidates []*write
		segments   int
	)
	search := journal.Search{Side: lineage.Target, Datasets: t.resolver.Aliases.Names(n.Dataset), Window: window, Want: 1}
	search.Enough = func(lineage.Position) bool { return candidates != nil || segments >= mostSegments }
	err := s.journal.Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		segments++
		for _, tx := range txs {
			for i := tx.Sources; i < len(tx.Places); i++ {
				if tx.Places[i].HasRecords() || !window.Has(tx.Start()) || !slices.Contains(search.Datasets, tx.Places[i].Dataset) {
					continue
				}
				w := s.writeOf(&tx, i)
				if w.replacesDataset && !w.is(snapshot) && !w.activates() { // those two keep the rows of their own load
					candidates = append(candidates, w)
				}
			}
		}
	})
	if err == nil {
		err = t.markFailed(ctx, candidates)
	}
	first := lineage.Forever
	for _, w := range candidates {
		if w.finished() {
			first = min(first, w.Time)
		}
	}
	return first, err
}
