package journal

import (
	"context"
	"crypto/rand"

	"etlog/shared/storage/alias"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// logState is what holds for the whole journal. The first write makes it.
type logState struct {
	// Indexed says that the record index lists every stored segment. Format 1 stored segments first, so that
	// must be checked once in a log which began with it. Checked is how far that has got.
	Indexed bool      `json:"indexed,omitzero"`
	Checked table.Key `json:"checked,omitzero"`
	// Fenced says that the first release refuses to answer from this log.
	Fenced bool `json:"fenced,omitzero"`
	// Stamp changes whenever flows or entries of the catalog may have lost something.
	Stamp string `json:"stamp"`
}

var stateKey = table.Key{Table: table.Catalog, Partition: pack.LogState.Partition, Sort: "state"}

func loadState(ctx context.Context, db table.DB) (state logState, err error) {
	err = changeState(ctx, db, func(s *logState) { state = *s })
	return state, err
}

func changeState(ctx context.Context, db table.DB, change func(*logState)) error {
	return table.Merge(ctx, db, table.Changes{stateKey: stateChange(ctx, db, change)})
}

// stateChange returns a change to the state, which makes one if there is none. Its partition sorts
// before that of the datasets, so a first write that merges both still finds the log empty.
func stateChange(ctx context.Context, db table.DB, change func(*logState)) table.Change {
	return func(item *table.Item) (changed bool, err error) {
		var state logState
		if item.Data == nil {
			state, err = firstState(ctx, db)
		} else {
			state, err = pack.Unmarshal[logState](pack.LogState, item.Data)
		}
		before := state
		change(&state)
		if err != nil || state == before && item.Data != nil {
			return false, err
		}
		item.Data, err = pack.LogState.Marshal(state)
		return true, err
	}
}

func firstState(ctx context.Context, db table.DB) (logState, error) {
	old, err := anyItem(ctx, db, table.Range{Table: table.Catalog, Partition: pack.Dataset.Partition})
	return logState{Indexed: !old, Stamp: rand.Text()}, err
}

// anyItem reports whether any of some ranges holds an item.
func anyItem(ctx context.Context, db table.DB, ranges ...table.Range) (found bool, err error) {
	for i := range ranges {
		ranges[i].Limit, ranges[i].Consistent = 1, true
	}
	err = table.Each(ctx, db, ranges, func(table.Item) (bool, error) {
		found = true
		return false, nil
	})
	return found, err
}

// restamp makes every writer forget what it has merged.
func restamp(ctx context.Context, db table.DB) error {
	return changeState(ctx, db, func(s *logState) { s.Stamp = rand.Text() })
}

// lockOutFormat1 keeps the first release from answering without the inbox. Its every question reads the aliases,
// and one of a later version makes it ask for an upgrade.
func lockOutFormat1(ctx context.Context, db table.DB) error {
	key := table.Key{Table: table.Catalog, Partition: pack.Alias.Partition, Sort: table.Stop}
	if err := db.Put(ctx, []table.Item{{Key: key, Data: pack.Alias.At(2).Begin(0)}}); err != nil {
		return err
	}
	if err := alias.Restamp(ctx, db); err != nil {
		return err
	}
	return changeState(ctx, db, func(s *logState) { s.Fenced = true })
}
