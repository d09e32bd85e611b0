package functions_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/ingest"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/ingest/queue"
	"etlog/shared/storage/journal"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

type (
	httpEvent = events.APIGatewayV2HTTPRequest
	restEvent = events.APIGatewayProxyRequest
	reply     = events.APIGatewayProxyResponse
)

// questions returns a request in the payload of each gateway.
func questions(t *testing.T, key, path string, query url.Values) []any {
	v2, v1 := sample[httpEvent](t, "http-api.json"), sample[restEvent](t, "rest-api.json")
	v2.RawPath, v2.RawQueryString, v2.QueryStringParameters, v2.Headers["authorization"] = path, query.Encode(), nil, "Bearer "+key
	v1.Path, v1.MultiValueQueryStringParameters, v1.QueryStringParameters, v1.Headers["Authorization"] = path, query, nil, "Bearer "+key
	return []any{v2, v1}
}

func (s stack) post(body string) restEvent {
	return restEvent{
		HTTPMethod: http.MethodPost, Path: "/v1/transactions", Headers: map[string]string{"Authorization": "Bearer " + s.key},
		Body: it.Packed(body), IsBase64Encoded: true,
	}
}

func TestSpecificationsExample(t *testing.T) {
	const (
		cell    = `{"type":"delimited","uri":"148.29.12.100/path/to/users.csv","name":"users.csv","delimiter":",","line":5,"column":4}`
		email   = `{"type":"relational","uri":"148.29.12.101:5236","database":"socialapp","table":"users","row":{"id":38},"column":"email"}`
		example = `{"timestamp":"2013-08-13T05:43:03.32344","action":"update","source":` + cell + `,"target":` + email +
			`,"script":{"uri":"https://github.com/cbmi/project/blob/master/parse-users.py","version":"a32f87cb"}}`
	)
	s := newStack(t)
	consumer, api := s.start(t, "ingest"), s.start(t, "api")
	event := sample[events.SQSEvent](t, "sqs.json")
	event.Records = append(event.Records, batchOf(example, it.Packed(example), example).Records...)
	consumer.deliverAll(t, event)
	consumer.deliverAll(t, event)
	log := consumer.log(t)
	if !strings.Contains(log, `"Accepted":7,"FailedMessages":0`) || !strings.Contains(log, `"Rejected":1`) {
		t.Errorf("the metrics are not those of the event:\n%s", log)
	}

	for _, test := range []struct {
		path  string
		query url.Values
		want  []string
	}{
		{"/v1/sources", url.Values{"store": {email}}, []string{`"dataset":"148.29.12.100/path/to/users.csv"`, `"line":5`, `"column":4`, `"exact":true`}},
		{"/v1/targets", url.Values{"store": {cell}}, []string{`"dataset":"148.29.12.101:5236/socialapp.users"`, `"row":{"id":38}`, `"column":"email"`}},
		{"/v1/records", url.Values{"dataset": {"148.29.12.101:5236/socialapp.users"}}, []string{`"row":{"id":38}`, `"line":5`}},
		{"/v1/history", url.Values{"store": {email}}, []string{`"timestamp":"2013-08-13T05:43:03.32344Z"`, `"version":"a32f87cb"`}},
		{"/v1/rejects", nil, []string{`"field":"script"`, "access.log"}},
	} {
		for _, event := range questions(t, s.key, test.path, test.query) {
			got := invoke[reply](t, api, event)
			var page struct{ Items []any }
			missing := func(part string) bool { return !strings.Contains(got.Body, part) }
			if json.Unmarshal([]byte(got.Body), &page, json.MatchCaseInsensitiveNames(true)) != nil || len(page.Items) != 1 || slices.ContainsFunc(test.want, missing) {
				t.Errorf("%s in %T: got %d %s; want one item with %v", test.path, event, got.StatusCode, got.Body, test.want)
			}
		}
	}
	for _, event := range questions(t, "etlog_unknown", "/v1/datasets", nil) {
		got := invoke[reply](t, api, event)
		if got.StatusCode != http.StatusUnauthorized {
			t.Errorf("with an unknown key: got %+v", got)
		}
	}
}

func TestFirstSendTimeOutranksSQS(t *testing.T) {
	s, event := newStack(t), batchOf(it.Lines(1), it.Lines(1), it.Lines(1))
	event.Records[1].Attributes["SentTimestamp"] = "1809517600000"
	event.Records[1].MessageAttributes = map[string]events.SQSMessageAttribute{queue.SentAttribute: {StringValue: new("1709517600000")}}
	event.Records[2].MessageAttributes = map[string]events.SQSMessageAttribute{queue.SentAttribute: {StringValue: new("1709517600000000")}}
	s.start(t, "ingest").deliverAll(t, event)
	got := it.History(t, s.db)
	if len(got) != 1 || got[0].Timestamp != "2024-03-04T02:00:00Z" {
		t.Errorf("got %v; want one write, at the first send time", got)
	}
}

func TestMaintain(t *testing.T) {
	s := newStack(t)
	consumer, random := s.start(t, "ingest"), rand.New(rand.NewPCG(1, 1))
	ids := make([]int, 8000)
	for i := range ids {
		ids[i] = 1 + random.IntN(1<<40)
	}
	for scattered := range slices.Chunk(ids, 1000) {
		consumer.deliverAll(t, batchOf(it.Lines(scattered...)))
	}
	maintain := s.start(t, "maintain")
	done := invoke[journal.Compaction](t, maintain, sample[any](t, "schedule.json"))
	if done.Split == 0 || !strings.Contains(maintain.log(t), "CompactionLag") {
		t.Errorf("got %+v and the log %s; want a split and its metric", done, maintain.log(t))
	}
	it.Expect(t, s.db, slices.Sorted(slices.Values(ids))...)
}

