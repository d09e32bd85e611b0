package extract

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"etlog/shared/formats/openlineage"
	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Events returns a page of OpenLineage events: first those of runs, then those of the transactions that name none.
// The runs of a page share the reading of what they wrote, so large pages cost far less.
func Events(ctx context.Context, db table.DB, cursor string, small bool) (Page, error) {
	room := largePage
	if small {
		room = smallPage
	}
	return nextPage(ctx, db, cursor, room, (*pager).runEvents, (*pager).datasetEvents)
}

// runEvents learns from a few runs how many the page has room for.
func (p *pager) runEvents(ctx context.Context) error {
	const few = 32
	var (
		runs    []catalog.Run
		cursors []string
		added   int
		wanted  = few
		failure error
	)
	err := p.eachRun(ctx, func(run catalog.Run) bool {
		runs, cursors = append(runs, run), append(cursors, p.After)
		if len(runs) < wanted && p.inTime() == nil {
			return true
		}
		failure = p.addRuns(ctx, runs, cursors)
		added += len(runs)
		runs, cursors = nil, nil
		wanted = few + (p.room-p.bytes)*added/max(1, p.bytes)
		return failure == nil && !p.full()
	})
	if err != nil || runs == nil {
		return cmp.Or(err, failure)
	}
	return p.addRuns(ctx, runs, cursors)
}

// addRuns adds the events of some runs while the page has room, and puts the cursor behind the last of those.
func (p *pager) addRuns(ctx context.Context, runs []catalog.Run, cursors []string) error {
	reports, err := p.reports(ctx, runs)
	for i := 0; i < len(runs) && err == nil && p.bytes < p.room; i++ {
		p.add(reports[keyOf(runs[i].Name, runs[i].Script)].RunEvents(runs[i])...)
		p.After = cursors[i]
	}
	return err
}

type runKey struct{ name, script, version string }

func keyOf(run string, script lineage.Script) runKey { return runKey{run, script.URI, script.Version} }

// reports sums up what some runs wrote.
func (p *pager) reports(ctx context.Context, runs []catalog.Run) (map[runKey]*openlineage.Report, error) {
	if err := catalog.FillTargets(ctx, p.db, runs); err != nil {
		return nil, err
	}
	reports, targets, window := map[runKey]*openlineage.Report{}, map[string]bool{}, runs[0].Window()
	for _, run := range runs {
		reports[keyOf(run.Name, run.Script)] = new(openlineage.Report)
		window = window.Hull(run.Window())
		for _, target := range run.Targets {
			targets[target] = true
		}
	}
	search := journal.Search{Side: lineage.Target, Datasets: slices.Sorted(maps.Keys(targets)), Window: window}
	return reports, p.journal.Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			if report := reports[keyOf(txs[i].Run, txs[i].Script)]; report != nil {
				report.Add(&txs[i], func(string) bool { return true })
			}
		}
	})
}
