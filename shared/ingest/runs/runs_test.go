package runs_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"etlog/shared/formats/openlineage"
	"etlog/shared/ingest/runs"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func send(t *testing.T, db table.DB, kind string, minute int, job string) error {
	t.Helper()
	event, fault := openlineage.Read(fmt.Appendf(nil, `{"eventType":%q,"eventTime":"2024-03-04T02:%02d:00Z","run":{"runId":"1"},"job":{"name":"load","facets":{%s}},`+
		`"inputs":[{"namespace":"s3://b","name":"in"}],"outputs":[{"namespace":"s3://b","name":"out"}]}`, kind, minute, job), 0)
	if fault != nil {
		t.Fatal(fault)
	}
	return runs.Store(t.Context(), db, []openlineage.Event{event}, func(_ []byte, _, message string) { t.Error(message) })
}

// partitions counts those of one kind.
func partitions(t *testing.T, db table.DB, name table.Name, kind pack.Kind) int {
	t.Helper()
	found := map[string]bool{}
	must.Succeed(t, db.Sweep(t.Context(), name, kind.Partition, func(item table.Item) error {
		found[item.Partition] = true
		return nil
	}))
	return len(found)
}

// A dying database fails the last step of a write, which tidies up.
type dying struct{ table.DB }

var errDied = errors.New("the writer died")

func (d dying) Put(ctx context.Context, items []table.Item) error {
	if len(items) > 0 && items[0].Partition == pack.Retirement.Partition {
		return errDied
	}
	return d.DB.Put(ctx, items)
}

func (d dying) Delete(ctx context.Context, keys []table.Key) error {
	if len(keys) > 0 {
		return errDied
	}
	return nil
}

func TestAWriterThatDiesLeavesNoSegmentBehind(t *testing.T) {
	db := tabletest.SQLite(t)
	must.Succeed(t, send(t, db, "START", 0, ""))
	if err := send(t, dying{db}, "COMPLETE", 5, ""); !errors.Is(err, errDied) {
		t.Fatalf("got %v, want the writer to die", err)
	}
	must.Succeed(t, send(t, db, "COMPLETE", 5, ""))
	must.Value(journal.Compact(t.Context(), db, 0))
	if count := partitions(t, db, table.Targets, pack.Segment); count != 1 {
		t.Errorf("%d segments are stored for one transaction", count)
	}
}

func TestALargeRunKeepsOneBlob(t *testing.T) {
	var noise [2]strings.Builder
	for i := range 20_000 {
		noise[i%2].WriteString(rand.Text() + " ")
	}
	large := fmt.Sprintf(`"sql":{"query":%q},"sourceCode":{"sourceCode":%q}`, noise[0].String(), noise[1].String())
	db := tabletest.SQLite(t)
	for minute := range 3 {
		must.Succeed(t, send(t, db, "RUNNING", minute, large))
	}
	if err := send(t, dying{db}, "COMPLETE", 5, ""); !errors.Is(err, errDied) {
		t.Fatalf("got %v, want the writer to die", err)
	}
	must.Succeed(t, send(t, db, "COMPLETE", 5, ""))
	if count := partitions(t, db, table.Catalog, pack.RunRecord); count != 2 {
		t.Errorf("the run takes %d partitions, want its item and one blob", count)
	}
}
