package query

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// A scriptLog tells what scripts did last with some datasets. It serves the goroutines of one question,
// which has one end of its window.
type scriptLog struct {
	*view
	mu    sync.Mutex
	notes map[datasetSide]map[doer]*lastFlows // nil for a dataset that has not been read
	runs  sync.Map                            // from runQuery to the function that answers it once
}

func newScriptLog(v *view) *scriptLog {
	return &scriptLog{view: v, notes: map[datasetSide]map[doer]*lastFlows{}}
}

type datasetSide struct {
	side lineage.Side
	name string
}

// A doer is a script and a kind of its transactions. Without a script, it is any that defines a view.
type doer struct {
	scriptKey
	kind lineage.Hop
}

var anyView = doer{kind: lineage.View}

// lastFlows sums up one doer's flows on one side of a dataset.
type lastFlows struct {
	until   lineage.Time
	version string // of a flow that lasts until then
	other   string // its dataset on the other side

	tie        bool // another version lasts as long
	manyOthers bool
	starts     []lineage.Time  // of views and declarations
	running    []*journal.Flow // all of that kind
}

func (l *lastFlows) add(more *lastFlows) {
	if l.until == 0 && l.version == "" && l.other == "" && l.starts == nil && l.running == nil {
		*l = *more
		l.starts, l.running = slices.Clip(l.starts), slices.Clip(l.running)
		return
	}
	l.manyOthers = l.manyOthers || more.manyOthers || l.other != more.other
	l.starts, l.running = append(l.starts, more.starts...), append(l.running, more.running...)
	switch {
	case more.until > l.until:
		l.until, l.version, l.other, l.tie = more.until, more.version, more.other, more.tie
	case more.until == l.until:
		l.tie = l.tie || more.tie || more.version != l.version
	}
}

// flowNotes collects the flows of one read.
type flowNotes map[datasetSide]map[doer]*lastFlows

// add enters what a flow did before a time.
func (notes flowNotes) add(side lineage.Side, f *journal.Flow, until lineage.Time) {
	if f.Window.Since >= until || f.Hop == lineage.Failed {
		return
	}
	last := lastFlows{until: min(f.Window.Until, until), version: f.Script.Version, other: f.Datasets[side.Other()]}
	doers := []doer{{keyOfScript(f.Script), f.Hop}}
	switch f.Hop {
	case lineage.Running:
		last.running = []*journal.Flow{f}
	case lineage.Declared:
		last.starts = []lineage.Time{f.Window.Since}
	case lineage.View:
		last.starts, doers = []lineage.Time{f.Window.Since}, append(doers, anyView)
	}
	key := datasetSide{side, f.Datasets[side]}
	if notes[key] == nil {
		notes[key] = map[doer]*lastFlows{}
	}
	for _, d := range doers {
		if notes[key][d] == nil {
			notes[key][d] = new(lastFlows)
		}
		notes[key][d].add(&last)
	}
}

// keep enters the notes on all flows of some logged datasets.
func (l *scriptLog) keep(side lineage.Side, names []string, found flowNotes) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range names {
		l.notes[datasetSide{side, name}] = found[datasetSide{side, name}]
	}
}

// load reads the flows before a time on one side of those datasets that it has no notes on. It takes main names.
func (l *scriptLog) load(ctx context.Context, side lineage.Side, datasets []string, until lineage.Time) error {
	var unread []string
	for _, dataset := range slices.Compact(slices.Sorted(slices.Values(datasets))) {
		for _, name := range l.resolver.Aliases.Names(dataset) {
			if _, read := l.notes[datasetSide{side, name}]; !read {
				unread = append(unread, name)
			}
		}
	}
	accepts := func(f *journal.Flow) bool { return f.Window.Until <= until || f.Window.Since >= until }
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for names := range slices.Chunk(unread, table.Width) {
		reads.Go(func() error {
			found := flowNotes{}
			query := journal.FlowQuery{Side: side, Datasets: names, Accepts: accepts}
			err := journal.NewReader(l.r).FindFlows(ctx, query, func(f *journal.Flow) (bool, error) {
				found.add(side, f, until)
				return true, nil
			})
			l.keep(side, names, found)
			return err
		})
	}
	return reads.Wait()
}

// doers are up to three. The rest of the array repeats one.
type doers [3]doer

func (list doers) did(t *lineage.Transaction) bool {
	return slices.Contains(list[:], doer{keyOfScript(t.Script), t.Hop}) || t.Hop == lineage.View && slices.Contains(list[:], anyView)
}

// last sums up the flows of some doers on one side of a loaded dataset, and reports whether there are any.
func (l *scriptLog) last(side lineage.Side, dataset string, list doers) (last lastFlows, found bool) {
	for _, name := range l.resolver.Aliases.Names(dataset) {
		for i, d := range list {
			if flows := l.notes[datasetSide{side, name}][d]; flows != nil && !slices.Contains(list[:i], d) {
				last.add(flows)
				found = true
			}
		}
	}
	return last, found
}

// A goodRun is a run that ended well, or a definition.
type goodRun struct {
	lineage.Window // holds its transactions
	version        string
	named          bool
	// writes returns one of its transactions of each form into the target.
	writes func() ([]*lineage.Transaction, error)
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
		run := &goodRun{Window: lineage.Window{Since: t.Time, Until: t.Time.Add(1)}, version: t.Script.Version, named: t.Run != ""}
		run.writes = sync.OnceValues(func() ([]*lineage.Transaction, error) { return l.writesOf(ctx, q, run) })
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
	family, err := journal.NewReader(l.r).Family(ctx, t.Run)
	i := slices.IndexFunc(family, func(run catalog.Run) bool { return run.Name == t.Run && run.Script.URI == t.Script.URI })
	if i < 0 || err != nil {
		return start, true, err
	}
	run := family[i]
	if good = run.Status == catalog.Complete || run.Status == catalog.Logged; !good || run.Parent == "" {
		return lineage.TimeOf(run.Started), good, nil
	}
	parents, err := catalog.Listed(ctx, l.r, []catalog.Run{{Name: run.Parent, Job: run.ParentJob}})
	if len(parents) > 0 {
		start = lineage.TimeOf(parents[0].Started)
	}
	return min(start, lineage.TimeOf(run.Started)), true, err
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

func (l *scriptLog) writesOf(ctx context.Context, q runQuery, run *goodRun) (writes []*lineage.Transaction, err error) {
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
