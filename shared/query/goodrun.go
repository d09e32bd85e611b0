package query

import (
	"context"
	"slices"
	"sync"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// A goodRun is a run that ended well, or a definition.
type goodRun struct {
	lineage.Window // holds its transactions
	version        string
	named          bool

	query  runQuery
	read   sync.Once
	writes []*lineage.Transaction
	err    error
}

// unnamedRun is how long before the last of them the transactions of a script version count as one run, if they name none.
const unnamedRun = 12 * time.Hour

type runQuery struct {
	target string
	doers  doers
	until  lineage.Time
}

// latestGoodRun returns the last of some doers' that wrote a dataset before a time, or nil.
func (l *scriptLog) latestGoodRun(ctx context.Context, q runQuery) (*goodRun, error) {
	find, _ := l.runs.LoadOrStore(q, sync.OnceValues(func() (*goodRun, error) { return l.findGoodRun(ctx, q) }))
	return find.(func() (*goodRun, error))()
}

func (l *scriptLog) findGoodRun(ctx context.Context, q runQuery) (*goodRun, error) {
	const mostBadRuns = 50
	bad := map[string]bool{}
	for until := q.until; len(bad) < mostBadRuns && !l.pressed(); {
		t, err := l.lastWrite(ctx, q.target, until, func(t *lineage.Transaction) bool { return q.doers.did(t) && !bad[t.Run] })
		if t == nil || err != nil {
			return nil, err
		}
		run := &goodRun{Window: lineage.Window{Since: t.Time, Until: t.Time.Add(1)}, version: t.Script.Version, named: t.Run != "", query: q}
		if t.Hop.Timeless() {
			return run, nil
		}
		start, good, err := l.startOfRun(ctx, t)
		if good || err != nil {
			run.Since = min(run.Since, start)
			return run, err
		}
		bad[t.Run], until = true, run.Until
	}
	return nil, nil
}

// startOfRun returns when the run of a transaction began, and whether it ended well. The runs of one parent
// count as one, as the actions of a Spark application do.
func (l *scriptLog) startOfRun(ctx context.Context, t *lineage.Transaction) (start lineage.Time, good bool, err error) {
	if t.Run == "" && startsAfresh(t) {
		return t.Time, true, nil
	}
	start = t.Time.Add(-unnamedRun)
	if t.Run == "" {
		return start, true, nil
	}
	run, err := l.runOf(ctx, t)
	if run.Name == "" || err != nil {
		return start, true, err
	}
	good = run.Status == catalog.Complete || run.Status == catalog.Logged
	if !good || run.Parent == "" {
		return lineage.TimeOf(run.Started), good, nil
	}
	parents, err := catalog.Listed(ctx, l.r, []catalog.Run{{Name: run.Parent, Job: run.ParentJob}})
	if len(parents) > 0 {
		start = lineage.TimeOf(parents[0].Started)
	}
	return min(start, lineage.TimeOf(run.Started)), true, err
}

// runOf returns the run of a transaction, or the zero Run. The catalog lacks those of a change log, which are found by name.
func (l *scriptLog) runOf(ctx context.Context, t *lineage.Transaction) (catalog.Run, error) {
	runs, err := l.runsOf(ctx, []*lineage.Transaction{t})
	if err != nil {
		return catalog.Run{}, err
	}
	if runs[0].Name != "" {
		return runs[0], nil
	}
	family, err := journal.NewReader(l.r).Family(ctx, t.Run)
	for _, run := range family {
		if run.Name == t.Run && run.Script.URI == t.Script.URI {
			return run, err
		}
	}
	return catalog.Run{}, err
}

// startsAfresh reports whether a transaction says that it replaces a whole dataset.
func startsAfresh(t *lineage.Transaction) bool {
	w := &write{Transaction: t}
	return (w.is(replacingActions...) || w.is("overwrite")) && !slices.ContainsFunc(t.On(lineage.Target), (*lineage.Place).HasRecords)
}

func (l *scriptLog) search(target string, window lineage.Window) journal.Search {
	return journal.Search{Side: lineage.Target, Datasets: l.resolver.Aliases.Names(target), Window: window, Descending: true, Want: 1}
}

// lastWrite returns the last wanted transaction into a dataset before a time, or nil.
func (l *scriptLog) lastWrite(ctx context.Context, target string, until lineage.Time, wanted func(*lineage.Transaction) bool) (last *lineage.Transaction, err error) {
	search := l.search(target, lineage.Window{Since: lineage.Never, Until: until})
	search.Enough = func(next lineage.Position) bool {
		return last != nil && next.Compare(last.Position()) < 0 || l.pressed()
	}
	err = journal.NewReader(l.r).Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := len(txs) - 1; i >= 0 && (last == nil || txs[i].Position().Compare(last.Position()) >= 0); i-- {
			t := &txs[i]
			isLater := last == nil || t.Position().Compare(last.Position()) > 0 || t.Script.Version > last.Script.Version
			if t.Time < until && isLater && wanted(t) {
				last = new(*t)
			}
		}
	})
	return last, err
}

// writesOf returns one transaction of each form that a run wrote into its target.
func (l *scriptLog) writesOf(ctx context.Context, run *goodRun) ([]*lineage.Transaction, error) {
	run.read.Do(func() { run.writes, run.err = l.readWrites(ctx, run) })
	return run.writes, run.err
}

func (l *scriptLog) readWrites(ctx context.Context, run *goodRun) (writes []*lineage.Transaction, err error) {
	q := run.query
	search := l.search(q.target, run.Window)
	search.Skip = oneOfEachLinkHash(run.Window)
	err = journal.NewReader(l.r).Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		seen := map[*lineage.Form]bool{}
		for i := range txs {
			t := &txs[i]
			sameRun := run.named || t.Script.Version == run.version || t.Time.Add(1) == run.Until
			if !seen[t.Form] && run.Has(t.Time) && sameRun && q.doers.did(t) {
				seen[t.Form], writes = true, append(writes, new(*t))
			}
		}
	})
	return writes, err
}
