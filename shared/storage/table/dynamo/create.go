package dynamo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"etlog/shared/storage/table"
)

// Init creates the missing tables, billed on demand, and waits until all are usable.
// Any number of processes may run it at once.
func (db *DB) Init(ctx context.Context) error {
	_, err := each(ctx, db, table.Names, func(ctx context.Context, name table.Name) (struct{}, error) {
		if err := db.create(ctx, name.In(db.prefix)); err != nil {
			return struct{}{}, fmt.Errorf("create table %s: %w", name.In(db.prefix), err)
		}
		return struct{}{}, nil
	})
	return err
}

func (db *DB) create(ctx context.Context, name string) error {
	_, err := db.client.CreateTable(ctx, definition(name))
	if _, exists := errors.AsType[*types.ResourceInUseException](err); err != nil && !exists {
		return err
	}
	waiter := dynamodb.NewTableExistsWaiter(db.client, func(o *dynamodb.TableExistsWaiterOptions) {
		o.MinDelay, o.MaxDelay = 20*time.Millisecond, 2*time.Second
		o.Retryable = pending
	})
	return waiter.Wait(ctx, &dynamodb.DescribeTableInput{TableName: &name}, 5*time.Minute)
}

func definition(name string) *dynamodb.CreateTableInput {
	input := &dynamodb.CreateTableInput{
		TableName:   &name,
		BillingMode: types.BillingModePayPerRequest,
		KeySchema:   keySchema(table.SortAttribute),
		GlobalSecondaryIndexes: []types.GlobalSecondaryIndex{{
			IndexName:  new(table.TimeIndex),
			KeySchema:  keySchema(table.TimeAttribute),
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
		}},
	}
	for _, attribute := range []string{table.PartitionAttribute, table.SortAttribute, table.TimeAttribute} {
		input.AttributeDefinitions = append(input.AttributeDefinitions,
			types.AttributeDefinition{AttributeName: &attribute, AttributeType: types.ScalarAttributeTypeS})
	}
	return input
}

func keySchema(rangeKey string) []types.KeySchemaElement {
	return []types.KeySchemaElement{
		{AttributeName: new(table.PartitionAttribute), KeyType: types.KeyTypeHash},
		{AttributeName: &rangeKey, KeyType: types.KeyTypeRange},
	}
}

// pending reports whether a table or its time index is still being created.
func pending(_ context.Context, _ *dynamodb.DescribeTableInput, reply *dynamodb.DescribeTableOutput, err error) (bool, error) {
	if _, unseen := errors.AsType[*types.ResourceNotFoundException](err); unseen {
		return true, nil // descriptions lag behind creation
	}
	if err != nil {
		return false, err
	}
	status := reply.Table.TableStatus
	switch status {
	case types.TableStatusCreating:
		return true, nil
	case types.TableStatusActive, types.TableStatusUpdating:
	default:
		return false, fmt.Errorf("it exists with status %s", status)
	}
	indexes := reply.Table.GlobalSecondaryIndexes
	i := slices.IndexFunc(indexes, func(index types.GlobalSecondaryIndexDescription) bool {
		return aws.ToString(index.IndexName) == table.TimeIndex
	})
	if i < 0 {
		return false, fmt.Errorf("it exists without the index %s, so it is not etlog's: choose another prefix", table.TimeIndex)
	}
	return indexes[i].IndexStatus == types.IndexStatusCreating, nil
}
