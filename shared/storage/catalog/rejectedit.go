package catalog

import (
	"context"
	"strings"

	"etlog/shared/storage/table"
)

// Without returns the reject without some of its values, and their texts. If none is left, the result has no Text.
func (r Reject) Without(drop func(text string) bool) (kept Reject, dropped []string) {
	values := []string{r.Text}
	if r.Count > 0 {
		values = strings.Split(strings.TrimSuffix(r.Text, "\n"), "\n")
	}
	var left []string
	for _, text := range values {
		if drop(text) {
			dropped = append(dropped, text)
		} else {
			left = append(left, text)
		}
	}
	if dropped != nil {
		r.Text, r.Count = strings.Join(left, "\n"), min(r.Count, len(left))
	}
	return r, dropped
}

// ReplaceRejects stores rejects that have changed in place of those with their IDs, and deletes those without a Text.
func ReplaceRejects(ctx context.Context, db table.DB, changed []Reject) error {
	var (
		kept []Reject
		ids  []string
	)
	for _, r := range changed {
		ids = append(ids, r.ID)
		if r.Text != "" {
			kept = append(kept, r)
		}
	}
	if err := KeepRejects(ctx, db, kept); err != nil {
		return err
	}
	return DropRejects(ctx, db, ids)
}

// DropRejects deletes rejects with all their text.
func DropRejects(ctx context.Context, db table.DB, ids []string) error {
	keys, texts := make([]table.Key, len(ids)), make([]table.Range, len(ids))
	for i, id := range ids {
		keys[i], texts[i] = rejectKey(id), table.Range{Table: table.Catalog, Partition: rejectBlob(id, nil).Partition}
	}
	if err := table.Clear(ctx, db, texts); err != nil {
		return err
	}
	return db.Delete(ctx, keys)
}
