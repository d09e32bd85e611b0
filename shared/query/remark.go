package query

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Remarks are what a reply says beside its answer.
type Remarks struct {
	Notes   []string   `json:"notes,omitempty" doc:"What the reader must know to trust the answer."`
	Unknown []Unlogged `json:"unknown,omitempty" doc:"The key or columns of the selection that were never logged."`
	Lookups []Lookup   `json:"lookups,omitempty" doc:"What the service wants looked up. POST the results to the same route and query."`
}

// A remarked reply embeds Remarks, which open fills in.
type remarked interface{ remarks() *Remarks }

func (r *Remarks) remarks() *Remarks { return r }

// findings collects the remarks of a question under way.
type findings struct {
	mu    sync.Mutex
	notes []string
	// metRecord and metField say that something was logged at the selection's own grain, so it is no slip.
	metRecord, metField atomic.Bool
}

// notef adds a sentence to the reply's notes.
func (f *findings) notef(format string, args ...any) {
	const mostNotes = 100
	note := fmt.Sprintf(format, args...)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.notes) < mostNotes && !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}

func (s *scope) noteMet(record, field bool) {
	if record && s.asked && !s.metRecord.Load() {
		s.metRecord.Store(true)
	}
	if field && s.asked && !s.metField.Load() {
		s.metField.Store(true)
	}
}

func (v *view) remark(ctx context.Context, sel Selection, r *Remarks) (err error) {
	r.Notes = append(r.Notes, v.notes...)
	if err := v.remarkLookups(ctx, r); err != nil {
		return err
	}
	slices.Sort(r.Notes)
	if sel.Region != nil && !v.pressed() {
		r.Unknown, err = v.unlogged(ctx, sel.Region)
	}
	return err
}
