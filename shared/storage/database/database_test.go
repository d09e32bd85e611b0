package database_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"etlog/shared/storage/database"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/emulator"
)

func TestOpen(t *testing.T) {
	emulator.Setenv(t)
	t.Chdir(t.TempDir())
	items := []table.Item{{Key: table.Key{Table: table.Catalog, Partition: "p", Sort: "s"}}}
	for location, wantFile := range map[string]bool{"dynamodb.db": true, tabletest.DynamoLocation(t): false} {
		db, err := database.Open(t.Context(), location)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(db.Put(t.Context(), items), db.Close()); err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(location); (err == nil) != wantFile {
			t.Errorf("%s is a file: %t, want %t", location, err == nil, wantFile)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	for location, want := range map[string]string{
		"postgres://me:secret@db/app": "cannot open a postgres:// database",
		"jdbc:mysql://db/app":         "cannot open a jdbc:mysql:// database",
		"dynamodb://":                 "expected dynamodb://PREFIX",
		"dynamodb:etlog":              "expected dynamodb://PREFIX",
		"missing/etlog.db":            "does not exist",
	} {
		db, err := database.Open(t.Context(), location)
		if db != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Open(%q) returned %v, %v; want an error with %q", location, db, err, want)
		}
	}
}
