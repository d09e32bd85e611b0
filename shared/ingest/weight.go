package ingest

import (
	"slices"
	"strings"

	"etlog/shared/ingest/runs"
	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
)

// MaxWeight is how much is stored at once.
const MaxWeight = journal.MaxWeight

// Weight estimates the bytes of memory that storing the load at once takes. Its text is no guide to
// that: a short transaction can link a thousand pairs of datasets.
func (l *Load) Weight() int { return l.weighTransactions().stored + l.otherWeight() }

// heldWeight estimates the bytes that the load keeps while it is stored in parts.
func (l *Load) heldWeight() int { return l.weighTransactions().held + l.otherWeight() }

func (l *Load) weighTransactions() *weigher {
	for l.weighed.count < len(l.txs) {
		l.weighed.add(&l.txs[l.weighed.count])
	}
	return &l.weighed
}

func (l *Load) otherWeight() (weight int) {
	for _, e := range l.events {
		weight += runs.Weight(e.Run)
		for _, sheet := range e.Facts {
			weight += 2 * sheet.Facts.Size()
		}
	}
	for _, r := range l.rejects {
		weight += journal.ItemWeight + len(r.Text)
	}
	return weight
}

// A weigher adds up the weights of transactions, in which each form counts once. Its zero value holds none.
type weigher struct {
	count, held, stored int
	forms               map[*lineage.Form]bool
	last                *lineage.Form
}

func (w *weigher) add(t *lineage.Transaction) {
	own := 200 + 64*len(t.Details) + t.DetailSize()
	w.count++
	w.held += own
	w.stored += own
	known := t.Form == w.last || w.forms[t.Form]
	w.last = t.Form
	if known {
		return
	}
	if w.forms == nil {
		w.forms = map[*lineage.Form]bool{}
	}
	w.forms[t.Form] = true
	size, pairs := t.Size(), min(t.Sources*(len(t.Places)-t.Sources), lineage.MaxPairs)
	w.held += 2*size + 256*(len(t.Places)+1)
	w.stored += size + journal.ItemWeight*(len(t.Places)+pairs)
}

// parts cuts the transactions into those that are stored at once. A heavy load is cut by target rather than by time:
// a backfill then has few segments for each table, and changes the items of a table together.
func (l *Load) parts(yield func([]lineage.Transaction) bool) {
	if l.weighTransactions().stored <= MaxWeight {
		yield(l.txs)
		return
	}
	target := func(t *lineage.Transaction) string { return t.Places[t.Sources].Dataset }
	slices.SortStableFunc(l.txs, func(a, b lineage.Transaction) int { return strings.Compare(target(&a), target(&b)) })
	for rest := l.txs; len(rest) > 0; {
		var part weigher
		for part.count < len(rest) && part.stored < MaxWeight {
			part.add(&rest[part.count])
			// The load itself takes memory too, so a part ends early where that splits no target.
			if n := part.count; part.stored >= MaxWeight/4 && n < len(rest) && target(&rest[n]) != target(&rest[n-1]) {
				break
			}
		}
		if !yield(rest[:part.count]) {
			return
		}
		rest = rest[part.count:]
	}
}
