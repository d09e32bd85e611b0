package query_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive"
	"etlog/shared/upkeep/archive/archivetest"
	"etlog/shared/upkeep/erasure"
)

// without returns what is left of a store when another is forgotten, and whether anything is.
func (s store) without(gone store) (store, bool) {
	q := selection{store: gone}
	switch {
	case matchPath(gone.dataset, s.dataset) != inside:
		return s, true
	case !gone.hasRecords():
		return s, false
	case q.match(s) == apart || !s.hasRecords():
		return s, true
	case !gone.addressed():
		return s, s.sheet == ""
	case !s.addressed() || s.unit != gone.unit:
		return s, true
	}
	s.keys = slices.DeleteFunc(slices.Clone(s.keys), func(key string) bool { return slices.Contains(gone.keys, key) })
	for _, hole := range gone.spans {
		var rest []span
		for _, x := range s.spans {
			if x.lo < hole.lo {
				rest = append(rest, span{x.lo, min(x.hi, hole.lo-1)})
			}
			if x.hi > hole.hi {
				rest = append(rest, span{max(x.lo, hole.hi+1), x.hi})
			}
		}
		s.spans = rest
	}
	return s, len(s.keys)+len(s.spans) > 0
}

// forget also returns a model that has what the catalog still knows.
func (m model) forget(gone store) (left, listed model) {
	for _, t := range m {
		rest, renumbered := *t, map[int]int{}
		rest.sources, rest.targets = nil, nil
		for i, s := range t.sources {
			if s, kept := s.without(gone); kept {
				renumbered[i], rest.sources = len(rest.sources), append(rest.sources, s)
			}
		}
		for _, s := range t.targets {
			if s, kept := s.without(gone); kept {
				rest.targets = append(rest.targets, s)
			}
		}
		rest.columns = maps.Clone(t.columns)
		for name, inputs := range t.columns {
			rest.columns[name] = nil
			for _, in := range inputs {
				if i, kept := renumbered[in.source]; kept {
					rest.columns[name] = append(rest.columns[name], input{i, in.field})
				}
			}
		}
		listed = append(listed, &rest)
		if gone.hasRecords() {
			listed[len(listed)-1] = t
		}
		if rest.targets != nil && (rest.sources != nil || t.sources == nil) {
			left = append(left, &rest)
		}
	}
	return left, listed
}

func (g *generator) quiz(t *testing.T, db table.DB, m, listed model, exams int) {
	t.Helper()
	settle(db)
	for i := 0; i < exams && m != nil; i++ {
		q := g.selection(m)
		e := g.exam(t, m, q)
		e.refusal = listed.refusal(q)
		must.Succeed(t, e.check(t.Context(), db))
	}
}

// An erasure is cut off at ever later calls, until one gets through.
func TestForgettingAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	eachSeed(t, 0, 10, func(t *testing.T, g *generator) {
		g.made = 1e6 // so that no key is also a transaction's number
		db, m := tabletest.SQLite(t), g.world(15)
		g.deliver(t, db, m)
		logged := pick(g, m...)
		gone := pick(g, slices.Concat(logged.sources, logged.targets)...).with()
		gone.header = nil
		if g.oneIn(3) {
			gone = g.record(store{kind: gone.kind, dataset: gone.dataset})
		}
		if g.oneIn(4) || m.refusal(selection{store: gone}) != "" {
			gone = store{kind: gone.kind, dataset: gone.dataset}
		}
		region, err := lineage.ParseRegion(g.marshal(g.spellStore(gone)))
		must.Succeed(t, err)
		for calls := 0; err != nil || calls == 0; calls += 1 + g.IntN(6) {
			var plan *erasure.Plan
			plan, err = erasure.PrepareToErase(t.Context(), g.breakAt(db, calls), erasure.Request{Regions: []*lineage.Region{region}, AllTimes: true})
			if err == nil {
				err = plan.Erase(t.Context())
			}
			if !errors.Is(err, errBroken) {
				must.Succeed(t, err)
			}
		}
		left, listed := m.forget(gone)
		t.Log("forgot", gone)
		g.quiz(t, db, left, listed, 20)

		// What a failed writer left unlisted must not come back either.
		_, err = archive.Reindex(t.Context(), db)
		must.Succeed(t, err)
		g.quiz(t, db, left, listed, 10)
	})
}

func TestACopiedOrReindexedLogAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	eachSeed(t, 0, 3, func(t *testing.T, g *generator) {
		db, copied, m := tabletest.SQLite(t), tabletest.SQLite(t), g.world(20)
		g.deliver(t, db, m)
		archivetest.Copy(t, db, copied)
		g.quiz(t, copied, m, m, 15)
		archivetest.Rebuild(t, db)
		g.quiz(t, db, m, m, 15)
	})
}

func TestExpiryAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	eachSeed(t, 0, 5, func(t *testing.T, g *generator) {
		db, copied, m := tabletest.SQLite(t), tabletest.SQLite(t), g.world(20)
		g.deliver(t, db, m)
		horizon := pick(g, m...).time.Truncate(time.Second)
		must.Succeed(t, upkeep.SetRetention(t.Context(), db, time.Hour))
		for calls, err := 0, errBroken; err != nil; calls += 1 + g.IntN(20) {
			_, _, err = upkeep.Expire(t.Context(), g.breakAt(db, calls), horizon.Add(time.Hour))
			if !errors.Is(err, errBroken) {
				must.Succeed(t, err)
			}
			// Else the next attempt would wait for the one that was cut off.
			must.Succeed(t, table.Clear(t.Context(), db, []table.Range{{Table: table.Catalog, Partition: pack.Lease.Partition}}))
		}
		detailed := slices.DeleteFunc(slices.Clone(m), func(t *transaction) bool {
			return t.time.Before(horizon) && slices.ContainsFunc(slices.Concat(t.sources, t.targets), store.hasRecords)
		})
		check := func(db table.DB) {
			for range 20 {
				q := g.selection(m)
				q.since, q.until = time.Time{}, time.Time{}
				if m.refusal(q) != "" || q.hasRecords() && detailed.refusal(q) != "" {
					continue
				}
				if q.hasRecords() {
					must.Succeed(t, g.exam(t, detailed, q).check(t.Context(), db))
					continue
				}
				e := g.exam(t, m, q)
				e.records = detailed.records(q)
				if err := errors.Join(e.checkSources(t.Context(), db), e.checkTargets(t.Context(), db), e.checkRecords(t.Context(), db)); err != nil {
					t.Fatal(e.text, err)
				}
			}
		}
		check(db)
		archivetest.Copy(t, db, copied)
		check(copied)
		archivetest.Rebuild(t, copied)
		check(copied)
	})
}
