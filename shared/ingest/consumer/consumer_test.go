package consumer_test

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"etlog/shared/ingest/consumer"
	"etlog/shared/ingest/envelope"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/ingest/queue"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

var sent = time.Date(2024, 3, 4, 2, 0, 0, 0, time.UTC)

// messages numbers bodies from 0.
func messages(bodies ...string) []queue.Message {
	all := make([]queue.Message, len(bodies))
	for i, body := range bodies {
		all[i] = queue.Message{ID: strconv.Itoa(i), Body: body, Sent: sent}
	}
	return all
}

func consume(t *testing.T, c *consumer.Consumer, failed []string, bodies ...string) consumer.Outcome {
	t.Helper()
	outcome := c.Consume(t.Context(), messages(bodies...))
	if !slices.Equal(outcome.Failed, failed) {
		t.Fatalf("messages %v failed; want %v", outcome.Failed, failed)
	}
	return outcome
}

func reading(t *testing.T, b it.Bucket) *consumer.Consumer {
	return &consumer.Consumer{DB: tabletest.SQLite(t), S3: b.S3, Buckets: []string{b.Name}}
}

// expectReject requires one reject, and returns its text.
func expectReject(t *testing.T, c *consumer.Consumer, reason string) string {
	t.Helper()
	rejects := it.Rejects(t, c.DB)
	if len(rejects) != 1 || !strings.Contains(rejects[0].Message, reason) {
		t.Fatalf("got %d rejects, %.600v; want one that says %q", len(rejects), fmt.Sprint(rejects), reason)
	}
	return rejects[0].Text
}

func sns(message string) string {
	body, _ := json.Marshal(map[string]string{"Type": "Notification", "Message": message})
	return string(body)
}

func bridge(detail string) string {
	return `{"id":"1","source":"jobs","detail-type":"lineage","detail":` + detail + `}`
}

func TestSamples(t *testing.T) {
	bucket := it.NewBucket(t, "etlog-landing")
	bucket.Put(t, "day=2024-03-04/load users.jsonl", it.Lines(38))
	paths, _ := filepath.Glob("../../../events/lambda/sqs-*.json")
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var event events.SQSEvent
			text, err := os.ReadFile(path)
			must.Succeed(t, err)
			must.Succeed(t, json.Unmarshal(text, &event, json.MatchCaseInsensitiveNames(true)))
			want := []int{38}
			if strings.HasSuffix(path, "-test.json") {
				want = nil
			}
			c := reading(t, bucket)
			outcome := consume(t, c, nil, event.Records[0].Body)
			if outcome.Rejected > 0 {
				t.Error(it.Rejects(t, c.DB))
			}
			it.Expect(t, c.DB, want...)
		})
	}
}

func TestSpellings(t *testing.T) {
	bucket := it.NewBucket(t, "")
	one, packed := it.Lines(1), it.Packed(it.Lines(1))
	with := func(members string) string { return "{" + members + "," + one[1:] }
	created := func(key string) string {
		return fmt.Sprintf(`{"source":"aws.s3","detail-type":"Object Created","detail":{"bucket":{"name":%q},"object":{"key":%q}}}`, bucket.Name, key)
	}
	bucket.Put(t, "a+b.json", one)
	bucket.Put(t, "c d=.json", one)
	for name, body := range map[string]string{
		"array":              "[" + one + "]",
		"byte order mark":    "\ufeff" + sns(one),
		"padded with space":  " \r\n" + packed + "\r\n",
		"wrapped":            regexp.MustCompile(".{3}").ReplaceAllString(packed, "$0\r\n\t"),
		"URL alphabet":       base64.RawURLEncoding.EncodeToString([]byte(it.Gzip(one))),
		"base64 alone":       base64.StdEncoding.EncodeToString([]byte(one)),
		"packed in SNS":      sns(packed),
		"SNS packed":         it.Packed(sns(one)),
		"EventBridge in SNS": sns(bridge(one)),
		"SNS in EventBridge": bridge(sns(one)),
		"pointer in SNS":     sns(bucket.Put(t, "plain", one)),
		"packed payload":     bucket.Put(t, "packed", packed+"\n"),
		"plus in a key":      sns(created("a+b.json")),
		"encoded key":        created("c+d%3D.json"),

		"key Type":    with(`"Type":"Notification","Message":"hello"`),
		"key Records": with(`"Records":[{"eventName":"ObjectRemoved:Delete","s3":{}}]`),
		"key detail":  with(`"detail-type":"load","detail":{"rows":1}`),
		"key Event":   strings.NewReplacer("script", "Script", "target", "TARGET").Replace(with(`"Event":"s3:TestEvent"`)),
	} {
		t.Run(name, func(t *testing.T) {
			c := reading(t, bucket)
			outcome := consume(t, c, nil, body)
			if outcome.Accepted != 1 || outcome.Rejected != 0 {
				t.Fatalf("got %+v and rejects %v", outcome, it.Rejects(t, c.DB))
			}
			it.Expect(t, c.DB, 1)
		})
	}
}

