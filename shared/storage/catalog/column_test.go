package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table/tabletest"
)

// typedDataset logs each `column_types` on its own, and returns the target's entry.
func typedDataset(t *testing.T, declarations []string) (found catalog.Dataset) {
	db := tabletest.SQLite(t)
	for _, types := range declarations {
		batch := ingest.NewBatch()
		receipt := batch.Add([]byte(`{"script":{"uri":"s"},"source":{"dataset":"a"},"target":{"dataset":"b"},"column_types":`+types+`}`), time.Unix(1, 0))
		if err := batch.Store(t.Context(), db); err != nil || receipt.Accepted != 1 {
			t.Fatal(err, receipt)
		}
	}
	err := catalog.Datasets(t.Context(), db, "", "", func(d catalog.Dataset) bool {
		if found = d; d.Name == "a" && d.Columns != nil {
			t.Errorf("the source has the columns %v", d.Columns)
		}
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestAColumnKeepsEachTypeThatItWasDeclaredWith(t *testing.T) {
	d := typedDataset(t, []string{`[{"name":"password","type":"text"},{"name":"id","type":"long"}]`, `[{"name":"id","type":"int"}]`, `"somebody's own"`})
	want := []lineage.ColumnType{{Name: "id", Type: "int"}, {Name: "id", Type: "long"}, {Name: "password", Type: "text"}}
	if !slices.Equal(d.Columns, want) || d.MoreColumns {
		t.Errorf("the entry is %+v", d)
	}
}

func TestColumnsAreBoundedAlikeInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	declarations := make([]string, 5)
	for i := range declarations {
		var columns []string
		for range 200 {
			columns = append(columns, fmt.Sprintf(`{"name":"c%d","type":"int"}`, random.IntN(2000)))
		}
		declarations[i] = "[" + strings.Join(columns, ",") + "]"
	}
	first := typedDataset(t, declarations)
	slices.Reverse(declarations)
	second := typedDataset(t, declarations)
	if len(first.Columns) != 500 || !first.MoreColumns || !second.MoreColumns || !slices.Equal(first.Columns, second.Columns) {
		t.Errorf("the entries are\n%+v\n%+v", first, second)
	}
}
