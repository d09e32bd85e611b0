package query_test

import (
	"fmt"
	"testing"
	"time"

	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// An empty id hashes like an integer one, so these rows lie side by side, each in a block of its own.
func TestRecordsPagesOnFromACompositeKeyWithoutAnInteger(t *testing.T) {
	db, ids := tabletest.SQLite(t), []string{`""`, "1", "2", "300"}
	for _, id := range ids {
		batch := ingest.NewBatch()
		batch.Add(fmt.Appendf(nil, `{"script":{"uri":"a"},"source":[],"target":{"table":"t","row":{"id":%s,"region":"us"}}}`, id), time.Now())
		must.Succeed(t, batch.Store(t.Context(), db))
		batch.Release()
	}
	region, err := lineage.ParseRegion([]byte(`{"dataset":"t"}`))
	must.Succeed(t, err)
	listed := 0
	for next := new(""); next != nil; {
		page, err := query.Records(t.Context(), db, query.Selection{Region: region, Window: lineage.Always}, query.Paging{Limit: 1, Cursor: *next})
		must.Succeed(t, err)
		listed, next = listed+len(page.Items), page.Next
	}
	if listed != len(ids) {
		t.Errorf("%d of %d records are listed", listed, len(ids))
	}
}
