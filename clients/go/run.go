package etlog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

// Job says what a run moves. Only Target is required.
type Job struct {
	// Source and Target are each a dataset's name, a path, or a Store's String.
	Source, Target string
	// Sources follow Source, for a job that has several.
	Sources []string
	Columns Columns
	// Action is free text, such as "upsert".
	Action string
	// Replace says that the run's rows are all that the target holds, once the run has completed.
	Replace bool

	// Script is the running program unless it has a URI. $ETLOG_SCRIPT_VERSION replaces a version that is found or missing.
	Script Script
	// ID names the run, in lower case. It is a new UUID by default.
	ID string
	// To is the log: that of FromEnv by default.
	To Destination
	// Spool is DefaultSpool by default.
	Spool string
	// Logger is told of rejects, outages and losses. It is slog.Default by default.
	Logger *slog.Logger
	// HandlesSignals says that the program listens for SIGTERM and then ends its runs, so that they need not.
	// It can be left out if the signal ends the run's context.
	HandlesSignals bool
}

// Run logs what one run of a job writes. Its methods never fail and hardly wait, and are safe for concurrent use.
type Run struct {
	// ID is the run's name in `etlog runs`.
	ID string

	batcher     *Batcher
	reporter    *reporter
	stopSending func()
	jobContext  context.Context
	script      Script
	parent      jsonObject
	replaces    bool
	terminated  atomic.Bool // by SIGTERM

	mu           sync.Mutex
	form         form
	encoder      encoder
	row          row
	rows         int
	started, now int64 // in microseconds
	ended        bool
}

// lastTry is how long a context that has ended leaves for sending. What is unsent by then is spooled.
const lastTry = 3 * time.Second

