// Package checkpoint stores Singer state under names.
//
// A name's truth is a sequence of immutable revisions, each holding only the entries that it
// changed. One conditional write appends a revision, so a commit is whole or absent, and commits
// that race are decided one after the other. Snapshots only shorten the replay.
package checkpoint

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/formats/singer/state"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Store is the state of one name.
type Store struct {
	db        table.DB
	name      string
	partition string
}

// Open returns the store of a name, which need not have been used.
func Open(db table.DB, name string) *Store {
	return &Store{db, name, pack.State.Partition + table.Digest(name)}
}

// Unknown says that a version, stream or revision never occurred under the name.
type Unknown struct {
	Message string
	Near    []string
}

func (u *Unknown) Error() string { return u.Message }

// ErrAmbiguous means that the start of a version fits several.
var ErrAmbiguous = errors.New("is the start of several versions")

// Latest stands for the newest revision.
const Latest = -1

// Get returns the state at a revision. It sees every commit that has been answered.
func (s *Store) Get(ctx context.Context, number int64) (jsontext.Value, error) {
	v, err := s.load(ctx, number)
	if err != nil {
		return nil, err
	}
	return v.state().JSON(), nil
}

// Result says what a commit or a rewind did.
type Result struct {
	Revision int64    `json:"revision" doc:"The newest revision afterwards."`
	Changed  int      `json:"changed" doc:"How many entries changed."`
	Streams  []string `json:"streams,omitzero" doc:"The first 100 streams that changed."`
	Stale    int      `json:"stale,omitzero" doc:"How many entries were stale copies, and left the stored ones as they are."`
	Example  string   `json:"stale_example,omitzero" doc:"One of those."`
}

// append stores the changes that decide returns as the next revision, asking again whenever another
// writer gets there first. If blind, decide can do without the state, and gets it only now and then.
func (s *Store) append(ctx context.Context, action, version string, blind bool, decide func(*view) ([]change, error)) (Result, error) {
	var (
		v      *view
		result Result
	)
	err := table.Contend(ctx, "the state", func() (bool, error) {
		head, err := s.head(ctx)
		if err != nil {
			return false, err
		}
		if v != nil {
			err = s.advance(ctx, v, head.Number, nil)
		} else if !blind || head.snapshotDue() || head.Size+head.Debt > state.MaxSize {
			v, err = s.load(ctx, head.Number)
		}
		if err != nil {
			return false, err
		}
		changes, err := decide(v)
		if err != nil || len(changes) == 0 {
			result = Result{Revision: head.Number}
			return true, err
		}
		next, err := head.follow(action, version, changes, v)
		if err != nil {
			return false, err
		}
		won, err := s.put(ctx, next)
		if err != nil || !won {
			return false, err
		}
		if head.snapshotDue() {
			v.apply(next)
			err = s.putSnapshot(ctx, v)
		}
		result = next.result()
		return true, err
	})
	return result, err
}
