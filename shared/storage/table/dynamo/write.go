package dynamo

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"etlog/shared/storage/table"
)

// maxWrites items of the greatest size stay below a request's 16 MB, even as base64.
const maxWrites = 25

// Put implements table.DB.
func (db *DB) Put(ctx context.Context, items []table.Item) error {
	items, err := table.AdmitPut(items)
	if err != nil {
		return err
	}
	return write(ctx, db, items, func(item table.Item) (table.Name, types.WriteRequest) {
		return item.Table, types.WriteRequest{PutRequest: &types.PutRequest{Item: encode(item)}}
	})
}

// Delete implements table.DB.
func (db *DB) Delete(ctx context.Context, keys []table.Key) error {
	keys, err := table.AdmitKeys(keys)
	if err != nil {
		return err
	}
	return write(ctx, db, keys, func(key table.Key) (table.Name, types.WriteRequest) {
		return key.Table, types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: encodeKey(key)}}
	})
}

// write sends one request for each change, in batches. The changes' keys must differ.
func write[Change any](ctx context.Context, db *DB, changes []Change, request func(Change) (table.Name, types.WriteRequest)) error {
	_, err := each(ctx, db, slices.Collect(slices.Chunk(changes, maxWrites)), func(ctx context.Context, batch []Change) (struct{}, error) {
		todo := map[string][]types.WriteRequest{}
		for _, change := range batch {
			name, r := request(change)
			todo[name.In(db.prefix)] = append(todo[name.In(db.prefix)], r)
		}
		return struct{}{}, db.drain(ctx, len(batch), func() (left int, err error) {
			reply, err := db.client.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{RequestItems: todo})
			if err != nil {
				return 0, err
			}
			todo = reply.UnprocessedItems
			for _, rest := range todo {
				left += len(rest)
			}
			return left, nil
		})
	})
	return err
}

// Swap implements table.DB. When a reply goes missing, the retry finds the item changed by the first
// attempt: an item reported as lost may have been stored after all.
func (db *DB) Swap(ctx context.Context, items []table.Item) (lost []table.Key, err error) {
	items, err = table.AdmitSwap(items)
	if err != nil {
		return nil, err
	}
	stored, err := each(ctx, db, items, db.swap)
	for i, ok := range stored {
		if !ok {
			lost = append(lost, items[i].Key)
		}
	}
	return lost, err
}

// swap stores item if it directly follows the stored version.
func (db *DB) swap(ctx context.Context, item table.Item) (stored bool, err error) {
	input := &dynamodb.PutItemInput{TableName: new(item.Table.In(db.prefix)), Item: encode(item)}
	if item.Version == 1 {
		input.ConditionExpression = new("attribute_not_exists(" + table.VersionAttribute + ")")
	} else {
		input.ConditionExpression = new(table.VersionAttribute + " = :v")
		input.ExpressionAttributeValues = attributes{":v": number(item.Version - 1)}
	}
	_, err = db.client.PutItem(ctx, input)
	if _, failed := errors.AsType[*types.ConditionalCheckFailedException](err); failed {
		return false, nil
	}
	return err == nil, err
}
