package dynamo

import (
	"context"
	"errors"
)

// Together implements table.DB. DynamoDB makes each write durable on its own.
func (*DB) Together(ctx context.Context, calls func(context.Context) error) error { return calls(ctx) }

// Atomic implements table.DB.
func (*DB) Atomic() bool { return false }

// SetDeferring implements table.DB.
func (*DB) SetDeferring(context.Context, bool) error { return errors.ErrUnsupported }
