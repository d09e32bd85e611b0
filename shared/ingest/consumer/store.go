package consumer

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"etlog/shared/ingest"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/storage/table"
)

// A part is what a message, or a stretch of a long one, came to.
type part struct {
	of       *delivery
	load     ingest.Load
	weight   int
	datasets string // worked out only after a failure
}

func newPart(of *delivery, load ingest.Load) part {
	return part{of: of, load: load, weight: load.Weight()}
}

// A store writes parts together, and after a failure finds out whose it was.
type store struct {
	db      table.DB
	pending []part
	weight  int

	accepted, rejected int
	// streak counts the writes that have failed in a row for a reason that may be everyone's.
	streak int
}

// outage is the streak at which the database is left alone. The search for one or two bad parts stays below it.
const outage = 5

func (s *store) halted(ctx context.Context) bool { return s.streak >= outage || ctx.Err() != nil }

func (s *store) add(ctx context.Context, p part) {
	if s.weight+p.weight > ingest.MaxWeight {
		s.flush(ctx)
	}
	if p.weight > 0 {
		s.pending = append(s.pending, p)
		s.weight += p.weight
	}
}

// flush stores the pending parts, or fails their messages. A group that fails is halved, breadth
// first, so that successes keep telling a few bad parts from an outage.
func (s *store) flush(ctx context.Context) {
	groups := [][]part{s.pending}
	s.pending, s.weight = nil, 0
	for ; len(groups) > 0; groups = groups[1:] {
		group := slices.DeleteFunc(groups[0], func(p part) bool { return p.of.failed })
		if len(group) == 0 {
			continue
		}
		if !s.halted(ctx) {
			err := s.write(ctx, group)
			if err == nil {
				continue
			}
			at := split(group, err)
			if at > 0 {
				groups = append(groups, group[:at], group[at:])
				slog.WarnContext(ctx, "storing failed, and is tried in halves", "parts", len(group), "error", err)
				continue
			}
			slog.ErrorContext(ctx, "storing failed", "messageId", group[0].of.ID, "parts", len(group), "error", err)
		}
		for _, p := range group {
			p.of.failed = true
		}
	}
}

func (s *store) write(ctx context.Context, group []part) error {
	var all ingest.Load
	for _, p := range group {
		all.Append(p.load)
	}
	err := telemetry.Catch(func() error { return all.Store(ctx, s.db) })
	switch {
	case err == nil:
		accepted, rejected := all.Count()
		s.accepted, s.rejected, s.streak = s.accepted+accepted, s.rejected+rejected, 0
	case errors.Is(err, table.ErrNoTables):
		s.streak = outage
	case !errors.Is(err, table.ErrLimit) && !errors.Is(err, telemetry.ErrPanic):
		s.streak++
	}
	return err
}

// split orders a group that failed by datasets, since faults follow keys, and returns where to cut it.
// It returns 0 if that cannot help: a database that is busy for a part is busy for all with its keys.
func split(group []part, err error) int {
	for i := range group {
		group[i].datasets = group[i].load.Datasets()
	}
	slices.SortStableFunc(group, func(a, b part) int { return strings.Compare(a.datasets, b.datasets) })
	var borders []int
	for i := 1; i < len(group); i++ {
		if group[i].datasets != group[i-1].datasets {
			borders = append(borders, i)
		}
	}
	switch {
	case borders != nil:
		return borders[len(borders)/2]
	case errors.Is(err, table.ErrBusy):
		return 0
	}
	return len(group) / 2
}
