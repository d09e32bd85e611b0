package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"etlog/shared/storage/table"
)

// A transaction lends its connection to one call at a time. It is a table.Reader.
type transaction struct {
	ctx context.Context

	mu   sync.Mutex
	conn *conn
	// err refuses all further calls. After a fault SQLite may have rolled back, and would commit each on its own.
	err       error
	committed bool
}

var errEnded = errors.New("the transaction has ended")

func (tx *transaction) use(ctx context.Context, call func(*conn) error) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := cmp.Or(ctx.Err(), tx.ctx.Err(), tx.err); err != nil {
		return err
	}
	tx.err = explain(tx.ctx, call(tx.conn))
	return tx.err
}

// transact lends a connection to work, and rolls back what that has not committed.
func transact(ctx context.Context, pooled *sql.Conn, work func(*transaction) error) error {
	return pooled.Raw(func(raw any) error {
		tx := &transaction{ctx: ctx, conn: raw.(*conn)}
		defer tx.end()
		return work(tx)
	})
}

func (tx *transaction) exec(query string) error {
	return tx.use(tx.ctx, func(c *conn) error {
		_, err := c.exec(query)
		return err
	})
}

func (tx *transaction) end() {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.err = errEnded
	tx.conn.endCache(tx.committed)
	_, _ = tx.conn.exec(`ROLLBACK`) // it fails if nothing is left to roll back
}

// togetherKey leads from a context to the transaction of a DB's Together.
type togetherKey struct{ db *DB }

// Together implements table.DB. Other writers wait until it ends, and readers see all of it or none.
func (db *DB) Together(ctx context.Context, calls func(context.Context) error) error {
	return db.write(ctx, func(tx *transaction) error {
		if err := tx.use(ctx, (*conn).useCache); err != nil {
			return err
		}
		return calls(context.WithValue(ctx, togetherKey{db}, tx))
	})
}

// Atomic implements table.DB.
func (*DB) Atomic() bool { return true }

// read runs work in the context's transaction, or else on a snapshot of its own.
func (db *DB) read(ctx context.Context, work func(*transaction) error) error {
	if tx, ok := ctx.Value(togetherKey{db}).(*transaction); ok {
		return work(tx)
	}
	pooled, err := db.readers.Conn(ctx)
	if err != nil {
		return explain(ctx, err)
	}
	defer pooled.Close()
	err = transact(ctx, pooled, func(tx *transaction) error {
		if err := tx.exec(`BEGIN`); err != nil {
			return err
		}
		return work(tx)
	})
	return cmp.Or(db.unlocked.check(), err)
}

// write runs work in the context's transaction, or else in one of its own.
func (db *DB) write(ctx context.Context, work func(*transaction) error) error {
	if tx, ok := ctx.Value(togetherKey{db}).(*transaction); ok {
		return work(tx)
	}
	queue, cancel := context.WithTimeout(ctx, db.patience)
	defer cancel()
	pooled, err := db.writer.Conn(queue)
	switch {
	case err != nil && ctx.Err() == nil && queue.Err() != nil:
		return fmt.Errorf("%w: other writes took more than %s", table.ErrBusy, db.patience)
	case err != nil:
		return explain(ctx, err)
	}
	defer pooled.Close()
	if err := db.trimWAL(ctx, pooled); err != nil {
		return explain(ctx, err)
	}
	begin := func(c *conn) error {
		_, err := c.ExecContext(ctx, `BEGIN IMMEDIATE`, nil) // the context ends a wait for another process
		return err
	}
	return transact(ctx, pooled, func(tx *transaction) error {
		if err := tx.use(ctx, begin); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		err := tx.exec(`COMMIT`)
		tx.committed = err == nil
		return err
	})
}
