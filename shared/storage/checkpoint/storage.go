package checkpoint

import (
	"context"
	"fmt"
	"iter"

	"github.com/go-json-experiment/json"

	"etlog/shared/formats/singer/state"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// The sort keys of a name's partition start with one of these.
const (
	revisions = "r"
	snapshots = "s"
)

func (s *Store) key(kind string, number int64) table.Key {
	return table.Key{Table: table.Catalog, Partition: s.partition, Sort: fmt.Sprintf("%s%019d", kind, uint64(number)&(1<<63-1))}
}

// between selects the items of a kind from one number to another, which may be Latest.
func (s *Store) between(kind string, from, to int64) table.Range {
	return table.Range{Table: table.Catalog, Partition: s.partition, From: s.key(kind, from).Sort, To: s.key(kind, to).Sort, Consistent: true}
}

// back is between from the start, newest first.
func (s *Store) back(kind string, to int64, limit int) table.Range {
	rng := s.between(kind, 0, to)
	rng.Descending, rng.Limit = true, limit
	return rng
}

func (s *Store) scan(ctx context.Context, rng table.Range) iter.Seq2[*revision, error] {
	return func(yield func(*revision, error) bool) {
		for item, err := range table.Scan(ctx, s.db, rng) {
			r := &revision{}
			if err == nil {
				err = decode(item.Data, r)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// head returns the newest revision, which for a new name has the number 0.
func (s *Store) head(ctx context.Context) (*revision, error) {
	for r, err := range s.scan(ctx, s.back(revisions, Latest, 1)) {
		return r, err
	}
	return &revision{}, nil
}

// put stores a revision unless its number is taken.
func (s *Store) put(ctx context.Context, r *revision) (won bool, err error) {
	const inline = 8 << 10
	stored := *r
	if weigh(r.Changes) > inline {
		stored.Changes = preview(r.Changes)
		if stored.Blob, err = s.putBlob(ctx, r.Changes); err != nil {
			return false, err
		}
	}
	data, err := encode(stored)
	if err != nil {
		return false, err
	}
	if r.Number == 1 { // the name goes first, so that Records misses none
		name := table.Item{Key: table.Key{Table: table.Catalog, Partition: pack.StateName.Partition, Sort: s.partition}, Data: pack.StateName.Compress([]byte(s.name))}
		if err := s.db.Put(ctx, []table.Item{name}); err != nil {
			return false, err
		}
	}
	lost, err := s.db.Swap(ctx, []table.Item{{Key: s.key(revisions, r.Number), Data: data}})
	return len(lost) == 0, err
}

// complete reads the changes of which a revision has only a preview.
func (s *Store) complete(ctx context.Context, r *revision) error {
	if r.Blob == "" {
		return nil
	}
	name := r.Blob
	r.Changes, r.Blob = nil, ""
	return s.getBlob(ctx, name, &r.Changes)
}

// putBlob names a value by its content, so that writers which race never overwrite each other's.
func (s *Store) putBlob(ctx context.Context, value any) (name string, err error) {
	data, err := encode(value)
	if err != nil {
		return "", err
	}
	name = table.Digest(string(data))
	return name, table.PutBlobs(ctx, s.db, []table.Blob{s.blob(name, data)})
}

func (s *Store) getBlob(ctx context.Context, name string, value any) error {
	blobs := []table.Blob{s.blob(name, nil)}
	if err := table.GetBlobs(ctx, s.db, blobs); err != nil {
		return err
	}
	return decode(blobs[0].Data, value)
}

func (s *Store) blob(name string, data []byte) table.Blob {
	return table.Blob{Table: table.Catalog, Partition: s.partition + ":" + name, Data: data}
}

// encode differs from pack.Kind.Marshal in leaving the strings in raw values as they were written.
func encode(value any) ([]byte, error) {
	text, err := marshal(value)
	return pack.State.Compress(text), err
}

func marshal(value any) ([]byte, error) {
	text, err := json.Marshal(value, state.Verbatim)
	return append(text, '\n'), err
}

func decode(data []byte, value any) error {
	text, err := pack.State.Expand(data)
	if err == nil && json.Unmarshal(text, value, state.Verbatim) != nil {
		err = pack.ErrDamaged
	}
	if err != nil {
		return fmt.Errorf("the stored state %w", err)
	}
	return nil
}
