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

func (dying) Delete(_ context.Context, keys []table.Key) error {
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

func TestRewritingLeavesNothingOfTheOldText(t *testing.T) {
	db := tabletest.SQLite(t)
	event, _ := openlineage.Read([]byte(`{"eventType":"FAIL","eventTime":1,"run":{"runId":"1","facets":{"errorMessage":{"message":"duplicate alice"}}},`+
		`"job":{"name":"load","facets":{"sourceCode":{"sourceCode":"`+strings.Repeat("alice ", 100)+`"}}},`+
		`"inputs":[{"namespace":"s3://b","name":"alice.csv"}],"outputs":[{"namespace":"s3://b","name":"alice.json"}]}`), 0)
	must.Succeed(t, runs.Store(t.Context(), db, []openlineage.Event{event}, nil))
	mask := func(text string) string { return strings.ReplaceAll(text, "alice", "someone") }
	for _, want := range []int{1, 0} {
		if changed := must.Value(runs.Rewrite(t.Context(), db, mask, mask)); changed != want {
			t.Errorf("%d runs changed, want %d", changed, want)
		}
	}
	must.Value(journal.Compact(t.Context(), db, 0))
	var stored strings.Builder
	for _, name := range table.Names {
		must.Succeed(t, db.Sweep(t.Context(), name, "", func(item table.Item) error {
			kind, _ := pack.KindOf(item.Partition)
			if kind != pack.Dataset && kind != pack.ScriptVersion && kind != pack.ScriptFacts { // those are the caller's
				value, _ := kind.Expand(item.Data)
				blob, _ := kind.Expand(item.Data[min(1, len(item.Data)):])
				fmt.Fprintf(&stored, "%v %s %s %s\n", item.Key, item.Data, value, blob)
			}
			return nil
		}))
	}
	if strings.Contains(stored.String(), "alice") || !strings.Contains(stored.String(), "duplicate someone") {
		t.Errorf("%q", stored.String())
	}
}