func TestOtherS3EventsAreAcknowledged(t *testing.T) {
	c := &consumer.Consumer{DB: tabletest.SQLite(t)}
	outcome := consume(t, c, nil,
		`{"Records":[{"eventName":"ObjectRemoved:Delete","s3":{"bucket":{"name":"b"},"object":{"key":"k"}}}]}`,
		`{"source":"aws.s3","detail-type":"Object Deleted","detail":{"bucket":{"name":"b"},"object":{"key":"k"}}}`,
		sns(`{"Event":"s3:TestEvent"}`))
	if outcome.Accepted+outcome.Rejected != 0 {
		t.Errorf("got %+v; want nothing stored", outcome)
	}
}

func TestUnreadableBodiesAreRejectsWithoutSecrets(t *testing.T) {
	const password = "hunter2hunter2"
	private := strings.Replace(it.Lines(1), "load.py", "https://me:"+password+"@git/load.py", 1)
	packed := it.Packed(private + it.Lines(it.Upto(20_000)...))
	damaged := []byte(it.Gzip(private))
	damaged[len(damaged)-6]++
	deep := private
	for range envelope.MaxLayers + 1 {
		deep = it.Packed(deep)
	}
	for name, test := range map[string]struct{ body, reason, keeps string }{
		"blank":         {" \n", "empty", ""},
		"empty SNS":     {sns(""), "empty", ""},
		"prose":         {"not json at all", "not valid JSON", "not json at all"},
		"cut off":       {packed[:len(packed)/8*4], "cut off", "git/load.py"},
		"damaged":       {base64.StdEncoding.EncodeToString(damaged), "checksum", ""},
		"not base64":    {it.Packed(private)[:40] + "!" + it.Packed(private)[40:], "damaged", ""},
		"other base64":  {base64.StdEncoding.EncodeToString([]byte("x" + private)), "neither gzip nor JSON", ""},
		"quoted":        {`"` + it.Packed(private) + `"`, "JSON object", "H4sI***"},
		"in a member":   {bridge(`{"data":"` + it.Packed(private) + `"}`), "script", "H4sI***"},
		"bomb":          {it.Packed(private + strings.Repeat(" ", envelope.MaxText)), "128 MB", "git/load.py"},
		"layers":        {deep, "more than 8 envelopes", ""},
		"other records": {`{"Records":[{"eventSource":"aws:kinesis"}]}`, "script", "aws:kinesis"},
		"subscription":  {`{"Type":"SubscriptionConfirmation","Token":"` + password + `","TopicArn":"arn:jobs"}`, "subscription", "arn:jobs"},
		"bad pointer":   {strings.Replace(it.Pointer("b", "k"), `"k"`, "1", 1), "s3Key", "s3BucketName"},
		"foreign file":  {it.Pointer("payroll", "k"), "ETLOG_BUCKETS", "s3://payroll/k"},
	} {
		t.Run(name, func(t *testing.T) {
			c := &consumer.Consumer{DB: tabletest.SQLite(t)}
			consume(t, c, nil, test.body, it.Lines(2), test.body)
			it.Expect(t, c.DB, 2)
			text := expectReject(t, c, test.reason)
			if !strings.Contains(text, test.keeps) || strings.Contains(text, password) || regexp.MustCompile(`[\w+/]{40}`).MatchString(text) {
				t.Errorf("the reject keeps %.300q; want %q, and no secret or encoding", text, test.keeps)
			}
		})
	}
}

func TestLongMessage(t *testing.T) {
	c := &consumer.Consumer{DB: tabletest.SQLite(t)}
	ids := it.Upto(20_000)
	consume(t, c, nil, it.Packed(it.Lines(ids[:9000]...)+"{broken\n"+it.Lines(ids[9000:]...)))
	it.Expect(t, c.DB, ids...)
	expectReject(t, c, "not valid JSON")
	got := it.History(t, c.DB)[0].Timestamp
	if got != sent.Format(time.RFC3339) {
		t.Errorf("the timestamp is %s; want the send time", got)
	}
}
