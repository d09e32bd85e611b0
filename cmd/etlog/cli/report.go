package cli

import (
	"fmt"
	"strconv"
	"sync"

	etlog "etlog/clients/go"
	"etlog/clients/render"
	"etlog/shared/lineage/secret"
)

// A report tells what became of the input.
type report struct {
	*app
	verb, noun     string
	queued, dryRun bool
	// before is called before a line is printed.
	before func()

	// mu is held by add and warn, which the batcher and the reader call side by side.
	mu                 sync.Mutex
	accepted, rejected int
	restored           int // the lines of an export that are no transactions
	events             int // those among the accepted that only describe datasets and runs
	listed             []rejection
	warned             map[string]bool

	// The values of the current file so far.
	file   string
	values int
}

type rejection struct {
	File string `json:"file"`
	etlog.Rejection
}

// A report names this many rejects and warnings. `etlog rejects` has all the rejects.
const (
	rejectsPrinted  = 20
	rejectsListed   = 100_000
	warningsPrinted = 100
)

func (a *app) newReport(queueURL string) *report {
	r := &report{app: a, verb: "Logged", noun: "transaction", before: func() {}, warned: map[string]bool{}}
	if queueURL != "" {
		r.verb, r.queued = "Queued", true
	}
	return r
}

func (r *report) add(d etlog.Delivery) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d.File != r.file {
		r.file, r.values = d.File, 0
	}
	for _, reject := range d.Rejected {
		reject.Index += r.values
		r.rejected++
		if r.rejected <= rejectsPrinted {
			r.printAt(d.File, reject.Line, reject.Message)
		}
		if r.json && r.rejected <= rejectsListed {
			r.listed = append(r.listed, rejection{d.File, reject})
		}
	}
	r.accepted += d.Accepted
	r.values += d.Accepted + len(d.Rejected)
}

func (r *report) countEvent() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events++
}

// warn prints a message where it first applies.
func (r *report) warn(in input, line int, message string) {
	r.warnOnce(message, in.String(), line, message)
}

// warnOfLine prints a message at each place where it applies.
func (r *report) warnOfLine(file string, line int, message string) {
	r.warnOnce(fmt.Sprint(file, ":", line, message), file, line, message)
}

func (r *report) warnOnce(key, file string, line int, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.warned[key] || len(r.warned) > warningsPrinted {
		return
	}
	r.warned[key] = true
	if len(r.warned) > warningsPrinted {
		message = "there are more warnings from here on"
	}
	r.printAt(file, line, "warning: "+message)
}

// printAt leaves out the line if it is 0.
func (r *report) printAt(file string, line int, message string) {
	r.before()
	if line > 0 {
		file += ":" + strconv.Itoa(line)
	}
	r.notef("%s: %s", file, secret.Scrub(message))
}

// finish prints the summary, and fails if anything was rejected.
func (r *report) finish() (err error) {
	r.accepted = max(0, r.accepted-r.events)
	switch {
	case r.json:
		err = r.printJSON(struct {
			Accepted  int         `json:"accepted"`
			Rejected  []rejection `json:"rejected"`
			Truncated bool        `json:"truncated,omitempty"`
			Restored  int         `json:"restored,omitempty"`
		}{r.accepted, append([]rejection{}, r.listed...), r.rejected > rejectsListed, r.restored})
	case r.restored > 0:
		_, err = fmt.Fprintf(r.stdout, "%s %s, and restored %s.\n", r.verb, render.Plural(r.accepted, r.noun), render.Plural(r.restored, "other line"))
	default:
		_, err = fmt.Fprintf(r.stdout, "%s %s.\n", r.verb, render.Plural(r.accepted, r.noun))
	}
	if err != nil {
		return err
	}
	return r.verdict()
}

// verdict fails if anything was rejected.
func (r *report) verdict() error {
	values := render.Plural(r.rejected, "value")
	switch {
	case r.rejected == 0:
		return nil
	case r.dryRun:
		r.notef("%s would be rejected.", values)
	default:
		r.notef("Rejected %s: `etlog rejects` lists them all. Mend them and ingest again; nothing is logged twice.", values)
	}
	return errReported
}
