package lineage

import (
	"slices"
	"time"
)

const (
	// expired is the whole Rest of a summary. It is ordinary JSON, so a summary stays one through export.
	expired = `,"detail":"expired"`
	// ownExpired is the same JSON as a user's own data. Its spelling keeps it from being taken for a summary.
	ownExpired = `,"detail":"\u0065xpired"`
)

// IsSummary reports whether the transaction only stands for ones whose records have expired.
// It speaks of datasets and columns, and of no record.
func (t *Transaction) IsSummary() bool {
	return t.Rest == expired && !slices.ContainsFunc(t.Places, (*Place).HasRecords)
}

// keepOwnDetail is for a transaction that was just logged, with the members of its text.
// Only an export holds summaries, and there each bears its id.
func (t *Transaction) keepOwnDetail(members []member) {
	bearsID := func(m member) bool { return m.word == wID && unquote(m.value) == t.ID().String() }
	if t.IsSummary() && !slices.ContainsFunc(members, bearsID) {
		t.Rest = ownExpired
	}
}

// Summarize replaces the transactions that name records before a time by summaries: the first and the
// last of each form, run and minute. So flows and runs come out the same. The input is in order of time.
func Summarize(txs []Transaction, before Time) (kept []Transaction, changed bool) {
	type group struct {
		form   *Form
		run    string
		minute Time
	}
	type ends struct{ first, last int } // indexes in kept
	forms := map[*Form]*Form{}
	groups := map[group]ends{}
	for _, t := range txs {
		form, known := forms[t.Form]
		if !known {
			form = t.withoutRecords()
			forms[t.Form] = form
		}
		if form == nil || t.Time >= before {
			kept = append(kept, t)
			continue
		}
		changed = true
		g := group{form, t.Run, t.Time.Floor(time.Minute)}
		at, seen := groups[g]
		if !seen {
			at = ends{len(kept), len(kept)}
		}
		if at.first == at.last {
			at.last = len(kept)
			groups[g] = at
			kept = append(kept, Transaction{Details: make([]Detail, len(form.Places))})
		}
		kept[at.last] = Transaction{
			Form: form, Time: t.Time, Started: t.Started, Ordinal: t.Ordinal, Run: t.Run,
			Details: kept[at.last].Details, Rest: expired,
		}
		if t.Start() < kept[at.first].Start() {
			kept[at.first].Started = t.Start()
		}
	}
	return kept, changed
}

// withoutRecords returns the form of a summary, or nil if the form has no records to lose.
func (f *Form) withoutRecords() *Form {
	if !slices.ContainsFunc(f.Places, (*Place).HasRecords) {
		return nil
	}
	summary := &Form{Job: f.Job, Sources: f.Sources}
	for _, p := range f.Places {
		q := *p
		q.Address, q.keyColumns, q.keyID, q.keyContent, q.sheet = Whole, nil, "", "", ""
		summary.Places = append(summary.Places, &q)
	}
	return summary
}
