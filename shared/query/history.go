package query

import (
	"bytes"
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
	page, err := newPage[historyItem](list, p)
	if err == nil && page.after != "" && len(page.after) < lineage.PositionSize {
		err = errCursor
	}
	if err != nil {
		return List[Transaction]{}, err
	}
	h := &history{page: page, descending: descending}
	return ask(ctx, db, sel, func(s *scope) (List[Transaction], error) {
		err := h.read(ctx, s)
		if err == nil {
			err = s.markFailed(ctx, h.writes())
		}
		list := finish(page, historyItem.marked)
		if h.unread != nil {
			list = endAt(page, h.unread, historyItem.marked)
		}
		list.Expiry = s.expiry(s.Region.Dataset)
		return list, err
	})
}

type historyItem struct {
	text  []byte
	write *write
}

// marked adds `run_failed` behind the id if only the catalog knows of the failure. The parser drops it again.
func (item historyItem) marked() Transaction {
	if !item.write.failed || item.write.Hop == lineage.Failed {
		return item.text
	}
	afterID := bytes.IndexByte(item.text, ',')
	return slices.Concat(item.text[:afterID], []byte(`,"run_failed":true`), item.text[afterID:])
}

// history ranks transactions by position, then id.
type history struct {
	*page[historyItem]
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
		at := lineage.PositionFrom(h.orient([]byte(h.after))).Time
		if h.descending {
			search.Window.Until = min(search.Window.Until, at.Add(1))
		} else {
			search.Window.Since = max(search.Window.Since, at)
		}
	}
	noMatch := noMatches{}
	search.Skip = func(p journal.Pointer) bool { return noMatch.has(p) || h.passed(p.First) && h.passed(p.Last) }
	return s.journal.Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
		if h.descending {
			slices.Reverse(txs)
		}
		matched := false
		for i := range txs {
			t := &txs[i]
			overlaps, wrote := s.writtenBy(t)
			matched = matched || overlaps
			if wrote && s.Window.Has(t.Time) {
				h.add(t)
			}
		}
		if !matched && s.inFlows() {
			noMatch.add(p)
		}
	})
}

// writtenBy reports whether a target of a transaction overlaps the selection, and whether it also changed the selected fields.
func (s *scope) writtenBy(t *lineage.Transaction) (overlaps, wrote bool) {
	for i := t.Sources; i < len(t.Places) && s.concerns(t); i++ {
		if s.match(t.Store(i)) == lineage.Apart {
			continue
		}
		overlaps = true
		w := write{Transaction: t}
		if !s.Region.HasFields() || s.meetFields(s.writtenFields(t.Form, i)) != lineage.Apart || w.deletes() || w.is("overwrite") || w.is(replacingActions...) {
			return true, true
		}
	}
	return overlaps, false
}

func (h *history) add(t *lineage.Transaction) {
	position := t.Position()
	if h.passed(position) || h.beyond(position) {
		return
	}
	id := t.ID()
	h.update(append(h.rankOf(position), h.orient(id[:])...), func(shown *historyItem, fresh bool) int {
		// Spellings of one transaction share an id. Showing the least keeps the answer stable.
		h.text = t.AppendJSON(h.text[:0])
		if fresh || bytes.Compare(h.text, shown.text) < 0 {
			*shown = historyItem{slices.Clone(h.text), &write{Transaction: new(*t)}}
		}
		return len(shown.text)
	})
}

func (h *history) writes() (writes []*write) {
	for _, e := range h.entries {
		writes = append(writes, e.item.write)
	}
	return writes
}
