package api

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	smallBody = 64 << 10
	longBody  = 3 << 20

	// Bodies past smallBody are buffered in chunks of a shared allowance.
	chunkSize = 256 << 10
	allowance = 40 << 20

	permitWait = 2 * time.Second
)

// To be stored, a body needs a permit of each class whose size it passes.
var sizeClasses = [...]struct{ size, permits int }{{0, 256}, {smallBody, 8}, {longBody, 1}}

var errTooManyBodies = problem(http.StatusTooManyRequests, "too many bodies are being stored at once: try again")

// A semaphore holds a value for each permit that is taken.
type semaphore chan struct{}

// A bodyLimiter bounds the memory of all bodies under way. While a body arrives it holds only
// what it has sent, so that a stalled upload keeps no other waiting.
type bodyLimiter struct {
	chunks semaphore
	// overflow lets one body finish when the chunks run out. Otherwise all might wait for each other.
	overflow semaphore
	storing  [len(sizeClasses)]semaphore
}

func newBodyLimiter() *bodyLimiter {
	l := &bodyLimiter{chunks: make(semaphore, allowance/chunkSize), overflow: make(semaphore, 1)}
	for i, class := range sizeClasses {
		l.storing[i] = make(semaphore, class.permits)
	}
	return l
}

// A reservation is the permits of one request, which it keeps until it is answered.
type reservation struct {
	limiter     *bodyLimiter
	canceled    <-chan struct{}
	held        []semaphore
	chunks      int
	overflowing bool
}

type reservationKey struct{}

func (l *bodyLimiter) admit(ctx huma.Context, next func(huma.Context)) {
	r := &reservation{limiter: l, canceled: ctx.Context().Done()}
	defer func() {
		for _, permit := range r.held {
			<-permit
		}
	}()
	next(huma.WithValue(ctx, reservationKey{}, r))
}

func reservationOf(ctx context.Context) *reservation {
	return ctx.Value(reservationKey{}).(*reservation)
}

// acquire takes a permit of wanted, or else of fallback, which may be nil. It returns the one that gave it.
func (r *reservation) acquire(wanted, fallback semaphore) (semaphore, error) {
	taken := wanted
	select {
	case wanted <- struct{}{}:
	default:
		select {
		case wanted <- struct{}{}:
		case fallback <- struct{}{}:
			taken = fallback
		case <-time.After(permitWait):
			return nil, errTooManyBodies
		case <-r.canceled:
			return nil, errTooManyBodies
		}
	}
	r.held = append(r.held, taken)
	return taken, nil
}

// toBuffer reserves the memory of a body that has grown to a size.
func (r *reservation) toBuffer(size int) error {
	for !r.overflowing && size > smallBody+r.chunks*chunkSize {
		taken, err := r.acquire(r.limiter.chunks, r.limiter.overflow)
		if err != nil {
			return err
		}
		r.chunks++
		r.overflowing = taken == r.limiter.overflow
	}
	return nil
}

// toStore waits for the turn of a body that has arrived.
func (r *reservation) toStore(size int) error {
	for i, class := range sizeClasses {
		if size <= class.size {
			break
		}
		if _, err := r.acquire(r.limiter.storing[i], nil); err != nil {
			return err
		}
	}
	return nil
}

// A limitedBuffer grows only as far as its reservation can. Only decompressing tells a body's size.
type limitedBuffer struct {
	reservation *reservation
	buf         *bytes.Buffer
}

func (b limitedBuffer) Write(p []byte) (int, error) {
	if err := b.reservation.toBuffer(b.buf.Len() + len(p)); err != nil {
		return 0, err
	}
	return b.buf.Write(p)
}
