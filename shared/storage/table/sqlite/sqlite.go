// Package sqlite keeps etlog's tables in one SQLite file, which goroutines and processes may share.
// They must run on one machine: the write-ahead log needs shared memory, which a network file system lacks.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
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
	// Each has a cache of its own, which must therefore stay small.
	readers  *sql.DB
	patience time.Duration
	wal      wal
	// unlocked is set where the files are read without locks.
	unlocked *fileState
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
	_, _ = sqlite.Fdatasync(true) // a commit then does not wait for the file's timestamps, where the system can do that
	db := &DB{patience: patience}
	err = db.connect(path, url.Values{"_query_only": {"true"}}, url.Values{
		"_txlock": {"immediate"},
		// On macOS, only fullfsync reaches the disk.
		"_pragma": {"synchronous(FULL)", "fullfsync(1)", "cache_size(-8192)",
			fmt.Sprintf("journal_size_limit(%d)", walKept), fmt.Sprintf("wal_autocheckpoint(%d)", walPages)},
	})
	if code(err) == sqlite3.SQLITE_CANTOPEN || code(err) == sqlite3.SQLITE_READONLY {
		db.unlocked = stateOf(path)
		err = db.connect(path, db.unlocked.settings(), db.unlocked.settings())
	}
	if err != nil {
		return nil, err
	}
	makePrivate(path)
	return db, nil
}

func (db *DB) connect(path string, readers, writer url.Values) error {
	var errs [2]error
	db.writer, errs[0] = db.pool(path, writer)
	db.readers, errs[1] = db.pool(path, readers)
	if err := cmp.Or(errs[:]...); err != nil { // both have one path, so neither was opened
		return err
	}
	db.writer.SetMaxOpenConns(1)
	db.readers.SetMaxIdleConns(16)

	ctx := context.Background()
	if err := db.setUp(ctx); err != nil {
		return errors.Join(explain(ctx, err), db.Close())
	}
	return nil
}

func (db *DB) pool(path string, settings url.Values) (*sql.DB, error) {
	settings.Set("_busy_timeout", fmt.Sprint(db.patience.Milliseconds()))
	uri := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: settings.Encode()}
	plain, err := sqlite.NewConnector(uri.String())
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector{plain}), nil
}

func (db *DB) setUp(ctx context.Context) error {
	if err := db.claim(ctx); err != nil {
		return err
	}
	if db.unlocked != nil {
		return nil
	}
	return db.startWAL(ctx)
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
	case code(err) == sqlite3.SQLITE_READONLY:
		return fmt.Errorf("%w: %w", table.ErrReadOnly, err)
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
