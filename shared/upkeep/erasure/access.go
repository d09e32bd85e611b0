package erasure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/query"
	"etlog/shared/storage/journal"
)

// An access is a read or a write of a record.
type access struct {
	*lineage.Transaction
	store int // its index
	run   runID
}

// A runID tells runs apart. Transactions that name none go by their script and their time.
type runID struct {
	name, script string
	since        lineage.Time
}

// accesses returns, in order of time, the transactions that name each of some records on one side, in any revision.
func (p *Plan) accesses(ctx context.Context, records []*subject.Subject, side lineage.Side) (map[*subject.Subject][]access, error) {
	wanted := subject.NewSet(nil)
	for _, record := range records {
		wanted.Add(record)
	}
	all := map[*subject.Subject][]access{}
	err := p.search(ctx, records, side, func(_ journal.Pointer, txs []lineage.Transaction) {
		for n := range txs {
			var kept *lineage.Transaction
			for i, to := txs[n].Bounds(side); i < to; i++ {
				_, named := wanted.Strip(&txs[n], i)
				if named != nil && kept == nil {
					kept = new(txs[n])
				}
				for _, record := range named {
					all[record] = append(all[record], access{Transaction: kept, store: i})
				}
			}
		}
	})
	for _, list := range all {
		slices.SortStableFunc(list, func(a, b access) int { return cmp.Compare(a.Time, b.Time) })
	}
	return all, err
}

// firstFrom returns the index of the first access at or after a time.
func firstFrom(list []access, t lineage.Time) int {
	i, _ := slices.BinarySearchFunc(list, t, func(a access, t lineage.Time) int { return cmp.Compare(a.Time, t) })
	return i
}

// assignRuns works out the run of each access. Those of a script that names none are one run until a
// pause of a minute, or longer as long as goesOn says so.
func assignRuns(list []access, goesOn func(pause lineage.Window) bool) {
	latest := map[string]*access{} // by script
	for i := range list {
		a := &list[i]
		if a.Run != "" {
			a.run = runID{name: a.Run}
			continue
		}
		a.run = runID{script: a.Script.URI, since: a.Time}
		before := latest[a.Script.URI]
		if before != nil && (a.Time < before.Time.Add(time.Minute) || goesOn != nil && goesOn(lineage.Window{Since: before.Time, Until: a.Time})) {
			a.run = before.run
		}
		latest[a.Script.URI] = a
	}
}

// checkUnambiguous refuses a position in a file that may have held several people, unless the request says which is meant.
func (p *Plan) checkUnambiguous(ctx context.Context) error {
	if p.request.AllTimes || p.request.window() != lineage.Always {
		return nil
	}
	positions := slices.DeleteFunc(slices.Clone(p.asked), func(s *subject.Subject) bool { return !s.HasPositions() || s.Revision != "" })
	for some := range slices.Chunk(positions, recordsAtOnce) {
		reads, err := p.accesses(ctx, some, lineage.Source)
		if err != nil {
			return err
		}
		writes, err := p.accesses(ctx, some, lineage.Target)
		if err != nil {
			return err
		}
		for _, s := range some {
			reading, writing := firstOfEachRun(reads[s]), firstOfEachRun(writes[s])
			if len(reading) > 1 || len(writing) > 1 || len(reading) == 1 && len(writing) == 1 && !mayHaveRead(reading[0], writing[0]) {
				return ambiguous(s, slices.Concat(writing, reading))
			}
		}
	}
	return nil
}

// firstOfEachRun takes a run that names another revision of the file for another run.
func firstOfEachRun(list []access) (first []access) {
	type use struct {
		run      runID
		revision string
	}
	assignRuns(list, nil)
	seen := map[use]bool{}
	for _, a := range list {
		u := use{a.run, a.Places[a.store].Revision}
		if !seen[u] {
			seen[u] = true
			first = append(first, a)
		}
	}
	return first
}

func mayHaveRead(read, write access) bool {
	return read.Places[read.store].SharesRevision(write.Places[write.store]) && read.Time >= write.Time.Add(-query.DefaultSlack)
}

func ambiguous(s *subject.Subject, runs []access) error {
	const shown = 10
	slices.SortStableFunc(runs, func(a, b access) int { return cmp.Compare(a.Time, b.Time) })
	var list strings.Builder
	if len(runs) > shown {
		fmt.Fprintf(&list, "\n  (%d earlier ones)", len(runs)-shown)
	}
	for _, a := range runs[max(0, len(runs)-shown):] {
		verb := "written"
		if a.store < a.Sources {
			verb = "read"
		}
		fmt.Fprintf(&list, "\n  %s  %s by %s", a.Time, verb, cmp.Or(a.Script.URI, "a script"))
		if a.Run != "" {
			fmt.Fprintf(&list, ", run %s", a.Run)
		}
		revision := a.Places[a.store].Revision
		if revision != "" {
			fmt.Fprintf(&list, ", revision %s", revision)
		}
	}
	return refusef("several runs read or wrote %s %s of %s, and it may have held somebody else each time:%s\n"+
		"Say which is meant with --revision, or with --since and --until, or take them all with --all-times",
		s.Addressing(), strings.Trim(s.Record, `"`), s.Dataset, list.String())
}
