// Package queue leads to a log through its SQS queue. It stands apart so that only its users link the AWS SDK.
package queue

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	etlog "etlog/clients/go"
	"etlog/shared/ingest/queue"
)

// Open leads to the queue at a URL, with the default AWS configuration. It sends no request.
func Open(ctx context.Context, url string) (etlog.Destination, error) {
	q, err := queue.Open(ctx, url)
	return New(q.SQS, url), err
}

// New leads to the queue at a URL, with one message for each body.
// The service validates them later, and lists the invalid transactions among its rejects.
func New(client *sqs.Client, url string) etlog.Destination {
	q := &queue.Queue{SQS: client, URL: url}
	send := func(ctx context.Context, body []byte, at time.Time) (etlog.Receipt, error) {
		err := q.Send(ctx, body, at)
		if errors.Is(err, queue.ErrTooLarge) {
			err = tooLarge{err}
		}
		return etlog.Receipt{}, err
	}
	// Even if it does not compress, such a body fits in a message.
	return etlog.Destination{Log: url, MaxBody: 700 << 10, Send: send}
}

// tooLarge makes the queue's refusal an etlog.ErrTooLarge.
type tooLarge struct{ error }

func (tooLarge) Is(target error) bool { return target == etlog.ErrTooLarge }
