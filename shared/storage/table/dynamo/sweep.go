package dynamo

import (
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"etlog/shared/storage/table"
)

// Sweep implements table.DB. It scans several parts of the table side by side.
func (db *DB) Sweep(ctx context.Context, name table.Name, prefix string, visit func(table.Item) error) error {
	var turn sync.Mutex
	visitAll := func(ctx context.Context, encoded []attributes) error {
		items, err := decodeAll(name, encoded)
		turn.Lock()
		defer turn.Unlock()
		for i := 0; i < len(items) && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				err = visit(items[i])
			}
		}
		return err
	}
	parts := []int32{0, 1, 2, 3, 4, 5, 6, 7}
	_, err := each(ctx, db, parts, func(ctx context.Context, part int32) (done struct{}, _ error) {
		input := db.scanInput(name, prefix)
		input.Segment, input.TotalSegments = &part, new(int32(len(parts)))
		for pages := dynamodb.NewScanPaginator(db.client, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err == nil {
				err = visitAll(ctx, page.Items)
			}
			if err != nil {
				return done, err
			}
		}
		return done, nil
	})
	return err
}

// Browse implements table.DB.
func (db *DB) Browse(ctx context.Context, name table.Name, prefix string, after table.Key) (items []table.Item, next table.Key, err error) {
	input := db.scanInput(name, prefix)
	if after != (table.Key{}) {
		input.ExclusiveStartKey = encodeKey(after)
	}
	page, err := db.client.Scan(ctx, input)
	if err != nil {
		return nil, next, db.explain(err)
	}
	last := page.LastEvaluatedKey
	if len(last) > 0 {
		item, err := decode(name, last)
		if err != nil {
			return nil, next, err
		}
		next = item.Key
	}
	items, err = decodeAll(name, page.Items)
	return items, next, err
}

func (db *DB) scanInput(name table.Name, prefix string) *dynamodb.ScanInput {
	input := &dynamodb.ScanInput{TableName: new(name.In(db.prefix)), ConsistentRead: new(true)}
	if prefix != "" {
		input.FilterExpression = new("begins_with(" + table.PartitionAttribute + ", :p)")
		input.ExpressionAttributeValues = attributes{":p": text(prefix)}
	}
	return input
}

// Scrub does nothing: DynamoDB gives no access to what was deleted, but through backups.
func (*DB) Scrub(context.Context) error { return nil }
