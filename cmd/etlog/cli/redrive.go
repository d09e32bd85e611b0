package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"etlog/clients/render"
	"etlog/shared/ingest/queue"
)

func (a *app) redriveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "redrive --queue URL", Short: "Move dead letters back into the queue", Args: cobra.NoArgs,
		Long: `Move the messages of the dead-letter queue back into the queue, once their fault is fixed.

Unlike SQS's own redrive, this keeps the time when each was first sent, so that a transaction
without a timestamp is still stored only once. It is safe to interrupt and to run again.`,
		Example: `  etlog redrive --queue "$QUEUE"
  etlog redrive --queue "$QUEUE" --from "$DEAD_LETTER_QUEUE"`,
	}
	url := cmd.Flags().String("queue", "", "the `URL` of the queue, or of its dead-letter queue")
	from := cmd.Flags().String("from", "", "the `URL` of the dead-letter queue (default from the queue's redrive policy)")
	cmd.RunE = runs(func(ctx context.Context, _ []string) error {
		if *url == "" {
			return usagef("name the queue with --queue")
		}
		live, dead, err := queuePair(ctx, *url, *from)
		if err != nil {
			return err
		}
		done, err := live.Redrive(ctx, dead)
		if err != nil && done.Moved == 0 {
			return err
		}
		if err == nil && len(done.Left) > 0 {
			err = errReported
		}
		return cmp.Or(a.printRedriven(done), err)
	})
	return cmd
}

func queuePair(ctx context.Context, url, from string) (live, dead *queue.Queue, err error) {
	q, err := queue.Open(ctx, url)
	if err != nil || from != "" {
		return q, &queue.Queue{SQS: q.SQS, URL: from}, err
	}
	if live, dead, err = q.Pair(ctx); errors.Is(err, queue.ErrUnpaired) {
		err = fmt.Errorf("%w\nName the queue with --queue and its dead-letter queue with --from", err)
	}
	return live, dead, err
}

func (a *app) printRedriven(done queue.Redriven) error {
	if a.json {
		return a.printJSON(done)
	}
	for _, left := range done.Left {
		a.notef("Left %s: %s.", left.ID, left.Reason)
	}
	_, err := fmt.Fprintf(a.stdout, "Moved %s.\n", render.Plural(done.Moved, "message"))
	return err
}
