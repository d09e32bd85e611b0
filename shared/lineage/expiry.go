package lineage

import (
	"slices"
	"time"
)

// expired is the whole Rest of an outline. It is ordinary JSON, so an outline stays one through export.
const expired = `,"detail":"expired"`

// IsSummary reports whether the transaction only stands for ones whose records have expired.
// It speaks of datasets and columns, and of no record.
func (t *Transaction) IsSummary() bool { return t.Rest == expired }

// Summarize replaces the transactions that name records before a time by outlines: the first and the
// last of each form, run and minute. So flows and runs come out the same. The input is in order of time.
func Summarize(txs []Transaction, before Time) (kept []Transaction, changed bool) {
	type group struct {
		form   *Form
		run    string
		minute Time
	}
	forms, ends := map[*Form]*Form{}, map[group][2]int{} // the first and the last, by their index in kept
	for _, t := range txs {
		form, known := forms[t.Form]
		if !known {
			form = t.outline()
			forms[t.Form] = form
		}
		if form == nil || t.Time >= before {
			kept = append(kept, t)
			continue
		}
		changed = true
		outline := Transaction{Form: form, Time: t.Time, Started: t.Started, Ordinal: t.Ordinal, Run: t.Run, Rest: expired}
		g := group{form, t.Run, t.Time.Floor(time.Minute)}
		at, seen := ends[g]
		if !seen || at[0] == at[1] {
			if at[1] = len(kept); !seen {
				at[0] = at[1]
			}
			ends[g], kept = at, append(kept, Transaction{Details: make([]Detail, len(form.Places))})
		}
		outline.Details = kept[at[1]].Details
		if kept[at[1]] = outline; t.Start() < kept[at[0]].Start() {
			kept[at[0]].Started = t.Start()
		}
	}
	return kept, changed
}

// outline returns the form without its records, or nil if it has none.
func (f *Form) outline() *Form {
	if !slices.ContainsFunc(f.Places, (*Place).HasRecords) {
		return nil
	}
	outline := &Form{Job: f.Job, Sources: f.Sources}
	for _, p := range f.Places {
		q := *p
		q.Address, q.keyColumns, q.keyID, q.sheet = Whole, nil, "", ""
		outline.Places = append(outline.Places, &q)
	}
	return outline
}
