package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"etlog/shared/ingest"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/checkpoint"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// ErrLine means that a line is not one that Export wrote.
var ErrLine = errors.New("is not from an export of this release")

// Restore stores the lines of an export that are entries, and returns their number. It may be repeated.
func Restore(ctx context.Context, db table.DB, lines []byte) (count int, err error) {
	var (
		datasets []catalog.Dataset
		aliases  []alias.Record
		rejects  []catalog.Reject
		runs     ingest.Load
		state    [][]byte
	)
	for text := range bytes.Lines(lines) {
		if len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		count++
		switch e, err := readEntry(text); {
		case err != nil:
			return 0, fmt.Errorf("entry %d %w", count, ErrLine)
		case e.Dataset != nil && e.Dataset.Name != "":
			datasets = append(datasets, *e.Dataset)
		case e.Alias != nil:
			aliases = append(aliases, *e.Alias)
		case e.Reject != nil:
			rejects = append(rejects, *e.Reject)
		case e.State != nil:
			state = append(state, e.State)
		case e.OpenLineage == nil || !runs.AddRun(e.OpenLineage):
			return 0, fmt.Errorf("entry %d %w", count, ErrLine)
		}
	}
	err = errors.Join(catalog.Register(ctx, db, datasets), alias.Restore(ctx, db, aliases), catalog.KeepRejects(ctx, db, rejects), runs.Store(ctx, db))
	for i := 0; i < len(state) && err == nil; i++ {
		err = checkpoint.Restore(ctx, db, state[i])
	}
	return count, err
}

func readEntry(text []byte) (entry, error) {
	var l line
	err := json.Unmarshal(text, &l, json.RejectUnknownMembers(true))
	if packed := l.Entry.Packed; err == nil && packed != nil {
		if text, err = pack.ExportLine.Expand(packed); err == nil {
			err = json.Unmarshal(text, &l, json.RejectUnknownMembers(true))
		}
	}
	return l.Entry, err
}
