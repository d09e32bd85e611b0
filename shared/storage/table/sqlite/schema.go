package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// The file's header carries both numbers.
const (
	applicationID = 0x65746c67 // "etlg"
	layoutVersion = 1
	// deferringLayout stands in for layoutVersion while the file holds deferred writes, which the first release would miss.
	deferringLayout = 2
)

// The table has row ids so that blobs stay out of the b-trees that are searched by key.
const schema = `
CREATE TABLE items (
	tab     TEXT NOT NULL,
	part    TEXT NOT NULL,
	sort    TEXT NOT NULL,
	time    TEXT NOT NULL,
	version INTEGER NOT NULL,
	data    BLOB
) STRICT;
CREATE UNIQUE INDEX by_sort ON items (tab, part, sort);
CREATE INDEX by_time ON items (tab, part, time, sort) WHERE time <> '';
PRAGMA application_id = %d;
PRAGMA user_version = %d;`

var errForeign = errors.New("the file is not an etlog database")

// claim creates the schema in a blank file. Any other file is only read.
func (db *DB) claim(ctx context.Context) error {
	const header = `SELECT * FROM pragma_application_id, pragma_user_version, pragma_schema_version`
	if blank, err := isBlank(db.writer.QueryRowContext(ctx, header)); !blank {
		return err
	}
	// Deletes shrink the file. This can only be chosen before the first table, and outside a transaction.
	if _, err := db.writer.ExecContext(ctx, `PRAGMA auto_vacuum = FULL`); err != nil {
		return err
	}
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	// Another process may have been first to the lock.
	if blank, err := isBlank(tx.QueryRowContext(ctx, header)); !blank {
		return err
	}
	if _, err := tx.ExecContext(ctx, fmt.Sprintf(schema, applicationID, layoutVersion)); err != nil {
		return err
	}
	return tx.Commit()
}

// SetDeferring implements table.DB.
func (db *DB) SetDeferring(ctx context.Context, deferring bool) error {
	layout := layoutVersion
	if deferring {
		layout = deferringLayout
	}
	return db.write(ctx, func(tx *transaction) error { return tx.exec(fmt.Sprintf(`PRAGMA user_version = %d`, layout)) })
}

// isBlank fails unless the header is that of a blank file or of a database that this release can use.
func isBlank(header *sql.Row) (bool, error) {
	var application, layout, schemaChanges int
	switch err := header.Scan(&application, &layout, &schemaChanges); {
	case err != nil:
		return false, err
	case application == 0 && layout == 0 && schemaChanges == 0:
		return true, nil
	case application != applicationID:
		return false, errForeign
	case layout != layoutVersion && layout != deferringLayout:
		return false, fmt.Errorf("the file has layout %d and this etlog knows only up to %d: upgrade etlog", layout, deferringLayout)
	}
	return false, nil
}
