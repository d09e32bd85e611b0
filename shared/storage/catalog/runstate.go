package catalog

import (
	"context"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// MaxSilence is how long a run that is no streaming job may go without an event before it counts as abandoned.
const MaxSilence = 24 * time.Hour

// markAbandoned finds the runs that will never end. Each then lasts until its last event.
func markAbandoned(ctx context.Context, r table.Reader, runs []Run, now time.Time) error {
	var names []string
	for _, run := range runs {
		if run.Status == Running && run.Parent != "" {
			names = append(names, run.Parent)
		}
	}
	parents, err := runsNamed(ctx, r, names)
	if err != nil {
		return err
	}
	for i := range runs {
		run := &runs[i]
		if run.Status != Running {
			continue
		}
		since, ok := run.abandonedSince(parents[run.Parent])
		if ok && since.Before(now) {
			run.Status, run.Ended, run.abandoned = Abandoned, run.lastSign(), since
		}
	}
	return nil
}

// lastSign is the time of the run's last event, or of the last transaction that its client logged.
func (r *Run) lastSign() time.Time {
	return slices.MaxFunc([]time.Time{r.Started, r.LastEvent, r.lastLogged}, time.Time.Compare)
}

// abandonedSince returns when a running run counts as abandoned unless another event comes, given the runs
// that have its parent's name. One that was heard from after its parent ended was started to outlive it.
func (r *Run) abandonedSince(parents []storedRun) (since time.Time, ok bool) {
	heard := r.lastSign()
	if !r.Streaming {
		since, ok = heard.Add(MaxSilence), true
	}
	if heard.Equal(r.lastLogged) {
		heard = heard.Add(-time.Minute) // it is rounded up
	}
	for _, parent := range parents {
		isParent := parent.Job == r.ParentJob || len(parents) == 1
		ended := parent.Revision > 0 && parent.Status != Running && !parent.Ended.Before(heard)
		if isParent && ended && (!ok || parent.Ended.Before(since)) {
			since, ok = parent.Ended, true
		}
	}
	return since, ok
}

// runsNamed reads the runs of some names, by name.
func runsNamed(ctx context.Context, r table.Reader, names []string) (map[string][]storedRun, error) {
	var ranges []table.Range
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		ranges = append(ranges, table.Prefix(table.Catalog, pack.Run.Partition, table.Digest(name)))
	}
	named := map[string][]storedRun{}
	err := table.Each(ctx, r, ranges, func(item table.Item) (bool, error) {
		run, err := pack.Unmarshal[storedRun](pack.Run, item.Data)
		named[run.Name] = append(named[run.Name], run)
		return true, err
	})
	return named, err
}

// RunsOf returns the run of each transaction as it stands now, without its code, or the zero Run where none is listed.
func RunsOf(ctx context.Context, r table.Reader, txs []*lineage.Transaction) ([]Run, error) {
	var names []string
	for _, t := range txs {
		if t.Run != "" {
			names = append(names, t.Run)
		}
	}
	named, err := runsNamed(ctx, r, names)
	if err != nil {
		return nil, err
	}
	runs := make([]Run, len(txs))
	for i, t := range txs {
		for _, run := range named[t.Run] {
			if run.Script.URI == t.Script.URI && run.Script.Version == t.Script.Version {
				runs[i] = run.whole()
			}
		}
		runs[i].Script.Code = ""
	}
	return runs, markAbandoned(ctx, r, runs, time.Now())
}

// whole returns the run with what its transactions add to its events.
func (s *storedRun) whole() Run {
	run := s.Run
	if s.Logged != nil {
		if run.Script.Code == "" {
			run.Script.Code = s.Logged.Script.Code
		}
		run.lastLogged = s.Logged.Ended
		run.addInputs(s.Logged.Inputs, s.Logged.MoreInputs)
	}
	return run
}
