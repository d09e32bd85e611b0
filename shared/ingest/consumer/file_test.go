package consumer_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/text/encoding/unicode"

	"etlog/shared/ingest"
	"etlog/shared/ingest/consumer"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/ingest/queue"
	"etlog/shared/lineage/jsonstream"
	"etlog/shared/testing/must"
)

// overdue is a context whose time is always as good as up, and that never ends.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Now().Add(-time.Hour), true }

// step consumes a message with no time to spare, and returns the messages that this queues.
func step(t *testing.T, c *consumer.Consumer, bodies ...string) (next []string, accepted int) {
	t.Helper()
	outcome := c.Consume(overdue{t.Context()}, messages(bodies...))
	if outcome.Failed != nil {
		t.Fatalf("messages %v failed", outcome.Failed)
	}
	queued, err := c.Queue.Receive(t.Context(), 0, time.Hour)
	must.Succeed(t, err)
	for _, m := range queued {
		next = append(next, m.Body)
	}
	return next, outcome.Accepted
}

func continuing(t *testing.T, b it.Bucket) *consumer.Consumer {
	c := reading(t, b)
	c.Queue = it.Queue(t, nil)
	return c
}

func TestLargeFilesContinue(t *testing.T) {
	bucket, ids := it.NewBucket(t, ""), it.Upto(14_000)
	lines := it.Lines(ids...)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	must.Succeed(t, err)
	for name, content := range map[string]string{
		"lines":  lines,
		"BOM":    "\ufeff" + strings.ReplaceAll(lines, "\n", "\r\n"),
		"array":  "[" + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",") + "]",
		"gzip":   it.Gzip(it.Lines(ids[:5000]...)) + it.Gzip(it.Lines(ids[5000:]...)),
		"UTF-16": utf16,
		"base64": it.Packed(lines),
	} {
		t.Run(name, func(t *testing.T) {
			c := continuing(t, bucket)
			steps, total := 0, 0
			for next := []string{bucket.Put(t, name, content)}; next != nil; steps++ {
				var accepted int
				next, accepted = step(t, c, next...)
				if accepted == 0 {
					t.Fatal("a step made no progress")
				}
				total += accepted
			}
			rejects := it.Rejects(t, c.DB)
			if steps < 3 || total != len(ids) || len(rejects) > 0 {
				t.Errorf("%d steps took in %d transactions and rejected %v; want 3 or more, %d and none", steps, total, rejects, len(ids))
			}
			it.Expect(t, c.DB, ids...)

			head, err := bucket.S3.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &bucket.Name, Key: &name})
			must.Succeed(t, err)
			history := it.History(t, c.DB)
			want := head.LastModified.Format(time.RFC3339)
			if history[0].Timestamp != want || history[len(ids)-1].Timestamp != want {
				t.Errorf("the timestamps start at %s; want the file's, %s", history[0].Timestamp, want)
			}
		})
	}
}

func TestFilesThatFindNoTimeAreHandedOn(t *testing.T) {
	bucket := it.NewBucket(t, "")
	c := continuing(t, bucket)
	next, _ := step(t, c, bucket.Put(t, "a", it.Lines(1)), bucket.Put(t, "b", it.Lines(2)), it.Lines(3))
	it.Expect(t, c.DB, 1, 3)
	step(t, c, next...)
	it.Expect(t, c.DB, 1, 2, 3)
}

func TestReplacedFileIsNotSpliced(t *testing.T) {
	bucket := it.NewBucket(t, "")
	c := continuing(t, bucket)
	next, accepted := step(t, c, bucket.Put(t, "a", it.Lines(it.Upto(8000)...)))
	bucket.Put(t, "a", it.Lines(it.Upto(9000)...))
	step(t, c, next...)
	it.Expect(t, c.DB, it.Upto(accepted)...)
	expectReject(t, c, "was replaced")
}

func TestRestThatCannotBeQueuedFailsItsMessage(t *testing.T) {
	bucket := it.NewBucket(t, "")
	c := continuing(t, bucket)
	c.Queue = &queue.Queue{SQS: c.Queue.SQS, URL: c.Queue.URL + "-gone"}
	outcome := c.Consume(overdue{t.Context()}, messages(bucket.Put(t, "a", it.Lines(it.Upto(8000)...))))
	if len(outcome.Failed) != 1 {
		t.Errorf("got %+v; want the message to fail", outcome)
	}
}

