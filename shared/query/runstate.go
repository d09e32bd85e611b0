package query

import (
	"context"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// runsOf returns the run of each transaction as it stands now, or the zero Run where none is listed.
func (v *view) runsOf(ctx context.Context, txs []*lineage.Transaction) ([]catalog.Run, error) {
	return catalog.RunsOf(ctx, v.r, txs)
}

// runningUntil returns when the work behind a running flow stopped: Forever unless all its runs are abandoned.
func (v *view) runningUntil(ctx context.Context, f *journal.Flow) (lineage.Time, error) {
	// The runs of one job are alike. If the latest is abandoned, then so is any that has been silent for long.
	recent := min(f.Window.Until.Add(-time.Minute), lineage.TimeOf(time.Now().Add(-catalog.MaxSilence)))
	search := journal.Search{
		Side: lineage.Target, Datasets: []string{f.Datasets[lineage.Target]},
		Window: f.Window.Intersect(lineage.Window{Since: recent, Until: lineage.Forever}),
	}
	var running []*lineage.Transaction
	seen := map[string]bool{}
	err := journal.NewReader(v.r).Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		for _, t := range txs {
			if t.Hop == lineage.Running && t.Script.URI == f.Script.URI && t.Script.Version == f.Script.Version && !seen[t.Run] {
				seen[t.Run] = true
				running = append(running, &t)
			}
		}
	})
	if err != nil || running == nil {
		return lineage.Forever, err
	}
	runs, err := v.runsOf(ctx, running)
	for _, run := range runs {
		if run.Status != catalog.Abandoned {
			return lineage.Forever, nil
		}
	}
	return f.Window.Until, err
}

// twinsOf returns the probable twins of the datasets at which an answer ends.
func (v *view) twinsOf(ctx context.Context, ends []string) ([]alias.Twin, error) {
	return v.resolver.Twins(ctx, ends)
}
