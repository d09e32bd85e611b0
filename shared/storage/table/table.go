// Package table is the ordered key-value interface that all of etlog's storage sits on.
// It offers what DynamoDB offers and no more, so every driver behaves alike.
package table

import (
	"context"
	"errors"
	"time"
)

// Errors that callers act on. Drivers wrap them.
var (
	// ErrBusy means that the store is overloaded and the call may be repeated later.
	ErrBusy = errors.New("the database is busy")
	// ErrNoTables means that the tables have not been created.
	ErrNoTables = errors.New("the tables do not exist")
	// ErrReadOnly means that the process may read the store, but not write to it.
	ErrReadOnly = errors.New("the database or its folder is read-only")
	// ErrLimit means that a key or an item breaks a limit. Nothing of that call was written.
	ErrLimit = errors.New("over a storage limit")
)

// Key names an item. Both parts are non-empty UTF-8 and order bytewise.
type Key struct {
	Table     Name
	Partition string
	Sort      string
}

// Item is what a table stores.
type Item struct {
	Key
	// Time, if set, lists the item in its partition's time index. Several items may share one.
	Time string
	// Version counts the swaps of an item. It is 0 for items written by Put.
	Version int64
	Data    []byte
}

// Range selects items of one partition, in key order.
type Range struct {
	Table     Name
	Partition string
	// From and To are inclusive bounds, with From <= To. An empty one is open.
	From, To string
	// ByTime bounds and orders by Item.Time instead of the sort key. Such reads may lag.
	ByTime     bool
	Descending bool
	// Limit caps the items of one page; 0 leaves only MaxPage.
	Limit int
	// Consistent asks for every finished write to be seen. It cannot be combined with ByTime.
	Consistent bool
	// After resumes behind this item, which need not exist any more. Only its keys and Time count.
	After *Item
}

// Page is one reply to a Range. It may be short or even empty: only a nil Rest ends the range.
type Page struct {
	Items []Item
	Rest  *Range
}

// Reader reads. Each call is one round trip: a driver fetches its parts side by side.
// A Reader is safe for concurrent use.
type Reader interface {
	// Get returns the items that exist, in any order. Keys may repeat.
	Get(ctx context.Context, keys []Key, consistent bool) ([]Item, error)
	// Query returns the first page of each range, in the order of the ranges.
	Query(ctx context.Context, ranges ...Range) ([]Page, error)
}

// DB is a set of tables. A write that returns nil is durable; one that fails may have been applied in part.
type DB interface {
	Reader
	// Put writes items unconditionally. Of several with one key, the last wins.
	Put(ctx context.Context, items []Item) error
	// Delete removes the items that exist.
	Delete(ctx context.Context, keys []Key) error
	// Swap stores each item as Version+1 if the stored one still has Version, where no item at all
	// counts as 0. It returns the keys of the others. The keys must differ.
	Swap(ctx context.Context, items []Item) (lost []Key, err error)
	// Together runs some calls, which must take the context that it gives them, and may make their writes durable
	// all at once when it returns. It may keep other writers waiting meanwhile, so it is for brief work.
	// The calls see those writes. If it fails, any of them may be lost, though its own call succeeded.
	Together(ctx context.Context, calls func(context.Context) error) error
	// Atomic reports whether Together is one transaction, which no other writer interrupts and a failure takes back whole.
	Atomic() bool
	// SetDeferring says whether the tables hold writes that a reader must finish first.
	// A release that would not do so refuses to open them meanwhile. Only an Atomic DB has such writes.
	SetDeferring(ctx context.Context, deferring bool) error
	// View runs the reads of one question. They must not outlast it.
	View(ctx context.Context, read func(Reader) error) error
	// Grace is how long a View may still need an item after its replacement was written.
	// It is 0 where a View reads one snapshot.
	Grace() time.Duration
	// Sweep visits the items whose partition starts with a prefix, one at a time and in any order.
	// It sees every write that finished before it began, and visit may write. It costs a read of the whole table.
	Sweep(ctx context.Context, name Name, prefix string, visit func(Item) error) error
	// Browse returns one page of a Sweep, which may be empty, and where to go on at any later time.
	// The zero Key starts at the beginning, and as next it marks the end.
	Browse(ctx context.Context, name Name, prefix string, after Key) (items []Item, next Key, err error)
	// Scrub removes what the storage still holds of deleted and replaced items, as far as it allows that.
	Scrub(ctx context.Context) error
	// Init creates the tables that are missing.
	Init(ctx context.Context) error
	Close() error
}