// front returns the setting that puts a handler before DynamoDB. It passes on the requests for which that returns true.
func front(t *testing.T, pass func(w http.ResponseWriter, r *http.Request, body string) bool) string {
	target, err := url.Parse(emulator.DynamoDB(t))
	must.Succeed(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if pass(w, r, string(body)) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return "AWS_ENDPOINT_URL_DYNAMODB=" + server.URL
}

func TestStorageFaultAndItsLogs(t *testing.T) {
	const rowKey = "987654321"
	s := newStack(t)
	refusing := front(t, func(w http.ResponseWriter, _ *http.Request, body string) bool {
		if strings.Contains(body, "public.orders") {
			http.Error(w, `{"__type":"ValidationException","message":"refused"}`, http.StatusBadRequest)
		}
		return !strings.Contains(body, "public.orders")
	})
	consumer, api := s.start(t, "ingest", refusing), s.start(t, "api", refusing)
	order := strings.Replace(it.Lines(987654321), "public.users", "public.orders", 1)
	failed := consumer.deliver(t, batchOf(it.Lines(1), order, "{"+rowKey, it.Lines(2)))
	if !slices.Equal(failed, []string{"1"}) {
		t.Errorf("messages %v failed; want only the one that was not stored", failed)
	}
	it.Expect(t, s.db, 1, 2)
	query := url.Values{"dataset": {"postgres://db/app.public.orders"}, "row": {`{"id":` + rowKey + `}`}}
	for _, event := range append(questions(t, s.key, "/v1/sources", query), s.post(order)) {
		got := invoke[reply](t, api, event)
		if got.StatusCode != http.StatusInternalServerError {
			t.Errorf("got %+v; want a failure", got)
		}
	}

	for _, log := range []string{consumer.log(t), api.log(t)} {
		if !strings.Contains(log, "ValidationException") || !strings.Contains(log, `"requestId"`) {
			t.Errorf("the log does not tell the fault:\n%s", log)
		}
		for line := range strings.Lines(log) {
			if !jsontext.Value(line).IsValid() || strings.Contains(line, s.key) || strings.Contains(line, rowKey) || strings.Contains(line, "dataset=") {
				t.Errorf("a line is no JSON, or holds a key, a row key or a query: %s", line)
			}
		}
	}
}

func TestRepliesComeBeforeTheDeadline(t *testing.T) {
	s := newStack(t)
	silent := front(t, func(_ http.ResponseWriter, r *http.Request, _ string) bool { <-r.Context().Done(); return false })
	const short = "AWS_LAMBDA_FUNCTION_TIMEOUT=4"
	failed := s.start(t, "ingest", silent, short).deliver(t, batchOf(it.Lines(1), "{broken"))
	if len(failed) != 2 {
		t.Errorf("messages %v failed; want both", failed)
	}
	got := invoke[reply](t, s.start(t, "api", silent, short), s.post(it.Lines(1)))
	if got.StatusCode != http.StatusServiceUnavailable || got.Headers["Retry-After"] == "" {
		t.Errorf("got %+v; want to be told to retry", got)
	}
}

func TestRefusalsNameTheLimitInLittleMemory(t *testing.T) {
	s := newStack(t)
	consumer, api := s.start(t, "ingest"), s.start(t, "api")
	value := func(text string) string { return `{"note":` + text + "," + it.Lines(1)[1:] }
	bomb := strings.Repeat("0", 300<<20)
	deep := value(strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000))
	oversized := value(`"` + strings.Repeat("x", 12<<20) + `"`)

	consumer.deliverAll(t, batchOf(it.Packed(bomb), deep, it.Packed(oversized), it.Lines(2)))
	var reasons string
	for _, r := range it.Rejects(t, s.db) {
		reasons += r.Message + "\n"
	}
	for _, test := range []struct {
		body, queueLimit, httpLimit string
		status                      int
	}{
		{bomb, "128 MB", "32 MB", http.StatusRequestEntityTooLarge},
		{deep, "64 levels", "64 levels", http.StatusUnprocessableEntity},
		{oversized, "1 MB", "1 MB", http.StatusUnprocessableEntity},
	} {
		if !strings.Contains(reasons, test.queueLimit) {
			t.Errorf("no reject names %s:\n%s", test.queueLimit, reasons)
		}
		got := invoke[reply](t, api, s.post(test.body))
		if got.StatusCode != test.status || !strings.Contains(got.Body, test.httpLimit) {
			t.Errorf("got %d %.300s; want %d, naming %s", got.StatusCode, got.Body, test.status, test.httpLimit)
		}
	}
	it.Expect(t, s.db, 2)
	consumer.expectSmall(t)
	api.expectSmall(t)
}

func TestMemoryIsFlat(t *testing.T) {
	s, bucket := newStack(t), it.NewBucket(t, "")
	consumer := s.start(t, "ingest", "ETLOG_BUCKETS=other, "+bucket.Name)
	// Values that repeat compress to nothing, yet are held until they are stored.
	wide := strings.Repeat(`{"note":"`+strings.Repeat("x", 100<<10)+`",`+it.Lines(1)[1:], 10)
	bodies := slices.Repeat([]string{it.Packed(wide)}, 150)
	bodies = append(bodies, it.Packed(strings.Repeat(wide, 2*ingest.MaxBody/len(wide))), bucket.Put(t, "wide.gz", strings.Repeat(it.Gzip(wide), 150)))
	consumer.deliverAll(t, batchOf(bodies...))
	want := fmt.Sprintf(`"Accepted":%d,`, 10*(300+2*ingest.MaxBody/len(wide)))
	if !strings.Contains(consumer.log(t), want) {
		t.Errorf("want %s in the log:\n%s", want, consumer.log(t))
	}
	consumer.expectSmall(t)
}
