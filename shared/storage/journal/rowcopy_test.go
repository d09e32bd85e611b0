package journal_test

import (
	"fmt"
	"testing"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// rowCopy is a transaction from a row of one job's table to a row of another's.
func rowCopy(minute, from, to int) (txs []lineage.Transaction) {
	text := fmt.Appendf(nil, `{"timestamp":%d,"script":{"uri":"job0.py"},"source":{"dataset":%q,"row":{"id":%d}},"target":{"dataset":%q,"row":{"id":%d}}}`,
		1_700_000_000+60*minute, tableOf(1), from, tableOf(0), to)
	for e := range new(lineage.Parser).Parse(text, 0) {
		txs = append(txs, e.Transaction)
	}
	return txs
}

func onlyCopiesRows(t *testing.T, db table.DB) bool {
	return must.Value(journal.NewReader(db).RowCopies(t.Context(), row(0, 7))) != nil
}

func TestAnErasureKeepsWhatAFlowKnowsOfItsCopies(t *testing.T) {
	t.Parallel()
	const minutes, stray = 300, 290 // an erasure reads only some of so many segments
	for _, strayFrom := range []int{7, 8} {
		db := tabletest.SQLite(t)
		must.Succeed(t, journal.Write(t.Context(), db, rowCopy(0, 1, 1)))
		for minute := 1; minute < minutes; minute++ {
			txs := rowCopy(minute, 7, 7)
			if minute == stray {
				txs = rowCopy(minute, strayFrom, 7)
			}
			must.Succeed(t, journal.Write(t.Context(), db, txs))
		}
		before := onlyCopiesRows(t, db)
		must.Succeed(t, erase(t.Context(), db, row(0, 1), func(m move) bool { return m.id == 1 }))
		if want, after := strayFrom == 7, onlyCopiesRows(t, db); before != want || after != want {
			t.Errorf("with a copy of row %d to row 7, the flow has only copies: %v, and after an erasure %v", strayFrom, before, after)
		}
	}
}

func TestExpiryKeepsWhatAFlowKnowsOfItsCopies(t *testing.T) {
	t.Parallel()
	db := tabletest.SQLite(t)
	for minute := range 3 {
		must.Succeed(t, journal.Write(t.Context(), db, rowCopy(minute, 7, 7)))
	}
	expiry := journal.Expiry{DB: db, Horizon: rowCopy(2, 7, 7)[0].Time, InTime: journal.Timer(t.Context())}
	must.Value(expiry.Summarize(t.Context(), table.Key{}))
	if expiry.Segments != 2 || !onlyCopiesRows(t, db) {
		t.Errorf("%d segments have expired, and the flow has only copies: %v", expiry.Segments, onlyCopiesRows(t, db))
	}
}

func TestTheInboxNotesARowThatIsNoCopyAtOnce(t *testing.T) {
	t.Parallel()
	db := tabletest.SQLite(t)
	for _, from := range []int{7, 8} {
		others := transactions(trickle(0)[1:])
		must.Succeed(t, journal.Write(t.Context(), db, append(others, rowCopy(0, from, 7)...)))
		if onlyCopiesRows(t, db) != (from == 7) {
			t.Errorf("the flow is wrong after a copy of row %d to row 7", from)
		}
	}
}
