package consumer

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"etlog/shared/ingest/queue"
)

// Drain does for itself what an event source mapping does for a function, with like settings.
const (
	batchLength = 1000
	batchBytes  = 6 << 20
	batchWindow = time.Second
	batchTime   = 2 * time.Minute

	longPoll = 20 * time.Second
	// respite follows a batch that failed as a whole, so that an outage does not use up messages' deliveries.
	respite = 2 * time.Second
)

// Drain consumes the Queue until the context ends. It fails only if it cannot start.
func (c *Consumer) Drain(ctx context.Context) error {
	settings, err := c.Queue.Settings(ctx)
	if err != nil && ctx.Err() == nil {
		return err
	}
	for ctx.Err() == nil {
		messages, err := c.gather(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Error("the queue cannot be read", "error", err)
		}
		failed := err != nil
		if len(messages) > 0 && !c.settle(ctx, messages, settings.Visibility) {
			failed = true
		}
		if failed {
			select {
			case <-ctx.Done():
			case <-time.After(respite):
			}
		}
	}
	return nil
}

// gather waits for a message, and adds those that are ready behind it.
func (c *Consumer) gather(ctx context.Context) ([]queue.Message, error) {
	var (
		messages []queue.Message
		size     int
	)
	page, err := c.Queue.Receive(ctx, longPoll, 0)
	start := time.Now()
	for {
		messages = append(messages, page...)
		for _, m := range page {
			size += len(m.Body)
		}
		if len(page) < queue.PageSize || len(messages) >= batchLength || size >= batchBytes || time.Since(start) >= batchWindow {
			return messages, err
		}
		page, err = c.Queue.Receive(ctx, time.Second, 0)
	}
}

// settle consumes messages and deletes those that are stored. It reports whether there were any.
func (c *Consumer) settle(ctx context.Context, messages []queue.Message, visibility time.Duration) bool {
	working, cancel := context.WithTimeout(ctx, batchTime)
	defer cancel()
	hidden := batchTime + longPoll
	if visibility < hidden {
		// Slow work must not be delivered again meanwhile.
		extension := time.AfterFunc(max(visibility/2, time.Second), func() {
			if err := c.Queue.Hide(working, messages, hidden); err != nil && working.Err() == nil {
				slog.Warn("messages cannot be kept hidden, and may be read twice", "error", err)
			}
		})
		defer extension.Stop()
	}
	failed := c.Consume(working, messages).Failed
	stored := slices.DeleteFunc(slices.Clone(messages), func(m queue.Message) bool { return slices.Contains(failed, m.ID) })

	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), longPoll)
	defer cancel()
	if err := c.Queue.Delete(finishing, stored); err != nil {
		slog.Warn("stored messages cannot be deleted, and will be read again", "error", err)
	}
	return len(stored) > 0
}
