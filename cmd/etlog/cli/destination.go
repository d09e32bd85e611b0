package cli

import (
	"context"
	"sync"
	"time"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/clients/go/queue"
	"etlog/shared/ingest"
)

// destination opens the queue, if one is given, and else the service or the database.
func (a *app) destination(ctx context.Context, queueURL string) (to etlog.Destination, err error) {
	if err := a.checkQueue(queueURL); err != nil {
		return to, err
	}
	if queueURL == "" {
		client, err := a.client(ctx, creating)
		if err != nil {
			return to, err
		}
		return client.Destination(), nil
	}
	to, err = queue.Open(ctx, queueURL)
	send := to.Send
	to.Send = func(ctx context.Context, body []byte, at time.Time) (etlog.Receipt, error) {
		_, err := send(ctx, body, at)
		return check(body, at), err
	}
	return to, err
}

func (a *app) checkQueue(queueURL string) error {
	if queueURL != "" && (a.url != "" || a.location != "") {
		return usagef("give only one of --queue, --url and --db")
	}
	return nil
}

// check tells at once what the service will make of a queued body.
func check(body []byte, at time.Time) etlog.Receipt {
	batch := ingest.NewBatch()
	defer batch.Release()
	return receiptOf(batch.Add(body, at))
}

func receiptOf(checked ingest.Receipt) etlog.Receipt {
	receipt := etlog.Receipt{Accepted: checked.Accepted}
	for _, r := range checked.Rejected {
		receipt.Rejected = append(receipt.Rejected, etlog.Rejection(r))
	}
	return receipt
}

// lateDestination opens the log only when there is something to send, so that a log that
// cannot be opened is one that is away, and holds up no data.
func (a *app) lateDestination(queueURL string) (etlog.Destination, error) {
	to := (&etlog.Client{URL: a.serviceURL()}).Destination()
	if queueURL != "" {
		to = queue.New(nil, queueURL)
	} else if to.Log == "" {
		to.Log = databaseIdentity(a.databaseLocation())
	}
	var (
		mu     sync.Mutex
		opened etlog.Destination
	)
	open := func(ctx context.Context) (_ etlog.Destination, err error) {
		mu.Lock()
		defer mu.Unlock()
		if opened.Send == nil {
			if opened, err = a.destination(ctx, queueURL); err != nil {
				opened.Send = nil
			}
		}
		return opened, err
	}
	to.Send = func(ctx context.Context, body []byte, at time.Time) (etlog.Receipt, error) {
		opened, err := open(ctx)
		if err != nil {
			return etlog.Receipt{}, err
		}
		return opened.Send(ctx, body, at)
	}
	return to, a.checkQueue(queueURL)
}

func queueFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("queue", "", "send through the SQS queue with this `URL`")
}
