package queue_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"etlog/shared/ingest/envelope"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/ingest/queue"
	"etlog/shared/testing/must"
)

func receive(t *testing.T, q *queue.Queue) []queue.Message {
	t.Helper()
	messages, err := q.Receive(t.Context(), 0, time.Hour)
	must.Succeed(t, err)
	return messages
}

// peek returns a queue's one message, and leaves it there.
func peek(t *testing.T, q *queue.Queue) queue.Message {
	t.Helper()
	messages := receive(t, q)
	if len(messages) != 1 {
		t.Fatalf("the queue has %d messages; want 1", len(messages))
	}
	must.Succeed(t, q.Hide(t.Context(), messages, 0))
	return messages[0]
}

// An answer stands in for the emulator in one action, which the emulator lacks or never fails.
type answer struct {
	action string
	status int
	body   string
}

func (a answer) Do(r *http.Request) (*http.Response, error) {
	if r.Header.Get("X-Amz-Target") != "AmazonSQS."+a.action {
		return http.DefaultClient.Do(r)
	}
	return &http.Response{StatusCode: a.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func (a answer) on(q *queue.Queue) *queue.Queue {
	return &queue.Queue{URL: q.URL, SQS: sqs.New(q.SQS.Options(), func(o *sqs.Options) { o.HTTPClient = a })}
}

func TestRedriveFitsTheSendTimeIntoFullMessages(t *testing.T) {
	ten := map[string]types.MessageAttributeValue{}
	for i := range 10 {
		ten[fmt.Sprint("a", i)] = types.MessageAttributeValue{DataType: new("String"), StringValue: new("v")}
	}
	for name, test := range map[string]struct {
		input      sqs.SendMessageInput
		attributes int
	}{
		"ten attributes": {sqs.SendMessageInput{MessageBody: new("{}"), MessageAttributes: ten}, 10},
		"a megabyte":     {sqs.SendMessageInput{MessageBody: new("{" + strings.Repeat(" ", 1<<20-2) + "}")}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			live, dead := it.Queue(t, nil), it.Queue(t, nil)
			test.input.QueueUrl = &dead.URL
			_, err := dead.SQS.SendMessage(t.Context(), &test.input)
			must.Succeed(t, err)
			letter := peek(t, dead)
			if done, err := live.Redrive(t.Context(), dead); err != nil || done.Moved != 1 {
				t.Fatalf("got %+v, %v", done, err)
			}
			moved := peek(t, live)
			content, _ := envelope.Open([]byte(moved.Body))
			if !moved.Sent.Equal(letter.Sent) || !bytes.Equal(content.Text, []byte(letter.Body)) {
				t.Errorf("the copy was sent at %v with %.40q; want %v and the same text", moved.Sent, content.Text, letter.Sent)
			}
			reply, err := live.SQS.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &live.URL, MessageAttributeNames: []string{"All"}})
			must.Succeed(t, err)
			got := reply.Messages[0].MessageAttributes
			if len(got) != test.attributes || got[queue.SentAttribute].StringValue == nil {
				t.Errorf("the copy has the attributes %v; want %d, with the send time", got, test.attributes)
			}
		})
	}
}

func TestRedriveLosesNothing(t *testing.T) {
	t.Parallel()
	live, dead := it.Queue(t, map[string]string{"MaximumMessageSize": "1024"}), it.Queue(t, nil)
	must.Succeed(t, dead.SendText(t.Context(), it.Packed(fmt.Sprint(it.Upto(2000)))))
	if done, err := live.Redrive(t.Context(), dead); err != nil || done.Moved != 0 || len(done.Left) != 1 {
		t.Errorf("with a letter too large: got %+v, %v; want it left", done, err)
	}
	peek(t, dead)

	live = it.Queue(t, nil)
	denied := answer{"SendMessage", http.StatusForbidden, `{"__type":"AccessDenied"}`}
	if done, err := denied.on(live).Redrive(t.Context(), dead); err == nil || done.Moved != 0 {
		t.Errorf("when sending fails: got %+v, %v", done, err)
	}
	peek(t, dead)

	if _, err := dead.Redrive(t.Context(), dead); err == nil {
		t.Error("a queue was redriven into itself")
	}
	undeleted := answer{"DeleteMessageBatch", http.StatusOK, `{"Failed":[{"Id":"0","Code":"InternalError"}]}`}
	if _, err := live.Redrive(t.Context(), undeleted.on(dead)); err == nil || !strings.Contains(err.Error(), "InternalError") {
		t.Errorf("when an entry fails: got %v", err)
	}
	peek(t, live)
}

func TestPairFromTheDeadLetterQueue(t *testing.T) {
	q := it.Queue(t, nil)
	sources := answer{"ListDeadLetterSourceQueues", http.StatusOK, `{"queueUrls":["live"]}`}
	if live, dead, err := sources.on(q).Pair(t.Context()); err != nil || live.URL != "live" || dead.URL != q.URL {
		t.Errorf("got %v, %v, %v", live, dead, err)
	}
	sources.body = `{"queueUrls":["one","another"]}`
	if _, _, err := sources.on(q).Pair(t.Context()); !errors.Is(err, queue.ErrUnpaired) {
		t.Errorf("with two sources: got %v", err)
	}
}

func TestSendToFIFO(t *testing.T) {
	q := it.Queue(t, nil)
	reply, err := q.SQS.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("lineage.fifo"), Attributes: map[string]string{"FifoQueue": "true"}})
	must.Succeed(t, err)
	q.URL = *reply.QueueUrl
	must.Succeed(t, q.Send(t.Context(), []byte("{}"), time.UnixMilli(1709517600000)))
	got := peek(t, q).Sent.UnixMilli()
	if got != 1709517600000 {
		t.Errorf("the message was sent at %d", got)
	}
}