// Outlast returns a context that ends a few seconds after its parent, so that a job that is stopped can still say so.
func Outlast(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(lastTry, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// Start begins a run, which must be ended:
//
//	run := etlog.Start(ctx, etlog.Job{Source: "users.csv", Target: "postgres://db/app.public.users"})
//	defer run.End(&err)
//	run.Row(etlog.Line(5), etlog.Key{"id": 38})
func Start(ctx context.Context, job Job) *Run {
	r := &Run{ID: strings.ToLower(cmp.Or(job.ID, uuid.NewString())), script: job.Script, jobContext: ctx, parent: parentFacet(), replaces: job.Replace}
	r.script.Version = cmp.Or(r.script.Version, os.Getenv("ETLOG_SCRIPT_VERSION"))
	if r.script.URI == "" {
		_, file, _, _ := runtime.Caller(1)
		found := thisProgram(file)
		r.script.URI, r.script.Version = found.URI, cmp.Or(r.script.Version, found.Version)
		if r.script.Code == "" {
			r.script.Language = cmp.Or(r.script.Language, found.Language)
		}
	}
	r.form = formOf(job, r.script, r.ID)
	if job.To.Send == nil {
		job.To = FromEnv().Destination()
	}
	root := cmp.Or(job.Spool, DefaultSpool())
	r.reporter = &reporter{logger: cmp.Or(job.Logger, slog.Default()).With("run", r.ID), origin: "run " + r.ID, spool: spoolFor(root, job.To.Log)}
	ctx, r.stopSending = Outlast(ctx)
	r.batcher = NewBatcher(ctx, job.To, BatchOptions{Spool: root, Linger: time.Second, Report: r.reporter.add})
	r.started = r.tick()
	r.announce("START", nil)
	if !job.HandlesSignals {
		sigterm.add(r)
	}
	return r
}

// tick never goes back, so that rows keep their order and lie within their run.
func (r *Run) tick() int64 {
	r.now = max(r.now, time.Now().UnixMicro())
	return r.now
}

// Row logs that a record of the source became one of the target.
func (r *Run) Row(from, to Record) { r.log(from, to, &Write{}) }

// Delete logs that a record of the target was deleted, because of one of the source.
func (r *Run) Delete(from, to Record) { r.log(from, to, &Write{Action: deleted}) }

// Whole logs that all of the sources went into all of the target, as in INSERT ... SELECT.
func (r *Run) Whole() { r.Log(Write{}) }

// Log logs any write. It keeps no hold on it.
func (r *Run) Log(w Write) { r.log(w.From, w.To, &w) }

// log takes the records apart from the rest, so that a Key can stay on its caller's stack.
func (r *Run) log(from, to Record, w *Write) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.form.revise()
	r.rows++
	r.tick()
	if many, ok := from.(Many); ok {
		for _, part := range r.form.divide(many, w) {
			r.write(part, to, w)
		}
	} else if !r.writeRow(from, to, w) {
		r.write(from, to, w)
	}
	if r.ended { // nothing else would send it
		_ = r.batcher.Flush()
	}
}

// write logs one transaction. The parts of a write share a time and an ordinal, so that none replaces another.
func (r *Run) write(from, to Record, w *Write) {
	e := r.begin(r.rows)
	if to == nil {
		e.raw(`,"started":`)
		e.int(r.started)
	}
	r.form.finish(e, from, to, w)
	r.send(r.rows)
}

// begin starts a transaction in the run's encoder.
func (r *Run) begin(ordinal int) *encoder {
	e := &r.encoder
	e.text, e.err = append(e.text[:0], r.form.head...), nil
	e.raw(`,"timestamp":`)
	e.int(r.now)
	e.raw(`,"ordinal":`)
	e.int(int64(ordinal))
	return e
}

// send hands on the transaction in the run's encoder. With a spool, that never fails.
func (r *Run) send(ordinal int) {
	origin := Origin{File: r.reporter.origin, Line: ordinal}
	if r.encoder.err != nil {
		_ = r.batcher.Reject(r.encoder.err.Error(), origin)
	} else {
		_ = r.batcher.Add(r.encoder.text, origin)
	}
}

// Flush returns once all writes so far are logged or spooled. Its error means that some are neither.
func (r *Run) Flush() error { return r.batcher.Flush() }

// End records how the run ended, and sends what is left. Defer it with the address of the job's error, or nil.
// An error or a panic makes the run failed, and a canceled context aborted. Both pass on as they are.
func (r *Run) End(err *error) {
	defer sigterm.remove(r)
	panicked := recover()
	switch {
	case panicked != nil:
		defer panic(panicked)
		r.end("FAIL", &failure{panicked, debug.Stack()})
	case err == nil || *err == nil:
		r.end("COMPLETE", nil)
	case errors.Is(*err, context.Canceled), r.terminated.Load():
		r.end("ABORT", nil)
	default:
		r.end("FAIL", &failure{value: *err})
	}
}

func (r *Run) end(event string, cause *failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	r.ended = true
	switch {
	case event != "COMPLETE":
	case r.replaces:
		r.logSnapshot()
	case r.rows == 0 && len(r.form.columns) > 0:
		r.reporter.logger.Warn("etlog: the run has Columns but no writes, so it logs no lineage: call Row or Whole")
	}
	r.announce(event, cause)
	_ = r.batcher.Close() // the reporter has heard of any loss
	r.stopSending()
	r.reporter.finish()
}

// logSnapshot says that all other rows are gone, which is true only if the log has every row of a whole run.
func (r *Run) logSnapshot() {
	if r.terminated.Load() || r.batcher.Flush() != nil || r.reporter.summary(r.rows).Rejected > 0 {
		r.reporter.logger.Warn("etlog: the run may have rows that were not logged, so it does not replace earlier ones")
		return
	}
	r.tick()
	e := r.begin(r.rows + 1)
	e.raw(`,"started":`)
	e.int(r.started)
	e.raw(`,"action":"snapshot","source":[],"target":`)
	e.open(&r.form.target, nil)
	e.raw("}}")
	r.send(0)
}

// Summary tells what became of the writes so far.
func (r *Run) Summary() Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reporter.summary(r.rows)
}
