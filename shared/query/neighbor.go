package query

import (
	"context"
	"strconv"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Store is a store as JSON.
type Store []byte

// MarshalJSON implements json.Marshaler.
func (s Store) MarshalJSON() ([]byte, error) { return s, nil }

// Sources lists the distinct stores that fed the selection, each with `exact`.
func Sources(ctx context.Context, db table.DB, sel Selection, p Paging) (List[Store], error) {
	return neighbors(ctx, db, sel, p, lineage.Target)
}

// Targets lists the distinct stores that the selection fed, each with `exact`.
func Targets(ctx context.Context, db table.DB, sel Selection, p Paging) (List[Store], error) {
	return neighbors(ctx, db, sel, p, lineage.Source)
}

func neighbors(ctx context.Context, db table.DB, sel Selection, p Paging, side lineage.Side) (List[Store], error) {
	page, err := newPage[neighbor](side.Other().String()+"s", p)
	if err != nil {
		return List[Store]{}, err
	}
	found := &storeSet{page: page}
	return ask(ctx, db, sel, func(s *scope) (List[Store], error) {
		switch {
		case s.inFlows():
			err = s.flowNeighbors(ctx, side, found)
		case s.otherKey:
			err = s.restatedNeighbors(ctx, side, found)
		default:
			err = s.recordNeighbors(ctx, side, found)
		}
		list := finish(page, neighbor.withExact)
		if s.Region.Address == lineage.Row && !s.otherKey && len(s.loggedKeys()) > 1 {
			s.notef("The rows of %s were also logged by other key columns. Only trace, why and impact follow those.", s.Region.Dataset)
		}
		list.Truncated = s.timedOut
		if sel.Region.HasRecords() {
			list.Expiry = s.expiry(s.Region.Dataset)
		}
		return list, err
	})
}

// restatedNeighbors answers for rows that are asked for by other columns than they were logged by.
func (s *scope) restatedNeighbors(ctx context.Context, side lineage.Side, found *storeSet) error {
	stores, lookedUp := s.byLoggedKeys(s.Region.Store)
	if !lookedUp || len(stores) == 0 {
		return s.recordNeighbors(ctx, side, found)
	}
	found.lookedUp = true
	for _, store := range stores {
		keyed := s.about(store)
		keyed.trail = false
		if err := keyed.recordNeighbors(ctx, side, found); err != nil {
			return err
		}
		s.timedOut = s.timedOut || keyed.timedOut
	}
	return nil
}

// A neighbor is a store in an answer. Of its spellings the one with the least precedence is shown,
// so that an answer does not depend on the order of writing or reading.
type neighbor struct {
	json       []byte
	precedence string
	exact      bool
	direct     bool // some link to it does more than steer
	Derivation
}

func (n neighbor) withExact() Store {
	text := strconv.AppendBool(append(n.json[:len(n.json)-1], `,"exact":`...), n.exact)
	if !n.direct {
		text = append(text, `,"indirect":true`...)
	}
	if n.Derived {
		text = append(text, `,"derived":true`...)
	}
	if n.LookedUp {
		text = append(text, `,"looked_up":true`...)
	}
	return append(text, '}')
}

// A storeSet is a page of distinct stores.
type storeSet struct {
	*page[neighbor]
	rank, first []byte
	// lookedUp says that a lookup found the records whose neighbors these are.
	lookedUp bool
}

func (s *storeSet) rankOf(store lineage.Store) []byte {
	s.rank = shorten(store.AppendIdentity(s.rank[:0]))
	return s.rank
}

// add enters a store. If it comes from a transaction, the latest one's spelling and value are shown.
func (s *storeSet) add(c claim, t *lineage.Transaction) {
	s.update(s.rankOf(c.store), func(n *neighbor, fresh bool) int {
		s.first = appendStanding(s.first[:0], c, t)
		if fresh || string(s.first) <= n.precedence {
			offer := neighborOf(c, t)
			if fresh || offer.precedence < n.precedence {
				n.json, n.precedence = offer.json, offer.precedence
			}
		}
		n.exact = n.exact || c.match == lineage.Inside
		n.direct = n.direct || !c.indirect
		n.Derived = c.Derived && (fresh || n.Derived)
		n.LookedUp = (c.LookedUp || s.lookedUp) && (fresh || n.LookedUp)
		return len(n.json)
	})
}

// lacks reports whether adding a store would change the page.
func (s *storeSet) lacks(c claim) bool {
	rank := s.rankOf(c.store)
	i, found := s.find(rank)
	if !found {
		return s.admits(rank)
	}
	have, offer := s.entries[i].item, neighborOf(c, nil)
	return offer.exact && !have.exact || offer.direct && !have.direct || offer.precedence < have.precedence
}

func neighborOf(c claim, t *lineage.Transaction) neighbor {
	for _, mark := range []string{"exact", "indirect", "derived", "looked_up"} {
		c.store.Rest = lineage.WithoutMember(c.store.Rest, mark)
	}
	n := neighbor{json: storeJSON(c.store), exact: c.match == lineage.Inside, direct: !c.indirect}
	n.precedence = string(append(appendStanding(nil, c, t), n.json...))
	return n
}

// appendStanding appends the start of a spelling's precedence to an empty slice.
func appendStanding(dst []byte, c claim, t *lineage.Transaction) []byte {
	if t == nil {
		return append(dst, c.store.Type.Precedence()...)
	}
	return reversed(lineage.Position{Time: t.Time, Ordinal: t.Ordinal}.Append(dst))
}

// reversed flips bytes in place, so that ranks of one length order the other way round.
func reversed(rank []byte) []byte {
	for i := range rank {
		rank[i] = ^rank[i]
	}
	return rank
}
