// Package sqlite keeps etlog's tables in one SQLite file, which goroutines and processes may share.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"etlog/shared/storage/table"
)

// DB is a table.DB in a SQLite file. Each write is one transaction, and a View reads one snapshot.
type DB struct {
	// writer has one connection, so this process's writes queue here rather than poll the file's lock.
	writer *sql.DB
	// readers has no bound, so a read never waits for a View to end, not even from inside one.
	readers    *sql.DB
	statements map[string]*sql.Stmt
	patience   time.Duration
	wal        wal
}

var _ table.DB = (*DB)(nil)

// Open opens the database at path, and creates it if the file is missing or empty.
func Open(path string) (*DB, error) {
	db, err := open(path, 20*time.Second)
	if err != nil {
		return nil, fmt.Errorf("open database %q: %w", path, err)
	}
	return db, nil
}

// open returns a DB that waits for a lock as long as patience, then fails with table.ErrBusy.
func open(path string, patience time.Duration) (*DB, error) {
	path, err := locate(path)
	if err != nil {
		return nil, err
	}
	db := &DB{statements: map[string]*sql.Stmt{}, patience: patience}
	db.writer, err = db.pool(path, url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"synchronous(FULL)", "cache_size(-4096)", fmt.Sprintf("journal_size_limit(%d)", walKept)},
	})
	if err != nil {
		return nil, err
	}
	db.writer.SetMaxOpenConns(1)
	db.readers, err = db.pool(path, url.Values{"_query_only": {"true"}})
	if err != nil {
		return nil, errors.Join(err, db.writer.Close())
	}
	db.readers.SetMaxIdleConns(8)

	ctx := context.Background()
	if err := db.setUp(ctx); err != nil {
		return nil, errors.Join(explain(ctx, err), db.Close())
	}
	return db, nil
}

// locate makes path absolute and names the mistakes that SQLite reports only as "unable to open".
func locate(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist", filepath.Dir(path))
	}
	switch file, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
	case err != nil:
		return "", err
	case file.IsDir():
		return "", errors.New("it is a folder")
	case file.Size() == 1: // SQLite would take it for empty and overwrite it
		return "", errForeign
	}
	return path, nil
}

func (db *DB) pool(path string, settings url.Values) (*sql.DB, error) {
	settings.Set("_busy_timeout", fmt.Sprint(db.patience.Milliseconds()))
	uri := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: settings.Encode()}
	return sql.Open("sqlite", uri.String())
}

func (db *DB) setUp(ctx context.Context) error {
	if err := db.claim(ctx); err != nil {
		return err
	}
	if err := db.startWAL(ctx); err != nil {
		return err
	}
	for pool, queries := range map[*sql.DB][]string{db.writer: writeQueries, db.readers: readQueries} {
		for _, query := range queries {
			statement, err := pool.PrepareContext(ctx, query)
			if err != nil {
				return err
			}
			db.statements[query] = statement
		}
	}
	return nil
}

// Grace is 0, because a View reads one snapshot.
func (*DB) Grace() time.Duration { return 0 }

// Init does nothing: Open has created the tables.
func (*DB) Init(context.Context) error { return nil }

// Close closes the file. The last process to do so folds the write-ahead log into it.
func (db *DB) Close() error {
	return errors.Join(db.readers.Close(), db.writer.Close())
}

// explain turns the error of a failed call into the one that its caller acts on.
func explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case code(err) == sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%w: %w", table.ErrBusy, err)
	case code(err) == sqlite3.SQLITE_NOTADB:
		return errForeign
	}
	return err
}

// code is the primary result code of a SQLite error, and 0 for any other.
func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}
