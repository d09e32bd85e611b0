package extract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"etlog/shared/formats/openlineage"
	"etlog/shared/lineage"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Events returns a page of OpenLineage events: first those of runs, then those of the transactions that name none.
func Events(ctx context.Context, db table.DB, cursor string) (Page, error) {
	return nextPage(ctx, db, cursor, (*pager).runEvents, (*pager).datasetEvents)
}

func (p *pager) addEvents(lines []byte) {
	for line := range bytes.Lines(lines) {
		p.add(bytes.TrimSpace(line))
	}
}

// Runs that are near in time share the reading of the datasets that they wrote.
const runsAtOnce = 400

func (p *pager) runEvents(ctx context.Context) error {
	for !p.full() {
		var (
			runs    []catalog.Run
			cursors []string
		)
		err := p.eachRun(ctx, func(run catalog.Run) bool {
			runs, cursors = append(runs, run), append(cursors, p.After)
			return len(runs) < runsAtOnce
		})
		if err != nil || runs == nil {
			return err
		}
		reports, err := p.reports(ctx, runs)
		if err != nil {
			return err
		}
		for i, run := range runs {
			p.addEvents(reports[keyOf(run.Name, run.Script)].RunEvents(run))
			p.After = cursors[i]
			if p.bytes >= pageBytes {
				break
			}
		}
	}
	return nil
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
	return reports, journal.NewReader(p.db).Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			if report := reports[keyOf(txs[i].Run, txs[i].Script)]; report != nil {
				report.Add(&txs[i], func(string) bool { return true })
			}
		}
	})
}

// A day stands in for a run: it is what one script version wrote to one dataset on one day.
type day struct {
	dayKey
	report      openlineage.Report
	script      lineage.Script
	first, last lineage.Time
}

type dayKey struct {
	script, version string
	hop             lineage.Hop
	start           lineage.Time
}

func (p *pager) datasetEvents(ctx context.Context) error {
	aliases, err := alias.Read(ctx, p.db)
	if err != nil {
		return err
	}
	return p.eachDataset(ctx, func(name string) error {
		since := lineage.Never
		if start, err := strconv.ParseInt(p.Within, 10, 64); err == nil {
			since = lineage.Time(start)
		} else if names := aliases.Names(name); len(names) > 1 {
			main := aliases.Main(name)
			others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == main })
			p.addEvents(openlineage.SymlinkEvent(main, others, time.Now()))
		}
		days, err := p.daysOf(ctx, name, since)
		for i, d := range days {
			if i > 0 && d.start != days[i-1].start && p.bytes >= pageBytes {
				p.Within = strconv.FormatInt(int64(d.start), 10)
				return err
			}
			p.addEvents(d.events(name))
		}
		p.Within = strconv.FormatInt(int64(lineage.Forever), 10)
		return err
	})
}

// daysOf sums up a dataset's writes that name no run, in order of time.
func (p *pager) daysOf(ctx context.Context, name string, since lineage.Time) ([]*day, error) {
	days := map[dayKey]*day{}
	window := lineage.Window{Since: since, Until: lineage.Forever}
	search := journal.Search{Side: lineage.Target, Datasets: []string{name}, Window: window, Skip: journal.Pointer.IsRunRevision}
	err := journal.NewReader(p.db).Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			t := &txs[i]
			if t.Run != "" || !window.Has(t.Time) {
				continue
			}
			key := dayKey{t.Script.URI, t.Script.Version, t.Hop, t.Time.Floor(24 * time.Hour)}
			if days[key] == nil {
				days[key] = &day{dayKey: key, script: t.Script, first: t.Start(), last: t.Time}
			}
			d := days[key]
			d.first, d.last = min(d.first, t.Start()), max(d.last, t.Time)
			d.report.Add(t, func(target string) bool { return target == name })
		}
	})
	return slices.SortedFunc(maps.Values(days), func(a, b *day) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.last, b.last), cmp.Compare(a.script.URI, b.script.URI))
	}), err
}

func (d *day) events(target string) []byte {
	run := catalog.Run{Name: fmt.Sprint(target, d.dayKey), Status: catalog.Complete, Script: d.script, Started: d.first.UTC(), Ended: d.last.UTC()}
	switch d.hop {
	case lineage.Declared, lineage.View:
		return d.report.JobEvent(d.script, run.Ended)
	case lineage.Running:
		run.Status = catalog.Running
	case lineage.Failed:
		run.Status = catalog.Failed
	case lineage.Written:
	}
	return d.report.RunEvents(run)
}
