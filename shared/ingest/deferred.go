package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"etlog/shared/access"
	"etlog/shared/formats/openlineage"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// StoreDeferred stores the events that any process has deferred so far. Whoever reads the log calls it first,
// and so sees every event that was acknowledged. One that can never be stored becomes a reject.
func StoreDeferred(ctx context.Context, db table.DB) error {
	if !db.Atomic() {
		return nil
	}
	ctx = access.Whole(ctx)
	var keys []table.Key
	for item, err := range table.Scan(ctx, db, table.Range{Table: table.Catalog, Partition: pack.DeferredEvent.Partition}) {
		if err != nil {
			return err
		}
		keys = append(keys, item.Key)
	}
	if keys == nil {
		return nil
	}
	err := storeOrReject(ctx, db, keys, nil)
	if errors.Is(err, table.ErrReadOnly) {
		return awaitStored(ctx, db, keys)
	}
	return err
}

// eventsByKey holds deferred events that need no decoding.
type eventsByKey map[table.Key]openlineage.Event

// storeOrReject halves the events until it has found those that are at fault.
func storeOrReject(ctx context.Context, db table.DB, keys []table.Key, known eventsByKey) error {
	fault := consume(ctx, db, keys, known.load)
	switch {
	case !isLasting(fault):
		return fault
	case len(keys) == 1:
		return consume(ctx, db, keys, func(items []table.Item) (*Load, error) { return rejectsOfDeferred(items, fault), nil })
	}
	half := len(keys) / 2
	if err := storeOrReject(ctx, db, keys[:half], known); err != nil {
		return err
	}
	return storeOrReject(ctx, db, keys[half:], known)
}

// isLasting tells a fault that would come again with every attempt.
func isLasting(err error) bool {
	return errors.Is(err, pack.ErrDamaged) || errors.Is(err, table.ErrLimit) || errors.Is(err, telemetry.ErrPanic)
}

// consume replaces the items that are still there by a load, in one commit. No other process
// can then store an event a second time, after an erasure has removed what it said.
func consume(ctx context.Context, db table.DB, keys []table.Key, loadOf func([]table.Item) (*Load, error)) error {
	return db.Together(ctx, func(ctx context.Context) error {
		items, err := db.Get(ctx, keys, true)
		if err != nil || len(items) == 0 {
			return err
		}
		load, err := loadOf(items)
		if err != nil {
			return err
		}
		if err := telemetry.Catch(func() error { return load.Store(ctx, db) }); err != nil {
			return err
		}
		return db.Delete(ctx, keys)
	})
}

func (known eventsByKey) load(items []table.Item) (load *Load, err error) {
	load = &Load{events: make([]openlineage.Event, len(items))}
	for i, item := range items {
		event, ok := known[item.Key]
		if !ok {
			event, err = pack.Unmarshal[openlineage.Event](pack.DeferredEvent, item.Data)
		}
		if err != nil {
			return nil, err
		}
		load.events[i] = event
	}
	return load, nil
}

func rejectsOfDeferred(items []table.Item, fault error) *Load {
	load := new(Load)
	for _, item := range items {
		text, _ := pack.UnmarshalText(pack.DeferredEvent, item.Data, new(struct{})) // damage leaves none
		message := "an OpenLineage event was accepted, but cannot be stored: " + telemetry.Describe(fault)
		load.rejects = append(load.rejects, catalog.Reject{Received: time.Now().UTC(), Field: "event", Message: message, Text: string(text)})
	}
	return load
}

// awaitStored is for a reader who may not write, and so depends on the server that deferred the events.
func awaitStored(ctx context.Context, db table.DB, keys []table.Key) error {
	const patience = 5 * time.Second // a server's upkeep runs more often
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(patience / 100) {
		left, err := db.Get(ctx, keys, true)
		if err != nil || len(left) == 0 {
			return err
		}
	}
	return fmt.Errorf("a server left events that are not stored yet, and %w: ask once with the right to write, or ask a copy", table.ErrReadOnly)
}
