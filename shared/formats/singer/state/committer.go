package state

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// A signal reaches the whole pipeline, and the target then still prints what it has flushed.
	waitAfterSignal = 3 * time.Second
	waitToRetry     = 10 * time.Second
)

// Committer stores the states that one run prints. It never makes the target wait: what arrives
// while one update is being stored goes into the next.
type Committer struct {
	// Begin is called once, while the first state is awaited.
	Begin func(context.Context) error
	// Store stores an update. One that fails is tried again, with whatever has come since.
	Store func(context.Context, Update) error
	// Delayed is told of the first failure.
	Delayed func(error)

	arrived chan struct{}
	mu      sync.Mutex // guards the rest, which read writes
	run     Run
	states  int
	skipped *Skipped
}

// Outcome says what the input held.
type Outcome struct {
	States int
	// Skipped is the most telling of the lines that gave no state.
	Skipped *Skipped
	// Unstored is the last state, if it could not be stored.
	Unstored State
}

// StartFrom gives the state that the tap started from.
func (c *Committer) StartFrom(given State) { c.run.StartFrom(given) }

// Follow stores states until the input ends, or until shortly after the context does.
// Opening the input may wait for its first bytes.
func (c *Committer) Follow(ctx context.Context, open func() (io.Reader, error)) (Outcome, error) {
	c.arrived = make(chan struct{}, 1)
	ended := make(chan error, 2)
	go func() { ended <- c.read(open) }()
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(waitAfterSignal, func() { ended <- errors.New("interrupted: the state that had arrived is stored") })
	})
	defer stop()
	ctx = context.WithoutCancel(ctx)

	var warning sync.Once
	failure := c.Begin(ctx)
	for {
		var retry <-chan time.Time
		if failure != nil {
			retry = time.After(waitToRetry)
			warning.Do(func() { c.Delayed(failure) })
		}
		select {
		case err := <-ended:
			return c.finish(ctx, err)
		case <-c.arrived:
		case <-retry:
		}
		failure = c.flush(ctx)
	}
}

func (c *Committer) read(open func() (io.Reader, error)) error {
	input, err := open()
	if err != nil {
		return err
	}
	for s, err := range Read(input) {
		skipped, ok := errors.AsType[*Skipped](err)
		if err != nil && !ok {
			return err
		}
		c.mu.Lock()
		if err == nil {
			c.run.Add(s)
			c.states++
		} else if c.skipped == nil || skipped.Cause != nil {
			c.skipped = skipped
		}
		c.mu.Unlock()
		select {
		case c.arrived <- struct{}{}:
		default:
		}
	}
	return nil
}

func (c *Committer) flush(ctx context.Context) error {
	c.mu.Lock()
	update := c.run.Take()
	c.mu.Unlock()
	if len(update.Changes) == 0 {
		return nil
	}
	err := c.Store(ctx, update)
	if err != nil {
		c.mu.Lock()
		c.run.PutBack(update)
		c.mu.Unlock()
	}
	return err
}

// finish stores what is left once the input has ended, with ended as its error.
func (c *Committer) finish(ctx context.Context, ended error) (Outcome, error) {
	err := c.flush(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		return Outcome{c.states, c.skipped, c.run.Last()}, err
	}
	return Outcome{States: c.states, Skipped: c.skipped}, ended
}
