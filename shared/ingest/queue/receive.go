package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// Message is a received message.
type Message struct {
	ID, Body string
	// Sent is when it was first sent.
	Sent time.Time

	receipt    *string
	attributes attributes
	origin     string // the ARN of the queue that gave up on it, if SQS says
}

// PageSize is the most messages that one call to SQS handles.
const PageSize = 10

// Receive waits for a page of messages. They stay hidden for the given time or, if that is 0, for the queue's own.
func (q *Queue) Receive(ctx context.Context, wait, hidden time.Duration) ([]Message, error) {
	reply, err := q.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &q.URL, MaxNumberOfMessages: PageSize, WaitTimeSeconds: int32(wait.Seconds()), VisibilityTimeout: int32(hidden.Seconds()),
		MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
	})
	if err != nil {
		return nil, err
	}
	messages := make([]Message, len(reply.Messages))
	for i, m := range reply.Messages {
		messages[i] = Message{
			ID: aws.ToString(m.MessageId), Body: aws.ToString(m.Body),
			Sent:    SentTime(m.MessageAttributes[SentAttribute].StringValue, m.Attributes["SentTimestamp"]),
			receipt: m.ReceiptHandle, attributes: m.MessageAttributes, origin: m.Attributes["DeadLetterQueueSourceArn"],
		}
	}
	return messages, nil
}

// Delete acknowledges messages.
func (q *Queue) Delete(ctx context.Context, messages []Message) error {
	return inPages(messages, func(id, receipt *string) types.DeleteMessageBatchRequestEntry {
		return types.DeleteMessageBatchRequestEntry{Id: id, ReceiptHandle: receipt}
	}, func(entries []types.DeleteMessageBatchRequestEntry) ([]types.BatchResultErrorEntry, error) {
		reply, err := q.SQS.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: &q.URL, Entries: entries})
		if err != nil {
			return nil, err
		}
		return reply.Failed, nil
	})
}

// Hide keeps messages from other receivers for a time from now on. No time at all hands them back.
func (q *Queue) Hide(ctx context.Context, messages []Message, d time.Duration) error {
	return inPages(messages, func(id, receipt *string) types.ChangeMessageVisibilityBatchRequestEntry {
		return types.ChangeMessageVisibilityBatchRequestEntry{Id: id, ReceiptHandle: receipt, VisibilityTimeout: int32(d.Seconds())}
	}, func(entries []types.ChangeMessageVisibilityBatchRequestEntry) ([]types.BatchResultErrorEntry, error) {
		reply, err := q.SQS.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &q.URL, Entries: entries})
		if err != nil {
			return nil, err
		}
		return reply.Failed, nil
	})
}

// inPages makes a batch call for each page of messages. SQS fails single entries within a successful reply.
func inPages[Entry any](messages []Message, entry func(id, receipt *string) Entry, call func([]Entry) ([]types.BatchResultErrorEntry, error)) error {
	var refusals []error
	for page := range slices.Chunk(messages, PageSize) {
		entries := make([]Entry, len(page))
		for i, m := range page {
			entries[i] = entry(new(strconv.Itoa(i)), m.receipt)
		}
		failed, err := call(entries)
		if err != nil {
			return err
		}
		for _, f := range failed {
			refusals = append(refusals, fmt.Errorf("SQS refused an entry: %s", aws.ToString(f.Code)))
		}
	}
	return errors.Join(refusals...)
}

// Settings are those attributes of a queue that etlog acts on.
type Settings struct {
	// Visibility is how long a received message stays hidden.
	Visibility time.Duration

	arn, redrivePolicy string
	maxBytes           int
}

// Settings reads the queue's settings.
func (q *Queue) Settings(ctx context.Context) (Settings, error) {
	reply, err := q.SQS.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &q.URL, AttributeNames: []types.QueueAttributeName{"All"}})
	if _, missing := errors.AsType[*types.QueueDoesNotExist](err); missing {
		return Settings{}, fmt.Errorf("there is no queue at %s", q.URL)
	} else if err != nil {
		return Settings{}, fmt.Errorf("the queue at %s cannot be read: %w", q.URL, err)
	}
	number := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(reply.Attributes[name]); err == nil {
			return n
		}
		return otherwise
	}
	return Settings{
		Visibility: time.Duration(number("VisibilityTimeout", 30)) * time.Second,
		arn:        reply.Attributes["QueueArn"], redrivePolicy: reply.Attributes["RedrivePolicy"],
		maxBytes: number("MaximumMessageSize", maxBytes),
	}, nil
}