func TestBadFiles(t *testing.T) {
	bucket := it.NewBucket(t, "")
	giant := `{"value":"` + strings.Repeat("x", jsonstream.MaxValue+5<<20) + `"}` + "\n"
	cut := it.Gzip(it.Lines(1, 2) + `{"script":"` + strings.Repeat("x", 1<<16))
	for name, test := range map[string]struct {
		body, reason string
		stored       []int
	}{
		"missing":     {it.Pointer(bucket.Name, "missing"), "/missing: does not exist", nil},
		"no key":      {it.Pointer(bucket.Name, ""), "names no file", nil},
		"broken line": {bucket.Put(t, "broken", it.Lines(1)+"{oops\n"+it.Lines(2)), "/broken: the transaction is not valid JSON", []int{1, 2}},
		"giant line":  {bucket.Put(t, "giant", it.Gzip(it.Lines(1)+giant+it.Lines(2, 3))), "line 2: a value has more than 16 MB", []int{1, 2, 3}},
		"giant CR":    {bucket.Put(t, "cr", it.Gzip(strings.ReplaceAll(it.Lines(1)+giant+it.Lines(2, 3), "\n", "\r"))), "from line 1 to line 2: a value", []int{1, 2, 3}},
		"bomb":        {bucket.Put(t, "bomb", strings.Repeat(it.Gzip(strings.Repeat("\x00", 1<<20)), 4000)), "from line 1 on: a value has more than 16 MB", nil},
		"cut gzip":    {bucket.Put(t, "cut", cut[:len(cut)-12]), "is damaged, and not read from line 3 on", []int{1, 2}},
		"false gzip":  {bucket.Put(t, "false", "\x1f\x8bnothing of the kind"), "is damaged", nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := reading(t, bucket)
			consume(t, c, nil, test.body)
			it.Expect(t, c.DB, test.stored...)
			expectReject(t, c, test.reason)
		})
	}
}

func TestFileOfAnotherKindIsGivenUp(t *testing.T) {
	bucket := it.NewBucket(t, "")
	c := reading(t, bucket)
	var csv strings.Builder
	for id := range 300_000 {
		fmt.Fprintf(&csv, "u%d,free,NL\n", id)
	}
	outcome := consume(t, c, nil, bucket.Put(t, "users.csv", csv.String()), bucket.Put(t, "_SUCCESS", ""))
	if outcome.Rejected > ingest.MaxRejects+2 || !strings.Contains(fmt.Sprint(it.Rejects(t, c.DB)), "first 10000 values are no transactions") {
		t.Errorf("got %+v; want reading to stop at the limit, and say so", outcome)
	}
}

type tampering func(*http.Response)

func (tamper tampering) Do(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultClient.Do(r)
	if err == nil {
		tamper(response)
	}
	return response, err
}

func TestFaultsOfS3FailOnlyTheirMessage(t *testing.T) {
	bucket := it.NewBucket(t, "")
	refuse := func(status int, code string) tampering {
		return func(r *http.Response) {
			r.Body.Close()
			r.StatusCode, r.Body = status, io.NopCloser(strings.NewReader("<Error><Code>"+code+"</Code></Error>"))
		}
	}
	for name, tamper := range map[string]tampering{
		"denied":    refuse(http.StatusForbidden, "AccessDenied"),
		"slow down": refuse(http.StatusServiceUnavailable, "SlowDown"),
		"broken off": func(r *http.Response) {
			r.Body = struct {
				io.Reader
				io.Closer
			}{io.MultiReader(io.LimitReader(r.Body, 60), iotest.ErrReader(io.ErrUnexpectedEOF)), r.Body}
		},
	} {
		t.Run(name, func(t *testing.T) {
			bodies := []string{bucket.Put(t, "a", it.Lines(1)), it.Lines(2), bucket.Put(t, "b", it.Gzip(it.Lines(3)))}
			c := reading(t, bucket)
			c.S3 = s3.New(bucket.S3.Options(), func(o *s3.Options) { o.HTTPClient, o.RetryMaxAttempts = tamper, 1 })
			outcome := consume(t, c, []string{"0", "2"}, bodies...)
			if outcome.Rejected > 0 {
				t.Error(it.Rejects(t, c.DB))
			}
			it.Expect(t, c.DB, 2)
			c.S3 = bucket.S3
			consume(t, c, nil, bodies...)
			it.Expect(t, c.DB, 1, 2, 3)
		})
	}
}

func TestADownloadThatIsResetGoesOnWhereItWas(t *testing.T) {
	bucket, ids := it.NewBucket(t, ""), it.Upto(25_000)
	c := continuing(t, bucket)
	var reset tampering = func(r *http.Response) {
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(io.LimitReader(r.Body, 3<<20), iotest.ErrReader(io.ErrUnexpectedEOF)), r.Body}
	}
	c.S3 = s3.New(bucket.S3.Options(), func(o *s3.Options) { o.HTTPClient = reset })
	before := consume(t, c, nil, bucket.Put(t, "long", it.Lines(ids...)))

	c.S3 = bucket.S3
	rest := must.Value(c.Queue.Receive(t.Context(), time.Second, time.Minute))
	after := c.Consume(t.Context(), rest)
	if before.Accepted == 0 || before.Accepted+after.Accepted != len(ids) || before.Rejected+after.Rejected > 0 {
		t.Errorf("before the reset %+v, and after it %+v; want each of %d lines once", before, after, len(ids))
	}
	it.Expect(t, c.DB, ids...)
}
