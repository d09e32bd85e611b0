package dynamo

import "context"

// Together implements table.DB. DynamoDB makes each write durable on its own.
func (*DB) Together(ctx context.Context, calls func(context.Context) error) error { return calls(ctx) }

// Atomic implements table.DB.
func (*DB) Atomic() bool { return false }
