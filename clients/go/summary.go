package etlog

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
)

// Summary tells what became of a run's writes.
type Summary struct {
	// Rows counts the writes, whatever became of them.
	Rows int
	// Rejected counts those that are no transaction, with any that earlier runs left in the spool.
	// A queue's are known only to `etlog rejects`.
	Rejected int
	// Rejects holds the first of those. Line counts the run's writes, and is 0 for one that went through the spool.
	Rejects []Rejection
	// Spool is the folder in which lineage waits, if any does.
	Spool string
	// Lost says why some lineage was neither sent nor spooled.
	Lost error
}

// shownRejects is how many rejects a run logs and keeps.
const shownRejects = 10

// A reporter hears of a run's batches, and tells its logger of whatever went wrong.
type reporter struct {
	logger *slog.Logger
	origin string
	spool  spool

	mu sync.Mutex
	Summary
	away bool
}

func (rep *reporter) add(d Delivery) {
	rep.mu.Lock()
	defer rep.mu.Unlock()
	rep.Rejected += d.AlsoRejected
	for _, r := range d.Rejected {
		if d.Recovered {
			r.Line = 0
			if strings.Contains(r.Message, rep.origin) {
				continue // it was counted before it was spooled
			}
		}
		rep.Rejected++
		if len(rep.Rejects) < shownRejects {
			rep.Rejects = append(rep.Rejects, r)
			rep.logger.Warn("etlog: a row was rejected", "row", r.Line, "field", r.Field, "reason", r.Message)
		}
	}
	switch {
	case d.Err == nil:
		rep.away = rep.away && d.Spooled
	case d.Recovered:
		rep.logger.Warn("etlog: a file of the spool cannot be sent, and stays until you delete it", "error", d.Err)
	case d.Spooled && !rep.away:
		rep.away = true
		rep.logger.Warn("etlog: cannot log for now, so lineage goes to the spool", "error", d.Err)
	case !d.Spooled && rep.Lost == nil:
		rep.Lost = d.Err
		rep.logger.Error("etlog: lineage is being lost", "error", d.Err)
	}
}

func (rep *reporter) summary(rows int) Summary {
	rep.mu.Lock()
	defer rep.mu.Unlock()
	s := rep.Summary
	s.Rows, s.Rejects = rows, slices.Clone(s.Rejects)
	if rep.spool.list() != nil {
		s.Spool = string(rep.spool)
	}
	return s
}

func (rep *reporter) finish() {
	s := rep.summary(0)
	if s.Rejected > 0 {
		rep.logger.Warn("etlog: rows were rejected: see `etlog rejects`", "count", s.Rejected)
	}
	if s.Spool != "" {
		rep.logger.Warn("etlog: lineage waits for the next run to this log, or for `etlog ingest` of its folder", "folder", s.Spool)
	}
}
