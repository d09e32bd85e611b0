package etlog

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// BatchOptions configure a Batcher.
type BatchOptions struct {
	// Spool is a folder for the batches that the log does not take at once. With it, adding never
	// fails and hardly waits. Without it, adding waits for the log and fails after the first fault.
	Spool string
	// Linger is the longest that a transaction waits for its batch to fill. Zero means until Flush.
	Linger time.Duration
	// Report is told of each batch, one at a time and, but for spooled ones, in the order of adding.
	// It must not call the Batcher.
	Report func(Delivery)
}

// Batcher sends transactions in the background. It holds a few batches at most, and is safe for concurrent use.
type Batcher struct {
	ctx     context.Context
	to      Destination
	linger  time.Duration
	outbox  *outbox // nil without a spool
	slots   chan struct{}
	buffers sync.Pool

	adding     sync.Mutex
	filling    *batch
	groups     []*rowGroup
	groupBytes int
	timer      *time.Timer   // runs while anything waits to be dispatched
	last       chan struct{} // closed once all that was dispatched is reported
	rejects    int

	reporting sync.Mutex
	report    func(Delivery)
	err       error // the first loss
}

// NewBatcher starts a batcher, which must be closed. It sends what earlier ones left in the spool for the same log.
// Once the context ends, nothing more is sent.
func NewBatcher(ctx context.Context, to Destination, options BatchOptions) *Batcher {
	b := &Batcher{ctx: ctx, to: to, linger: options.Linger, report: options.Report, last: make(chan struct{})}
	// Two more than the processors keep them busy while others wait for the disk or the network.
	b.slots = make(chan struct{}, min(runtime.GOMAXPROCS(0)+2, 8))
	b.buffers.New = func() any { return &batch{body: make([]byte, 0, to.MaxBody)} }
	close(b.last)
	if options.Spool != "" {
		b.slots = make(chan struct{}, 2) // such a batcher runs beside a job, whose memory it spares
		b.outbox = newOutbox(ctx, to, spoolFor(options.Spool, to.Log), b.tell)
	}
	return b
}

// Add logs one transaction, a JSON object, and keeps no hold on it.
func (b *Batcher) Add(transaction []byte, from Origin) error {
	b.adding.Lock()
	defer b.adding.Unlock()
	return b.addSized(transaction, 1, from)
}

func (b *Batcher) addSized(transaction []byte, rows int, from Origin) error {
	if len(transaction) >= b.to.MaxBody {
		return b.reject(tooLarge(transaction), rows, from)
	}
	return b.add(transaction, rows, from)
}

// locatedRejects is how many rejects are kept with their line. Later ones with one reason are kept as one.
const locatedRejects = 1_000

// Reject tells the log of input that gave no transaction. The log keeps the origin and the reason, but not the input.
func (b *Batcher) Reject(reason string, from Origin) error {
	b.adding.Lock()
	defer b.adding.Unlock()
	return b.reject(reason, 1, from)
}

func (b *Batcher) reject(reason string, rows int, from Origin) error {
	kept := from
	b.rejects++
	if b.rejects > locatedRejects {
		kept.Line = 0
	}
	err := b.add(standIn(kept.locate(fmt.Sprintf("%.1000s", reason))), rows, from)
	b.filling.reasons[len(b.filling.lines)-1] = reason
	return err
}

// standIn is a value that the log keeps as a reject with this reason.
func standIn(reason string) []byte {
	text, _ := json.Marshal(map[string]string{"unreadable": reason}, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return text
}

func (b *Batcher) add(value []byte, rows int, from Origin) (err error) {
	if b.filling != nil && !b.filling.takes(value, from, b.to.MaxBody) {
		b.cut()
		err = b.fault()
	}
	if b.filling == nil {
		b.filling = b.buffers.Get().(*batch)
		*b.filling = batch{Origin: from, body: b.filling.body[:0], lines: b.filling.lines[:0], rows: b.filling.rows[:0], reasons: map[int]string{}}
		b.startTimer()
	}
	b.filling.add(value, rows, from.Line)
	return err
}

func (b *Batcher) startTimer() {
	if b.timer != nil || b.linger == 0 {
		return
	}
	b.timer = time.AfterFunc(b.linger, func() {
		b.adding.Lock()
		defer b.adding.Unlock()
		b.cutAll()
	})
}

// cutAll dispatches all that was added. A fault is kept for the next call that returns one.
func (b *Batcher) cutAll() {
	_ = b.closeGroups()
	b.cut()
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
}

// AddBody logs a body as it stands, as one batch, and takes it over. The origin is that of its first line.
func (b *Batcher) AddBody(body []byte, from Origin) error {
	b.adding.Lock()
	defer b.adding.Unlock()
	b.cutAll()
	b.dispatch(&batch{Origin: from, body: body})
	return b.fault()
}

// Flush returns once all that was added is logged or spooled. Its error means that something is neither.
func (b *Batcher) Flush() error {
	b.adding.Lock()
	b.cutAll()
	last := b.last
	b.adding.Unlock()
	<-last
	b.reporting.Lock()
	defer b.reporting.Unlock()
	return b.err
}

// Close flushes, and then sends the spool. A log that was away gets one more try.
func (b *Batcher) Close() error {
	if b.outbox != nil {
		b.outbox.away.Store(nil)
		defer b.outbox.close()
	}
	return b.Flush()
}

// fault returns the error that ends the adding.
func (b *Batcher) fault() error {
	if b.outbox != nil {
		return nil
	}
	b.reporting.Lock()
	defer b.reporting.Unlock()
	return b.err
}

func (b *Batcher) cut() {
	if b.filling != nil {
		b.dispatch(b.filling)
		b.filling = nil
	}
}

// patience is how long adding waits for a slow log, if there is a spool.
const patience = 250 * time.Millisecond

func (b *Batcher) dispatch(batch *batch) {
	batch.Time = cmp.Or(batch.Time, time.Now())
	var tired <-chan time.Time
	if b.outbox != nil {
		tired = time.After(patience)
	}
	select {
	case b.slots <- struct{}{}:
	case <-tired:
		if b.outbox.spool.put(batch) == nil {
			b.finish(batch, batch.unsent(nil, true))
			return
		}
		b.slots <- struct{}{}
	}
	previous, done := b.last, make(chan struct{})
	b.last = done
	go func() {
		delivery := b.send(batch)
		<-previous
		b.finish(batch, delivery)
		close(done)
		<-b.slots
	}()
}

func (b *Batcher) send(batch *batch) Delivery {
	if b.outbox != nil {
		return b.outbox.deliver(batch)
	}
	receipt, err := b.to.Send(b.ctx, batch.body, batch.Time)
	if err != nil {
		return batch.unsent(err, false)
	}
	return batch.sent(receipt)
}

func (b *Batcher) finish(batch *batch, d Delivery) {
	b.tell(d)
	if batch.lines != nil {
		b.buffers.Put(batch)
	}
}

func (b *Batcher) tell(d Delivery) {
	b.reporting.Lock()
	defer b.reporting.Unlock()
	if b.err == nil && d.Err != nil && !d.Spooled {
		b.err = fmt.Errorf("%s%w", d.locate(""), d.Err)
	}
	if b.report != nil {
		b.report(d)
	}
}
