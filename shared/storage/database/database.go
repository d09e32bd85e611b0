// Package database opens the table.DB that a location names. It links every driver, so a Lambda
// function calls dynamo.Open instead.
package database

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/storage/table/sqlite"
)

var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.:-]*://`)

// Open opens dynamodb://PREFIX, or the SQLite file at a path.
func Open(ctx context.Context, location string) (table.DB, error) {
	// A mistyped dynamodb:PREFIX must not become a file.
	if strings.HasPrefix(location, strings.TrimRight(dynamo.Scheme, "/")) {
		return opened(dynamo.Open(ctx, location))
	}
	// The rest of a URL is not repeated: it may hold a password.
	unknown := scheme.FindString(location)
	if unknown != "" {
		return nil, fmt.Errorf("cannot open a %s database: give the path of a SQLite file, or %sPREFIX", unknown, dynamo.Scheme)
	}
	return opened(sqlite.Open(location))
}

// opened keeps a driver's nil pointer from becoming a non-nil interface.
func opened(db table.DB, err error) (table.DB, error) {
	if err != nil {
		return nil, err
	}
	return db, nil
}
