package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	etlog "etlog/clients/go"
	"etlog/shared/formats/openlineage"
	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
)

// An eventExport prints a log as OpenLineage events: first its runs, then the transactions that name none.
type eventExport struct {
	client *etlog.Client
	out    io.Writer
	parser lineage.Parser

	// Runs come newest first, so each dataset's history is read once, backwards.
	readSince map[string]lineage.Time
	// reports holds what has been read of the runs that are yet to be printed.
	reports map[runKey]*openlineage.Report
}

type runKey struct{ name, script, version string }

func exportEvents(ctx context.Context, client *etlog.Client, out io.Writer) error {
	e := &eventExport{client: client, out: out, readSince: map[string]lineage.Time{}, reports: map[runKey]*openlineage.Report{}}
	if err := e.allRuns(ctx); err != nil {
		return err
	}
	return each(ctx, client, etlog.Datasets, nil, func(d query.Dataset) error { return e.dataset(ctx, d) })
}

// each visits all items of a list.
func each[T any](ctx context.Context, client *etlog.Client, list etlog.List, values url.Values, visit func(T) error) error {
	for item, err := range etlog.Items[T](ctx, client, list, etlog.Selection{More: values}) {
		if errors.Is(err, etlog.ErrTruncated) {
			return errors.New("the service ran out of time, so the export is not whole")
		}
		if err == nil {
			err = visit(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *eventExport) history(ctx context.Context, values url.Values, visit func(*lineage.Transaction) error) error {
	return each(ctx, e.client, etlog.History, values, func(text json.RawMessage) error {
		for entry := range e.parser.Parse(text, 0) {
			if entry.Err != nil {
				return fmt.Errorf("the history of %s cannot be read: %w", values.Get("dataset"), entry.Err)
			}
			if err := visit(&entry.Transaction); err != nil {
				return err
			}
		}
		return nil
	})
}

// Runs that are near in time share their requests for the datasets that they wrote.
const runsAtOnce = 1000

func (e *eventExport) allRuns(ctx context.Context) error {
	var group []catalog.Run
	err := each(ctx, e.client, etlog.Runs, nil, func(run catalog.Run) error {
		if group = append(group, run); len(group) < runsAtOnce {
			return nil
		}
		defer func() { group = nil }()
		return e.runs(ctx, group)
	})
	if err != nil || group == nil {
		return err
	}
	return e.runs(ctx, group)
}

func (e *eventExport) runs(ctx context.Context, group []catalog.Run) error {
	targets, err := e.written(ctx, group)
	if err != nil {
		return err
	}
	for target := range targets {
		if err := e.readBack(ctx, target, lineage.TimeOf(group[len(group)-1].Started)); err != nil {
			return err
		}
	}
	for _, run := range group {
		if _, err := e.out.Write(e.report(run.Name, run.Script).RunEvents(run)); err != nil {
			return err
		}
	}
	for _, run := range group {
		delete(e.reports, runKey{run.Name, run.Script.URI, run.Script.Version})
	}
	return nil
}

func (e *eventExport) report(run string, script lineage.Script) *openlineage.Report {
	key := runKey{run, script.URI, script.Version}
	if e.reports[key] == nil {
		e.reports[key] = new(openlineage.Report)
	}
	return e.reports[key]
}

// written returns the datasets that some runs wrote. Only asking by name tells that.
func (e *eventExport) written(ctx context.Context, group []catalog.Run) (map[string]bool, error) {
	targets, asked := map[string]bool{}, map[string]bool{}
	for _, run := range group {
		if asked[run.Name] {
			continue
		}
		asked[run.Name] = true
		since, until := lineage.TimeOf(group[len(group)-1].Started), lineage.TimeOf(run.Started).Add(1)
		named := url.Values{"run": {run.Name}, "since": {since.String()}, "until": {until.String()}}
		err := each(ctx, e.client, etlog.Runs, named, func(found catalog.Run) error {
			for _, target := range found.Targets {
				targets[target] = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// readBack adds a dataset's writes since some time to the reports of their runs.
func (e *eventExport) readBack(ctx context.Context, target string, since lineage.Time) error {
	values := url.Values{"dataset": {target}, "since": {since.String()}}
	if until, begun := e.readSince[target]; begun {
		if until <= since {
			return nil
		}
		values.Set("until", until.String())
	}
	e.readSince[target] = since
	return e.history(ctx, values, func(t *lineage.Transaction) error {
		if t.Run != "" && writes(t, func(name string) bool { return name == target }) {
			e.report(t.Run, t.Script).Add(t, func(string) bool { return true })
		}
		return nil
	})
}

// writes tells a dataset's own transactions from those of the overlapping paths in its history.
func writes(t *lineage.Transaction, own func(target string) bool) bool {
	return slices.ContainsFunc(t.On(lineage.Target), func(p *lineage.Place) bool { return own(p.Dataset) })
}

// A shift stands in for a run: it is what one script version wrote to one dataset on one day.
type shift struct {
	shiftKey
	report      openlineage.Report
	script      lineage.Script
	first, last lineage.Time
}

type shiftKey struct {
	script, version string
	hop             lineage.Hop
	day             lineage.Time
}

// dataset prints a dataset's aliases, and its writes that name no run.
func (e *eventExport) dataset(ctx context.Context, d query.Dataset) error {
	if d.Aliases != nil {
		if _, err := e.out.Write(openlineage.SymlinkEvent(d.Name, d.Aliases, time.Now())); err != nil {
			return err
		}
	}
	own := func(target string) bool { return target == d.Name || slices.Contains(d.Aliases, target) }
	var (
		shifts []*shift
		byKey  = map[shiftKey]*shift{}
	)
	flush := func() (err error) {
		for _, s := range shifts {
			if err == nil {
				_, err = e.out.Write(s.events(d.Name))
			}
		}
		shifts, byKey = nil, map[shiftKey]*shift{}
		return err
	}
	err := e.history(ctx, url.Values{"dataset": {d.Name}}, func(t *lineage.Transaction) (err error) {
		if t.Run != "" || !writes(t, own) {
			return nil
		}
		key := shiftKey{t.Script.URI, t.Script.Version, t.Hop, t.Time.Floor(24 * time.Hour)}
		if shifts != nil && shifts[0].day != key.day {
			err = flush()
		}
		if byKey[key] == nil {
			byKey[key] = &shift{shiftKey: key, script: t.Script, first: t.Start()}
			shifts = append(shifts, byKey[key])
		}
		s := byKey[key]
		s.first, s.last = min(s.first, t.Start()), t.Time
		s.report.Add(t, own)
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

func (s *shift) events(target string) []byte {
	run := catalog.Run{Name: fmt.Sprint(target, s.shiftKey), Status: catalog.Complete, Script: s.script, Started: s.first.UTC(), Ended: s.last.UTC()}
	switch s.hop {
	case lineage.Declared, lineage.View:
		return s.report.JobEvent(s.script, run.Ended)
	case lineage.Running:
		run.Status = catalog.Running
	case lineage.Failed:
		run.Status = catalog.Failed
	case lineage.Written:
	}
	return s.report.RunEvents(run)
}
