package cli_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"etlog/cmd/etlog/cli"
	"etlog/shared/ingest/consumer"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/ingest/queue"
	"etlog/shared/storage/database"
	"etlog/shared/storage/table"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

func expectQueueCommand(t *testing.T, stdin string, code int, says string, args ...string) {
	t.Helper()
	var out strings.Builder
	if got := cli.Run(t.Context(), args, strings.NewReader(stdin), &out, &out); got != code || !strings.Contains(out.String(), says) {
		t.Fatalf("etlog %v: exit %d, %s; want %d and %q", args, got, &out, code, says)
	}
}

func queueAttributes(t *testing.T, q *queue.Queue) map[string]string {
	reply, err := q.SQS.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: &q.URL, AttributeNames: []types.QueueAttributeName{"All"}})
	must.Succeed(t, err)
	return reply.Attributes
}

func queueLength(t *testing.T, q *queue.Queue) string {
	a := queueAttributes(t, q)
	return a["ApproximateNumberOfMessages"] + "+" + a["ApproximateNumberOfMessagesNotVisible"]
}

func openQueueLog(t *testing.T) (path string, db table.DB) {
	path = filepath.Join(t.TempDir(), "etlog.db")
	db, err := database.Open(t.Context(), path)
	must.Succeed(t, err)
	t.Cleanup(func() { db.Close() })
	return path, db
}

// serveQueueUntil runs the service until the queue holds so many visible+hidden messages.
func serveQueueUntil(t *testing.T, q *queue.Queue, length string, args ...string) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	code := make(chan int, 1)
	go func() {
		defer stop()
		code <- cli.Run(ctx, append([]string{"serve", "--addr", "127.0.0.1:0", "--queue", q.URL}, args...), nil, io.Discard, t.Output())
	}()
	for ctx.Err() == nil && queueLength(t, q) != length {
		time.Sleep(20 * time.Millisecond)
	}
	late := ctx.Err()
	if stop(); <-code != 0 || late != nil {
		t.Fatalf("the service failed, or left %s messages; want %s", queueLength(t, q), length)
	}
}

func TestServeDrainsWhatIngestQueues(t *testing.T) {
	emulator.Setenv(t)
	q, bucket := ingesttest.Queue(t, nil), ingesttest.NewBucket(t, "")
	path, db := openQueueLog(t)
	ids := ingesttest.Upto(10_030)
	expectQueueCommand(t, ingesttest.Lines(ids[30:]...)+"{broken\n", 1, "Queued", "ingest", "--queue", q.URL, "-")
	for _, id := range ids[1:30] {
		must.Succeed(t, q.SendText(t.Context(), ingesttest.Lines(id)))
	}
	must.Succeed(t, q.SendText(t.Context(), bucket.Put(t, "a.jsonl", ingesttest.Lines(1))))
	// Its bucket is allowed but missing, which an operator can mend: the message must stay.
	must.Succeed(t, q.SendText(t.Context(), ingesttest.Pointer("not-yet", "b.jsonl")))

	t.Setenv(consumer.BucketsVariable, "outranked")
	serveQueueUntil(t, q, "0+1", "--db", path, "--buckets", "not-yet,s3://"+bucket.Name)
	ingesttest.Expect(t, db, ids...)
	if rejects := ingesttest.Rejects(t, db); len(rejects) != 1 || rejects[0].Text != "{broken" {
		t.Errorf("the rejects are %v", rejects)
	}
	expectQueueCommand(t, "", 1, "there is no queue", "serve", "--addr", "127.0.0.1:0", "--db", path, "--queue", q.URL+"-gone")
}

func TestRedrivenTransactionsAreStoredOnce(t *testing.T) {
	emulator.Setenv(t)
	dead := ingesttest.Queue(t, nil)
	policy := fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":1}`, queueAttributes(t, dead)["QueueArn"])
	live := ingesttest.Queue(t, map[string]string{"RedrivePolicy": policy})
	path, db := openQueueLog(t)
	ids := ingesttest.Upto(25)
	for _, id := range ids {
		must.Succeed(t, live.SendText(t.Context(), ingesttest.Lines(id)))
	}
	// Each is stored but never acknowledged, and so becomes a dead letter.
	for range 2 * len(ids) {
		messages, err := live.Receive(t.Context(), 0, time.Hour)
		must.Succeed(t, err)
		(&consumer.Consumer{DB: db}).Consume(t.Context(), messages)
		must.Succeed(t, live.Hide(t.Context(), messages, 0))
	}
	ingesttest.Expect(t, db, ids...)

	expectQueueCommand(t, "", 0, "Moved 25 messages.", "redrive", "--queue", live.URL)
	if got := queueLength(t, live) + " " + queueLength(t, dead); got != "25+0 0+0" {
		t.Fatalf("the queues hold %s", got)
	}
	serveQueueUntil(t, live, "0+0", "--db", path)
	ingesttest.Expect(t, db, ids...)

	expectQueueCommand(t, "", 0, `{"moved":0,"left":[]}`, "redrive", "--queue", live.URL, "--from", dead.URL, "--json")
	expectQueueCommand(t, "", 1, "--from", "redrive", "--queue", ingesttest.Queue(t, nil).URL)
	expectQueueCommand(t, "", 2, "--queue", "redrive")
}
