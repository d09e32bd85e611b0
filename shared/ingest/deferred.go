package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"etlog/shared/access"
	"etlog/shared/formats/openlineage"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// StoreDeferred stores the events that any process has deferred so far. Whoever reads the log calls it first,
// and so sees every event that was acknowledged. One that can never be stored becomes a reject.
// Those that meet a damaged item stay, and fail the call.
func StoreDeferred(ctx context.Context, db table.DB) error {
	err := backlog{db: db}.storeAll(ctx)
	if errors.Is(err, pack.ErrDamaged) {
		return fmt.Errorf("%w; run `etlog reindex`", err)
	}
	return err
}

// StoreOrRejectDeferred is StoreDeferred for a log in which all has been mended that can be. It leaves no event.
func StoreOrRejectDeferred(ctx context.Context, db table.DB) error {
	return backlog{db: db, damageLasts: true}.storeAll(ctx)
}

var allDeferred = table.Range{Table: table.Catalog, Partition: pack.DeferredEvent.Partition}

// A backlog is the deferred events of a log.
type backlog struct {
	db table.DB
	// known holds some that need no decoding.
	known       map[table.Key]openlineage.Event
	damageLasts bool
}

func (b backlog) storeAll(ctx context.Context) error {
	if !b.db.Atomic() {
		return nil
	}
	ctx = access.Whole(ctx)
	var keys []table.Key
	for item, err := range table.Scan(ctx, b.db, allDeferred) {
		if err != nil {
			return err
		}
		keys = append(keys, item.Key)
	}
	if keys == nil {
		return nil
	}
	err := b.store(ctx, keys)
	if errors.Is(err, table.ErrReadOnly) {
		err = b.await(ctx, keys)
	}
	if err != nil {
		return fmt.Errorf("events that a server has accepted must be stored first: %w", err)
	}
	return nil
}

// store halves some events until it has found those that can never be stored.
func (b backlog) store(ctx context.Context, keys []table.Key) error {
	fault := b.replace(ctx, keys, b.eventsOf)
	switch {
	case !b.lasts(fault):
		return fault
	case len(keys) == 1:
		return b.replace(ctx, keys, func(items []table.Item) (*Load, error) { return rejectOf(items[0], fault), nil })
	}
	half := len(keys) / 2
	if err := b.store(ctx, keys[:half]); err != nil {
		return err
	}
	return b.store(ctx, keys[half:])
}

// lasts tells a fault that would come again with every attempt.
func (b backlog) lasts(err error) bool {
	return errors.Is(err, table.ErrLimit) || errors.Is(err, telemetry.ErrPanic) || b.damageLasts && errors.Is(err, pack.ErrDamaged)
}

// replace stores a load in place of the items that are still there, in one commit. No other process
// can then store an event a second time, after an erasure has removed what it said.
func (b backlog) replace(ctx context.Context, keys []table.Key, loadOf func([]table.Item) (*Load, error)) error {
	return b.db.Together(ctx, func(ctx context.Context) error {
		items, err := b.db.Get(ctx, keys, true)
		if err != nil || len(items) == 0 {
			return err
		}
		load, err := loadOf(items)
		if err != nil {
			return err
		}
		if err := telemetry.Catch(func() error { return load.Store(ctx, b.db) }); err != nil {
			return err
		}
		if err := b.db.Delete(ctx, keys); err != nil {
			return err
		}
		first := allDeferred
		first.Limit = 1
		left, err := b.db.Query(ctx, first)
		if err != nil {
			return err
		}
		return b.db.SetDeferring(ctx, len(left[0].Items) > 0)
	})
}

func (b backlog) eventsOf(items []table.Item) (load *Load, err error) {
	load = &Load{events: make([]openlineage.Event, len(items))}
	for i, item := range items {
		event, ok := b.known[item.Key]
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

func rejectOf(item table.Item, fault error) *Load {
	text, _ := pack.UnmarshalText(pack.DeferredEvent, item.Data, new(struct{})) // damage leaves none
	var b Batch
	b.Reject(text, "event", "was accepted, but cannot be stored: "+telemetry.Describe(fault))
	return &b.load
}

// await is for a reader who may not write, and so depends on the server that deferred the events.
func (b backlog) await(ctx context.Context, keys []table.Key) error {
	const patience = 5 * time.Second // a server's upkeep runs more often
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(patience / 100) {
		left, err := b.db.Get(ctx, keys, true)
		if err != nil || len(left) == 0 {
			return err
		}
	}
	return fmt.Errorf("%w: ask once with the right to write, or ask a copy", table.ErrReadOnly)
}
