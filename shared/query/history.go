package query

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Transaction is a transaction as JSON.
type Transaction []byte

// MarshalJSON implements json.Marshaler.
func (t Transaction) MarshalJSON() ([]byte, error) { return t, nil }

// History lists the transactions that wrote the selection, by time.
func History(ctx context.Context, db table.DB, sel Selection, descending bool, p Paging) (List[Transaction], error) {
	list := "history"
	if descending {
		list += " descending"
	}
	page, err := newPage[Transaction](list, p)
	if err == nil && page.after != "" && len(page.after) < lineage.PositionSize {
		err = errCursor
	}
	if err != nil {
		return List[Transaction]{}, err
	}
	h := &history{page: page, descending: descending}
	return ask(ctx, db, sel, func(s *scope) (List[Transaction], error) {
		err := h.read(ctx, s)
		same := func(t Transaction) Transaction { return t }
		list := finish(page, same)
		if h.unread != nil {
			list = endAt(page, h.unread, same)
		}
		list.Expiry = s.expiry(s.Region.Dataset)
		return list, err
	})
}

// history ranks transactions by position, then id.
type history struct {
	*page[Transaction]
	descending bool
	rank, text []byte
	unread     []byte // where reading stopped, if time ran out
}

// orient turns the bytes of a position or an id into those of a rank, and back.
func (h *history) orient(b []byte) []byte {
	if h.descending {
		return reversed(b)
	}
	return b
}

func (h *history) rankOf(p lineage.Position) []byte {
	h.rank = h.orient(p.Append(h.rank[:0]))
	return h.rank
}

// passed and beyond compare positions alone, which spares most transactions the hashing of their id.
func (h *history) passed(p lineage.Position) bool {
	return h.after != "" && string(h.rankOf(p)) < h.after[:lineage.PositionSize]
}

func (h *history) beyond(p lineage.Position) bool {
	return h.full() && string(h.rankOf(p)) > h.ceiling[:lineage.PositionSize]
}

func (h *history) read(ctx context.Context, s *scope) error {
	search := s.search(lineage.Target)
	search.Descending, search.Want = h.descending, h.limit+1
	search.Enough = func(next lineage.Position) bool {
		if h.beyond(next) {
			return true
		}
		// The page may end here only if the next one would start further on.
		if s.outOfTime() && s.Window.Has(next.Time) && next.Time != lineage.Never && string(h.rankOf(next)) > h.after {
			h.unread = slices.Clone(h.rank)
		}
		return h.unread != nil
	}
	if h.after != "" {
		if at := lineage.PositionFrom(h.orient([]byte(h.after))).Time; h.descending {
			search.Window.Until = min(search.Window.Until, at.Add(1))
		} else {
			search.Window.Since = max(search.Window.Since, at)
		}
	}
	// Without records in the selection, a segment's shape decides whether anything in it can match.
	barren := map[uint64]bool{}
	search.Skip = func(p journal.Pointer) bool {
		return barren[p.LinkHash] || h.passed(p.First) && h.passed(p.Last)
	}
	return s.journal.Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
		if h.descending {
			slices.Reverse(txs)
		}
		matched := false
		for i := range txs {
			t := &txs[i]
			if s.concerns(t) && s.touches(t) {
				if matched = true; s.Window.Has(t.Time) {
					h.add(t)
				}
			}
		}
		if !matched && !s.Region.HasRecords() {
			barren[p.LinkHash] = true
		}
	})
}

func (h *history) add(t *lineage.Transaction) {
	position := t.Position()
	if h.passed(position) || h.beyond(position) {
		return
	}
	id := t.ID()
	h.update(append(h.rankOf(position), h.orient(id[:])...), func(shown *Transaction, fresh bool) int {
		// Spellings of one transaction share an id. Showing the least keeps the answer stable.
		if h.text = t.AppendJSON(h.text[:0]); fresh || string(h.text) < string(*shown) {
			*shown = slices.Clone(h.text)
		}
		return len(*shown)
	})
}

func (s *scope) touches(t *lineage.Transaction) bool {
	for i := t.Sources; i < len(t.Places); i++ {
		if s.match(t.Store(i)) != lineage.Apart {
			return true
		}
	}
	return false
}
