package queue_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	etlog "etlog/clients/go"
	"etlog/clients/go/queue"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/testing/must"
)

func TestOnlyABodyPastTheQueuesLimitIsTooLarge(t *testing.T) {
	q := it.Queue(t, map[string]string{"MaximumMessageSize": "1024"})
	to := queue.New(q.SQS, q.URL)
	if _, err := to.Send(t.Context(), fmt.Append(nil, it.Upto(2000)), time.Now()); !errors.Is(err, etlog.ErrTooLarge) {
		t.Errorf("got %v; want ErrTooLarge, on which a batch is sent in parts", err)
	}
	_, err := to.Send(t.Context(), []byte(it.Lines(1)), time.Now())
	must.Succeed(t, err)
	if messages, err := q.Receive(t.Context(), 0, 0); err != nil || len(messages) != 1 {
		t.Errorf("the queue has %d messages, %v; want the short one", len(messages), err)
	}
}
