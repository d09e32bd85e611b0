package archive_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/upkeep/archive/archivetest"
)

// lateIndex has a time index that has not caught up with any write, as DynamoDB's may.
type lateIndex struct{ table.DB }

func (db lateIndex) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	pages, err := db.DB.Query(ctx, ranges...)
	for i := range pages {
		if ranges[i].ByTime {
			pages[i] = table.Page{}
		}
	}
	return pages, err
}

func TestAnExportHasWhatTheTimeIndexLacks(t *testing.T) {
	db := tabletest.SQLite(t)
	archivetest.Log(t, db, `{"script":{"uri":"a.py"},"source":[],"target":{"dataset":"s3://b/a"}}`, `{"script":1}`,
		`{"eventType":"COMPLETE","run":{"runId":"r"},"job":{"namespace":"n","name":"j"},"outputs":[{"namespace":"s3://b","name":"b"}]}`)
	got, want := archivetest.Export(t, lateIndex{db}), archivetest.Export(t, db)
	if !slices.Equal(got, want) || !strings.Contains(strings.Join(got, ""), `"openlineage"`) {
		t.Errorf("got %q, want %q", got, want)
	}
}
