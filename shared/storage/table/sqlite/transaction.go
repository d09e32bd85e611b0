package sqlite

import (
	"context"
	"database/sql"
	"fmt"

	"etlog/shared/storage/table"
)

// transaction runs the DB's prepared statements. It is not safe for concurrent use.
type transaction struct {
	*sql.Tx
	db    *DB
	bound map[string]*sql.Stmt
}

func (db *DB) bind(tx *sql.Tx) *transaction {
	return &transaction{Tx: tx, db: db, bound: map[string]*sql.Stmt{}}
}

// statement returns the prepared form of query. Statements run without a context, which would be
// watched anew for each row: the transaction's own ends them.
func (tx *transaction) statement(query string) *sql.Stmt {
	if tx.bound[query] == nil {
		tx.bound[query] = tx.Stmt(tx.db.statements[query])
	}
	return tx.bound[query]
}

// transact commits all that write does, or none of it.
func (db *DB) transact(ctx context.Context, write func(*transaction) error) (err error) {
	defer func() { err = explain(ctx, err) }()

	queue, cancel := context.WithTimeout(ctx, db.patience)
	defer cancel()
	conn, err := db.writer.Conn(queue)
	if err != nil {
		if queue.Err() != nil {
			return fmt.Errorf("%w: other writes took more than %s", table.ErrBusy, db.patience)
		}
		return err
	}
	defer conn.Close()
	if err := db.trimWAL(ctx, conn); err != nil {
		return err
	}

	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := write(db.bind(tx)); err != nil {
		return err
	}
	return tx.Commit()
}
