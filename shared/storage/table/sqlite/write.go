package sqlite

import (
	"context"

	"etlog/shared/storage/table"
)

const (
	whereKey = ` WHERE tab = ?1 AND part = ?2 AND sort = ?3`
	insert   = `INSERT INTO items VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO `
	assign   = ` SET time = ?4, version = ?5, data = ?6`

	putItem     = insert + `UPDATE` + assign
	createItem  = putItem + ` WHERE version = 0`
	replaceItem = `UPDATE items` + assign + whereKey + ` AND version = ?5 - 1`
	deleteItem  = `DELETE FROM items` + whereKey
)

var writeQueries = []string{putItem, createItem, replaceItem, deleteItem}

// Put implements table.DB.
func (db *DB) Put(ctx context.Context, items []table.Item) error {
	items, err := table.AdmitPut(items)
	if err != nil || len(items) == 0 {
		return err
	}
	return db.transact(ctx, func(tx *transaction) error {
		for _, item := range items {
			if _, err := tx.store(putItem, item); err != nil {
				return err
			}
		}
		return nil
	})
}

// Delete implements table.DB.
func (db *DB) Delete(ctx context.Context, keys []table.Key) error {
	keys, err := table.AdmitKeys(keys)
	if err != nil || len(keys) == 0 {
		return err
	}
	return db.transact(ctx, func(tx *transaction) error {
		for _, key := range keys {
			if _, err := tx.statement(deleteItem).Exec(string(key.Table), key.Partition, key.Sort); err != nil {
				return err
			}
		}
		return nil
	})
}

// Swap implements table.DB.
func (db *DB) Swap(ctx context.Context, items []table.Item) (lost []table.Key, err error) {
	items, err = table.AdmitSwap(items)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	err = db.transact(ctx, func(tx *transaction) error {
		for _, item := range items {
			query := replaceItem
			if item.Version == 1 {
				query = createItem
			}
			stored, err := tx.store(query, item)
			if err != nil {
				return err
			}
			if stored == 0 {
				lost = append(lost, item.Key)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lost, nil
}

// store runs a query that takes a whole item, and returns the number of rows it wrote.
func (tx *transaction) store(query string, item table.Item) (int64, error) {
	if len(item.Data) == 0 {
		item.Data = nil // absent, as on DynamoDB
	}
	result, err := tx.statement(query).Exec(string(item.Table), item.Partition, item.Sort, item.Time, item.Version, item.Data)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
