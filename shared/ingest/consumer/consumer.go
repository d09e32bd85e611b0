// Package consumer stores what SQS delivers, for the ingest function and for `etlog serve` alike.
//
// Input that can never be read becomes a reject, and its message is acknowledged. Whatever might
// pass, or be fixed by an operator, fails its message, which SQS then delivers again.
package consumer

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"etlog/shared/ingest"
	"etlog/shared/ingest/envelope"
	"etlog/shared/ingest/queue"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/storage/table"
)

// Consumer stores messages. It is safe for concurrent use.
type Consumer struct {
	DB table.DB
	S3 *s3.Client
	// Buckets are the only ones whose files are read.
	Buckets []string
	// Queue takes the rest of a file when time runs out. Without one, the file's message fails instead.
	Queue *queue.Queue
}

// BucketsVariable names the environment variable that lists a consumer's buckets.
const BucketsVariable = "ETLOG_BUCKETS"

// Open uses the default AWS configuration, and sends no request. The queue's URL may be empty.
// The buckets are comma-separated, each by name or as s3://NAME.
func Open(ctx context.Context, db table.DB, queueURL, buckets string) (*Consumer, error) {
	cfg, err := queue.Config(ctx, queueURL)
	c := &Consumer{DB: db, S3: s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // an emulator has no host name for each bucket
		o.DisableLogOutputChecksumValidationSkipped = true
	})}
	for name := range strings.FieldsSeq(strings.ReplaceAll(buckets, ",", " ")) {
		c.Buckets = append(c.Buckets, strings.TrimSuffix(strings.TrimPrefix(name, "s3://"), "/"))
	}
	if queueURL != "" {
		c.Queue = &queue.Queue{SQS: sqs.NewFromConfig(cfg), URL: queueURL}
	}
	return c, err
}

// Outcome says what became of some messages.
type Outcome struct {
	Accepted, Rejected int
	// Failed holds the ids of the messages that are not wholly stored, and must be delivered again.
	Failed []string
}

// A delivery is a message being worked on.
type delivery struct {
	queue.Message
	// What is left to do once the message is opened.
	long  bool
	files []envelope.File

	failed bool
}

// A run is one call of Consume.
type run struct {
	*Consumer
	store
	batch *ingest.Batch
	// late is when files are handed on, which leaves time to store what was read of them.
	late time.Time
	// advanced says that a file has got further in this run.
	advanced bool
}

// Consume stores messages together, for as long as the context allows.
func (c *Consumer) Consume(ctx context.Context, messages []queue.Message) Outcome {
	r := &run{Consumer: c, store: store{db: c.DB}, batch: ingest.NewBatch()}
	defer func() { r.batch.Release() }()
	if deadline, ok := ctx.Deadline(); ok {
		r.late = deadline.Add(-time.Until(deadline) / 3)
	}

	deliveries := make([]delivery, len(messages))
	for i, m := range messages {
		deliveries[i].Message = m
	}
	pass := func(step func(context.Context, *delivery) error, due func(*delivery) bool) {
		for i := range deliveries {
			d := &deliveries[i]
			if !d.failed && due(d) {
				r.attempt(ctx, d, step)
			}
		}
		r.flush(ctx)
	}
	// Quick work is stored first, so that it never fails for the time that the rest takes.
	pass(r.open, func(*delivery) bool { return true })
	pass(r.readLong, func(d *delivery) bool { return d.long })
	pass(r.readFiles, func(d *delivery) bool { return d.files != nil })

	out := Outcome{Accepted: r.accepted, Rejected: r.rejected}
	for _, d := range deliveries {
		if d.failed {
			out.Failed = append(out.Failed, d.ID)
		}
	}
	if out.Failed != nil {
		slog.WarnContext(ctx, "messages are left for redelivery", "failed", len(out.Failed), "of", len(messages), "outOfTime", ctx.Err() != nil)
	}
	return out
}

func (r *run) attempt(ctx context.Context, d *delivery, step func(context.Context, *delivery) error) {
	if r.halted(ctx) {
		d.failed = true
		return
	}
	if err := telemetry.Catch(func() error { return step(ctx, d) }); err != nil {
		slog.ErrorContext(ctx, "a message could not be read", "messageId", d.ID, "error", err)
		d.failed, r.batch = true, ingest.NewBatch() // a panic may have left the old one in any state
	}
}

// open takes in a message if that is quick, and otherwise leaves its content for a later step.
func (r *run) open(ctx context.Context, d *delivery) error {
	content, err := envelope.Open([]byte(d.Body))
	if err != nil {
		r.batch.Reject(err.Text, "", err.Reason)
	} else if !content.Packed {
		r.batch.Add(content.Text, d.Sent)
	}
	p := newPart(d, r.batch.Take())
	d.long = content.Packed || p.weight > ingest.MaxWeight
	d.files = content.Files
	if !d.long {
		r.add(ctx, p)
	}
	return nil
}

// readLong opens a message anew, since keeping the content of many would take too much memory.
func (r *run) readLong(ctx context.Context, d *delivery) error {
	content, _ := envelope.Open([]byte(d.Body))
	text, _, err := envelope.Decode(bytes.NewReader(content.Text))
	if err != nil {
		return err
	}
	s := &stream{run: r, delivery: d, sent: d.Sent, text: &source{Reader: text}}
	_, err = s.read(ctx, func() bool { return false })
	return err
}
