package query_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// stream copies rows of orders to users with the same key, with a new version every ten.
// Now and then its columns change, or a row comes from another row or from a line.
func (g *generator) stream(keys []string, length int) (m model) {
	fields := []string{"email"}
	for i := range length {
		target := row(pick(g, keys...))
		source := target
		source.dataset = orders
		switch g.IntN(length / 2) {
		case 0:
			fields = some(g, []string{"id", "email"})
		case 1:
			source.row = map[string]string{"id": pick(g, keys...)}
		case 2:
			source = lines(uint64(1+i), uint64(1+i))
		}
		if source.row != nil {
			source, target = source.with(fields...), target.with(fields...)
		}
		tx := g.move(epoch.Add(time.Duration(i)*20*time.Second), source, target)
		tx.version = fmt.Sprintf("v%03d", i/10)
		m = append(m, tx)
	}
	return m
}

// A constant as the source of chance spells all transactions alike, as one job does.
type constant uint64

func (c constant) Uint64() uint64 { return uint64(c) }

var oneSpelling = &generator{Rand: rand.New(constant(0x9e3779b97f4a7c15))}

func TestRowsThatAreCopiedAgainAndAgainAgreeWithTheModel(t *testing.T) {
	eachSeed(t, 8000, 4, func(t *testing.T, g *generator) {
		keys := []string{"3", "4", pick(g, oddKeys...)}
		db, m := tabletest.SQLite(t), g.stream(keys, 200)
		for _, batch := range shuffled(g, slices.Collect(slices.Chunk(m, 2))) {
			if g.oneIn(4) {
				batch = g.amongManyJobs(batch)
			}
			must.Succeed(t, oneSpelling.write(t.Context(), db, batch))
		}
		for round := range 2 {
			whole := g.exam(t, m, allUsers)
			whole.limit = 2
			must.Succeed(t, whole.checkRecords(t.Context(), db))
			for _, key := range keys {
				copied := row(key)
				copied.dataset = orders
				for _, q := range []selection{
					{store: row(key)},
					{store: copied},
					{store: row(key).with("email"), version: pick(g, "", pick(g, m...).version)},
					{store: row(key), until: pick(g, m...).time},
				} {
					must.Succeed(t, g.exam(t, m, q).check(t.Context(), db))
				}
			}
			if round == 0 { // which gives the leaf a past
				must.Value(journal.Compact(t.Context(), db, 0))
			}
			must.Value(journal.Consolidate(t.Context(), db, 0))
		}
	})
}
