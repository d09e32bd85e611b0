package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"etlog/shared/formats/singer/state"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A record is one revision of a name, whole, as another log can take it.
type record struct {
	Name string `json:"name"`
	revision
}

// Records visits every revision of every name as JSON, from behind a cursor until visit returns false.
func Records(ctx context.Context, db table.DB, after string, visit func(record []byte, cursor string) bool) error {
	var (
		partition string
		number    int64
	)
	_, _ = fmt.Sscan(after, &partition, &number) // the empty cursor leaves both at their start
	for item, err := range table.Scan(ctx, db, table.Range{Table: table.Catalog, Partition: pack.StateName.Partition, From: partition, Consistent: true}) {
		var name []byte
		if err == nil {
			name, err = pack.StateName.Expand(item.Data)
		}
		if err != nil {
			return err
		}
		s := Open(db, string(name))
		if s.partition != partition {
			number = 0
		}
		for r, err := range s.scan(ctx, s.between(revisions, number+1, Latest)) {
			if err == nil {
				err = s.complete(ctx, r)
			}
			var text []byte
			if err == nil {
				text, err = marshal(record{s.name, *r})
			}
			if err != nil || !visit(text, fmt.Sprint(s.partition, " ", r.Number)) {
				return err
			}
		}
	}
	return nil
}

// ErrDiverged means that a record does not continue the revisions that its name has here.
var ErrDiverged = errors.New("does not continue the revisions of that name in this log")

// Restore appends a revision of another log, unless it is here already.
func Restore(ctx context.Context, db table.DB, text []byte) error {
	var other record
	if err := json.Unmarshal(text, &other, state.Verbatim); err != nil || other.Name == "" {
		return fmt.Errorf("a revision without a name or changes %w", ErrDiverged)
	}
	s, r := Open(db, other.Name), &other.revision
	r.Blob, r.Count = "", len(r.Changes)
	diverged := fmt.Errorf("revision %d of the state %q %w", r.Number, table.Clip(s.name), ErrDiverged)
	head, err := s.head(ctx)
	switch {
	case err != nil:
		return err
	case r.Number < 1 || r.Number > head.Number+1:
		return diverged
	case r.Number > head.Number:
		if won, err := s.put(ctx, r); err != nil || won && !head.snapshotDue() {
			return err
		} else if won {
			return s.snapshot(ctx, r.Number)
		}
	}
	for own, err := range s.scan(ctx, s.between(revisions, r.Number, r.Number)) {
		if err == nil {
			err = s.complete(ctx, own)
		}
		if err != nil || same(own, r) {
			return err
		}
	}
	return diverged
}

func (s *Store) snapshot(ctx context.Context, number int64) error {
	v, err := s.load(ctx, number)
	if err != nil || len(v.Slots) == 0 {
		return err
	}
	return s.putSnapshot(ctx, v)
}

func same(a, b *revision) bool {
	x, _ := marshal(a) // both were read from JSON
	y, _ := marshal(b)
	return slices.Equal(x, y)
}
