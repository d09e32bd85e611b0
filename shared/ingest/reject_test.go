package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"etlog/shared/ingest"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestAFloodOfRejectsIsFewItemsAndLosesNoText(t *testing.T) {
	const flood = 3000
	var body strings.Builder
	for i := range flood {
		fmt.Fprintf(&body, `{"target":{"uri":"/out/%d.txt"}}`+"\n", i)
	}
	body.WriteString(`{"script":{"uri":"rare.py"},"timestamp":"never","target":{"uri":"/out/rare.txt"}}`)
	db := tabletest.SQLite(t)
	for range 2 {
		batch := ingest.NewBatch()
		batch.Add([]byte(body.String()), time.Now())
		must.Succeed(t, batch.Store(t.Context(), db))
	}

	rejects := it.Rejects(t, db)
	values, texts, rareIsSingle := 0, 0, false
	for _, r := range rejects {
		values += max(r.Count, 1)
		texts += strings.Count(r.Text, "/out/")
		rareIsSingle = rareIsSingle || r.Field == "timestamp" && r.Count == 0
	}
	if len(rejects) > 300 || values != flood+1 || texts != flood+1 || !rareIsSingle {
		t.Errorf("%d rejects count %d values and hold %d; the rare fault is listed: %t", len(rejects), values, texts, rareIsSingle)
	}
}
