package ingest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"etlog/shared/ingest"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestHeavyBodyIsStoredAsItIsRead(t *testing.T) {
	ids := ingesttest.Upto(280)
	body := []byte(strings.ReplaceAll(ingesttest.Lines(ids...), `{"script"`, `{"note":"`+strings.Repeat("x", 100<<10)+`","script"`))
	db := tabletest.SQLite(t)
	read := func(ctx context.Context) *ingest.Batch {
		batch := ingest.NewBatch()
		t.Cleanup(batch.Release)
		batch.SpillTo(ctx, db)
		batch.Add(body, time.Unix(0, 0))
		return batch
	}

	over, cancel := context.WithCancel(t.Context())
	cancel()
	if err := read(over).Store(t.Context(), db); !errors.Is(err, context.Canceled) {
		t.Errorf("after an early write failed, Store returned %v", err)
	}

	batch := read(t.Context())
	early := len(ingesttest.Stored(t, db))
	if early == 0 || early == len(ids) {
		t.Errorf("%d of %d transactions were stored early", early, len(ids))
	}
	must.Succeed(t, batch.Store(t.Context(), db))
	ingesttest.Expect(t, db, ids...)
}
