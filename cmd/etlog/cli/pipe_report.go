package cli

import (
	"fmt"
	"strings"

	etlog "etlog/clients/go"
	"etlog/clients/render"
	"etlog/shared/lineage/secret"
)

// A pipeReport also tells of the spool. It writes to standard error alone, which it shares with other stages.
type pipeReport struct {
	*report
	spool string

	fault                       error // why the log is away, while it is
	recovered, recoveredRejects int
}

func (r *pipeReport) say(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notef("etlog: %s", secret.Scrub(fmt.Sprintf(format, args...)))
}

func (r *pipeReport) add(d etlog.Delivery) {
	if d.Recovered && d.Err != nil {
		r.say("a file of the spool cannot be sent, and stays until you delete it: %v", d.Err)
		return
	}
	if d.Recovered {
		r.fault, r.recovered, r.recoveredRejects = nil, r.recovered+d.Accepted, r.recoveredRejects+len(d.Rejected)
		return
	}
	if r.report.add(d); d.Err == nil || r.fault != nil {
		return
	}
	r.fault = d.Err
	if d.Spooled {
		r.say("cannot log for now: %v%s", d.Err, strings.ReplaceAll(hint(d.Err), "\n", ". "))
		r.say("the data flows on, and its lineage waits in the spool %s until the next run", r.spool)
	} else {
		r.say("the data flows on, but its lineage is being lost: %v", d.Err)
	}
}

func (r *pipeReport) finish() {
	summary := strings.ToLower(r.verb) + " " + render.Plural(r.accepted+r.recovered, "transaction")
	if r.recovered > 0 {
		summary += ", with " + render.Plural(r.recovered, "transaction") + " from the spool"
	}
	if rejected := max(r.rejected, r.recoveredRejects); rejected > 0 {
		summary += "; " + render.Plural(rejected, "value") + " passed without lineage: see `etlog rejects`"
	}
	r.say("%s", summary)
}
