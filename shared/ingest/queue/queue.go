// Package queue sends, receives and redrives the messages of etlog's SQS queue.
package queue

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"etlog/shared/formats/gzipped"
)

// Queue is etlog's queue. It is safe for concurrent use.
type Queue struct {
	SQS *sqs.Client
	URL string
}

var regionPattern = regexp.MustCompile(`^https?://sqs\.([a-z0-9-]+)\.amazonaws\.`)

// Config is the default AWS configuration, in the region of the queue with this URL.
func Config(ctx context.Context, url string) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx)
	match := regionPattern.FindStringSubmatch(url)
	if match != nil {
		cfg.Region = match[1]
	}
	if err == nil && cfg.Region == "" {
		err = errors.New("no AWS region is configured: set AWS_REGION")
	}
	return cfg, err
}

// Open uses Config. It sends no request.
func Open(ctx context.Context, url string) (*Queue, error) {
	cfg, err := Config(ctx, url)
	return &Queue{sqs.NewFromConfig(cfg), url}, err
}

// SentAttribute names the message attribute that replaces SQS's send time, in epoch milliseconds.
const SentAttribute = "etlog-sent"

// SentTime returns when a message was first sent, given its SentAttribute and SQS's SentTimestamp.
func SentTime(attribute *string, timestamp string) time.Time {
	for _, text := range []string{aws.ToString(attribute), timestamp} {
		// A time in other units would lie outside these years, which are those of transactions.
		millis, err := strconv.ParseInt(text, 10, 64)
		t := time.UnixMilli(millis)
		if err == nil && t.Year() > 1700 && t.Year() < 2200 {
			return t
		}
	}
	return time.Now()
}

type attributes = map[string]types.MessageAttributeValue

func stamp(at time.Time) attributes {
	return attributes{SentAttribute: {DataType: new("Number"), StringValue: new(strconv.FormatInt(at.UnixMilli(), 10))}}
}

// SQS's limits on a message. Its attributes count toward its size.
const (
	maxBytes      = 1 << 20
	maxAttributes = 10
)

func sizeOf(body string, all attributes) int {
	size := len(body)
	for name, a := range all {
		size += len(name) + len(aws.ToString(a.DataType)) + len(aws.ToString(a.StringValue)) + len(a.BinaryValue)
	}
	return size
}

func pack(body []byte) string { return base64.StdEncoding.EncodeToString(gzipped.Compress(body)) }

// ErrTooLarge means that a body does not fit in a message.
var ErrTooLarge = errors.New("is too large for an SQS message, even compressed")

// Send queues transactions as one message. Those without a timestamp get the given time.
// The service validates them later, and lists the invalid ones among its rejects.
func (q *Queue) Send(ctx context.Context, body []byte, at time.Time) error {
	message, stamped := pack(body), stamp(at)
	if sizeOf(message, stamped) > maxBytes {
		return fmt.Errorf("a body of %d bytes %w: the limit is 1 MB", len(body), ErrTooLarge)
	}
	_, err := q.send(ctx, message, stamped)
	// Only the text of this error tells a queue's own, lower limit from other invalid parameters.
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && strings.Contains(refusal.ErrorMessage(), "must be shorter than") {
		return fmt.Errorf("a body of %d bytes %w: %w", len(body), ErrTooLarge, err)
	}
	return err
}

// SendText queues a message as it is.
func (q *Queue) SendText(ctx context.Context, body string) error {
	_, err := q.send(ctx, body, nil)
	return err
}

func (q *Queue) send(ctx context.Context, body string, all attributes) (id string, err error) {
	input := &sqs.SendMessageInput{QueueUrl: &q.URL, MessageBody: &body, MessageAttributes: all}
	if strings.HasSuffix(q.URL, ".fifo") { // etlog needs neither the order nor the deduplication
		input.MessageGroupId, input.MessageDeduplicationId = new(rand.Text()), new(rand.Text())
	}
	reply, err := q.SQS.SendMessage(ctx, input)
	if err != nil {
		return "", err
	}
	return aws.ToString(reply.MessageId), nil
}
