package upkeep

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// The holder of the lease swaps this item at every heartbeat. It is never deleted, so no version comes twice.
var leaseKey = table.Key{Table: table.Catalog, Partition: pack.Lease.Partition, Sort: "0"}

const (
	heartbeatInterval = 2 * time.Second
	pollInterval      = 250 * time.Millisecond
	// leaseTerm is how long a waiter must see no heartbeat before it takes over. The holder stops
	// after half of it, which leaves the other half for its writes that are under way.
	leaseTerm = time.Minute
	// A scheduled function ends before it can watch a whole term. It goes by the holder's clock, which may be this far behind.
	maxClockSkew = 4 * time.Minute
)

// ErrLeaseLost means that work was stopped, or may have overlapped another's, because its lease could not be renewed.
var ErrLeaseLost = errors.New("the lease on the log was lost")

var errLeaseHeld = errors.New("the lease is held")

// leaseState is the stored item. Without a holder, the lease is free.
type leaseState struct {
	Holder  string    `json:"holder,omitempty"`
	Renewed time.Time `json:"renewed,omitzero"`
}

type lease struct {
	db      table.DB
	holder  string // this caller
	version int64  // of the item, when this caller last saw it
}

// WithLease runs work once no other caller does. Erasure, expiry, reindexing and compaction need that: each
// stores what it has read earlier, which would bring back what another removes meanwhile.
// Work is canceled before anyone else can take over. Near the context's deadline, waiting ends in journal.ErrOutOfTime.
func WithLease(ctx context.Context, db table.DB, work func(context.Context) error) error {
	return withLease(ctx, db, journal.Timer(ctx), work)
}

// IfLeaseFree is WithLease for work that can be left to a later call. It does nothing if it would have to wait.
func IfLeaseFree(ctx context.Context, db table.DB, work func(context.Context) error) error {
	err := withLease(ctx, db, func() error { return errLeaseHeld }, work)
	if errors.Is(err, errLeaseHeld) {
		return nil
	}
	return err
}

func withLease(ctx context.Context, db table.DB, mayWait func() error, work func(context.Context) error) error {
	l := &lease{db: db, holder: rand.Text()}
	acquired, err := l.acquire(ctx, mayWait)
	if err != nil {
		return err
	}
	held, cancel := context.WithCancelCause(ctx)
	var heartbeats sync.WaitGroup
	heartbeats.Go(func() { l.keep(held, acquired, cancel) })

	err = work(held)
	cancel(nil)
	heartbeats.Wait()
	_, releaseErr := l.store(context.WithoutCancel(ctx), leaseState{})
	if cause := context.Cause(held); errors.Is(cause, ErrLeaseLost) {
		return cause
	}
	return errors.Join(err, releaseErr)
}

// acquire returns a time that is no later than the start of the term.
func (l *lease) acquire(ctx context.Context, mayWait func() error) (time.Time, error) {
	var lastChange time.Time
	for {
		seen := l.version
		state, err := l.read(ctx)
		if err != nil {
			return time.Time{}, err
		}
		now := time.Now()
		if l.version != seen {
			lastChange = now
		}
		if state.Holder == "" || now.Sub(lastChange) >= leaseTerm || now.Sub(state.Renewed) >= leaseTerm+maxClockSkew {
			won, err := l.store(ctx, leaseState{l.holder, now})
			if err != nil || won {
				return now, err
			}
			lastChange = time.Now()
		}
		if err := mayWait(); err != nil {
			return time.Time{}, err
		}
		time.Sleep(pollInterval)
	}
}

// keep renews the lease until the context ends. The timer runs apart from the heartbeats, since one of them may hang.
func (l *lease) keep(ctx context.Context, acquired time.Time, lose context.CancelCauseFunc) {
	timeLeft := func(renewed time.Time) time.Duration { return time.Until(renewed.Add(leaseTerm / 2)) }
	expiry := time.AfterFunc(timeLeft(acquired), func() {
		lose(fmt.Errorf("%w: the database did not renew it for %s", ErrLeaseLost, leaseTerm/2))
	})
	defer expiry.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeatInterval):
		}
		sent := time.Now()
		won, err := l.store(ctx, leaseState{l.holder, sent})
		switch {
		case err != nil: // a later heartbeat may still be in time
		case won:
			expiry.Reset(timeLeft(sent))
		default:
			lose(fmt.Errorf("%w: another erasure, expiry, compaction or reindex took over", ErrLeaseLost))
			return
		}
	}
}

// store replaces the item, and reports false if another caller has changed it. A swap that
// was applied but reported as failed, or that the driver sent twice, is no such change.
func (l *lease) store(ctx context.Context, state leaseState) (bool, error) {
	data, err := pack.Lease.Marshal(state)
	if err != nil {
		return false, err
	}
	lost, err := l.db.Swap(ctx, []table.Item{{Key: leaseKey, Version: l.version, Data: data}})
	if err != nil {
		return false, err
	}
	if len(lost) == 0 {
		l.version++
		return true, nil
	}
	current := *l
	stored, err := current.read(ctx)
	if err != nil || stored.Holder != l.holder {
		return false, err
	}
	l.version = current.version
	if stored.Renewed.Equal(state.Renewed) {
		return true, nil
	}
	return l.store(ctx, state)
}

func (l *lease) read(ctx context.Context) (leaseState, error) {
	found, err := table.Find(ctx, l.db, []table.Key{leaseKey}, true)
	if err != nil {
		return leaseState{}, err
	}
	item := found[leaseKey]
	l.version = item.Version
	if len(item.Data) == 0 {
		return leaseState{}, nil
	}
	return pack.Unmarshal[leaseState](pack.Lease, item.Data)
}
