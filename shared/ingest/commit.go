package ingest

import (
	"context"
	"sync"
	"time"

	"etlog/shared/access"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/storage/table"
)

const (
	// A load past maxSharedWeight gains nothing from company, and would keep it waiting.
	maxSharedWeight = 512 << 10
	// turnWait is how long a group waits for the one before it, which may be stuck on a fault of its own.
	turnWait = 250 * time.Millisecond
	// sharedTime leaves the members of a group that is stuck most of their time to try alone.
	sharedTime = 5 * time.Second
	// gatherTime is the most that a group waits for senders who are expected back.
	gatherTime = 2 * time.Millisecond
)

// A Committer stores the small batches of concurrent requests together, since those cost little but
// their round trips and syncs. If a group fails, each of its members is stored alone, so that no request
// fails for another's sake. It is safe for concurrent use.
type Committer struct {
	db table.DB
	// turn holds a value while a group is being stored.
	turn chan struct{}
	// deferrer belongs to the group whose turn it is.
	deferrer *deferrer

	mu sync.Mutex
	// open is the group that takes new members.
	open *group
	// senders is how many requests were under way when the last group was stored. One that
	// was answered then will probably send again at once.
	senders int
}

// A group is loads that share a commit. Its first member stores it.
type group struct {
	load    Load
	members int
	// packed holds the loads that may be deferred, and packedMembers counts those.
	packed        packedLoad
	packedMembers int
	// joined is signaled for each new member.
	joined chan struct{}
	// done is closed once err is set.
	done chan struct{}
	err  error
}

// NewCommitter returns a committer that writes to a log.
func NewCommitter(db table.DB) *Committer {
	return &Committer{db: db, turn: make(chan struct{}, 1), deferrer: newDeferrer(db)}
}

// Store is Batch.Store.
func (c *Committer) Store(ctx context.Context, b *Batch) error {
	weight := b.load.Weight()
	if b.spillErr != nil || weight > maxSharedWeight {
		return b.Store(ctx, c.db)
	}
	load := b.Take() // the group may outlast this request and its batch
	var packed *packedLoad
	if c.mayDefer(ctx) {
		packed = load.packed(weight)
	}
	ctx, err := load.confine(ctx, c.db)
	if err != nil {
		return err
	}
	g, first := c.join(load, packed)
	if first {
		c.commit(ctx, g)
	}
	select {
	case <-g.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if g.err != nil && g.members > 1 {
		return load.Store(ctx, c.db)
	}
	return g.err
}

// mayDefer holds while several senders are at work. The events of a limited key cannot wait, since its next are held against them.
func (c *Committer) mayDefer(ctx context.Context) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.senders > 1 && c.db.Atomic() && access.From(ctx) == nil
}

func (c *Committer) join(load Load, packed *packedLoad) (g *group, first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		c.open = &group{joined: make(chan struct{}, 1), done: make(chan struct{})}
	}
	g = c.open
	g.load.Append(load)
	g.members++
	if packed != nil {
		g.packed.append(packed)
		g.packedMembers++
	}
	select {
	case g.joined <- struct{}{}:
	default:
	}
	return g, g.members == 1
}

func (c *Committer) commit(ctx context.Context, g *group) {
	defer close(g.done)
	hasTurn := false
	select {
	case c.turn <- struct{}{}:
		hasTurn = true
		defer func() { <-c.turn }()
	case <-time.After(turnWait):
	}
	c.gather(g)
	if g.members > 1 { // the group must go on if its first member's caller leaves
		var cancel func()
		ctx, cancel = context.WithTimeout(context.Background(), sharedTime)
		defer cancel()
	}
	g.err = telemetry.Catch(func() error {
		if hasTurn && g.packedMembers == g.members {
			taken, err := c.deferrer.add(ctx, &g.packed)
			if taken || err != nil {
				return err
			}
		}
		return c.store(ctx, &g.load)
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	c.senders = g.members
	if c.open != nil {
		c.senders += c.open.members
	}
}

// store gives events one commit for their many small writes. Transactions take few,
// and the journal counts on each of those being durable when it returns.
func (c *Committer) store(ctx context.Context, load *Load) error {
	if len(load.txs) > 0 {
		return load.Store(ctx, c.db)
	}
	return c.db.Together(ctx, func(ctx context.Context) error { return load.Store(ctx, c.db) })
}

// gather waits briefly for the expected senders, and closes the group. A lone sender never waits.
func (c *Committer) gather(g *group) {
	timeout := time.After(gatherTime)
	for late := false; !c.closeGroup(g, late); {
		select {
		case <-g.joined:
		case <-timeout:
			late = true
		}
	}
}

func (c *Committer) closeGroup(g *group, late bool) (closed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.members < c.senders && !late {
		return false
	}
	c.open = nil
	return true
}
