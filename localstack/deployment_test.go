//go:build e2e

package localstack

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"etlog/shared/testing/must"
)

// patience covers a quiet queue on AWS, which may hold a message for 20 seconds, and a cold start.
const patience = 90 * time.Second

// A deployment is a stack and the means to use it.
type deployment struct {
	Stack
	key    string // of scope admin
	sqs    *sqs.Client
	s3     *s3.Client
	lambda *lambda.Client
}

func connect(t *testing.T, outputs, endpoint string) *deployment {
	stack, err := ReadStack(outputs, endpoint)
	must.Succeed(t, err)
	cfg, err := config.LoadDefaultConfig(t.Context())
	must.Succeed(t, err)
	d := &deployment{
		Stack:  stack,
		sqs:    sqs.NewFromConfig(cfg),
		s3:     s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = endpoint != "" }),
		lambda: lambda.NewFromConfig(cfg),
	}
	d.key = d.newKey(t, "admin")
	return d
}

func (d *deployment) newKey(t *testing.T, scope string) string {
	key, err := d.Etlog(t.Context(), "keys", "create", "--scope", scope, "--name", "e2e")
	must.Succeed(t, err)
	t.Cleanup(func() {
		_, err := d.Etlog(context.Background(), "keys", "revoke", key)
		must.Succeed(t, err)
	})
	return key
}

func (d *deployment) enqueue(t *testing.T, body string) {
	t.Helper()
	_, err := d.sqs.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &d.QueueURL, MessageBody: &body})
	must.Succeed(t, err)
}

func (d *deployment) drop(t *testing.T, name string, content []byte) {
	t.Helper()
	_, err := d.s3.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &d.Bucket, Key: &name, Body: bytes.NewReader(content)})
	must.Succeed(t, err)
}

// maintain runs the function as its schedule would. It returns its result and the end of its log.
func (d *deployment) maintain(t *testing.T) (result, log []byte) {
	t.Helper()
	out, err := d.lambda.Invoke(t.Context(), &lambda.InvokeInput{
		FunctionName: &d.MaintainFunction,
		Payload:      []byte(`{"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}`),
		LogType:      lambdatypes.LogTypeTail,
	})
	must.Succeed(t, err)
	log, err = base64.StdEncoding.DecodeString(aws.ToString(out.LogResult))
	must.Succeed(t, err)
	return out.Payload, log
}

type reply struct {
	status int
	body   []byte
}

func (r reply) String() string { return fmt.Sprintf("%d %.1000s", r.status, r.body) }

// call makes one request through the gateway: a POST if there is a body.
func (d *deployment) call(t *testing.T, key, path string, body []byte) reply {
	t.Helper()
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(t.Context(), method, d.URL+path, bytes.NewReader(body))
	must.Succeed(t, err)
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	switch {
	case bytes.HasPrefix(body, []byte("\x1f\x8b")):
		// An HTTP API hands over application/json as text, which would ruin gzip.
		req.Header.Set("Content-Type", "application/gzip")
		req.Header.Set("Content-Encoding", "gzip")
	case body != nil:
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := http.DefaultClient.Do(req)
	must.Succeed(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	must.Succeed(t, err)
	return reply{resp.StatusCode, answer}
}

// list follows a list's pages to the end, and decodes its items as T.
func list[T any](t *testing.T, d *deployment, route string, query url.Values) ([]T, error) {
	t.Helper()
	var items []T
	for cursor := ""; ; {
		r := d.call(t, d.key, route+"?"+query.Encode()+cursor, nil)
		var page struct {
			Items []T
			Next  *string
		}
		if err := json.Unmarshal(r.body, &page, json.MatchCaseInsensitiveNames(true)); err != nil || r.status != http.StatusOK {
			return nil, fmt.Errorf("%s?%s: got %v; want a list", route, query.Encode(), r)
		}
		items = append(items, page.Items...)
		if page.Next == nil {
			return items, nil
		}
		cursor = "&cursor=" + url.QueryEscape(*page.Next)
	}
}

// expect waits until a list holds exactly want.
func expect[T any](t *testing.T, d *deployment, route string, query url.Values, want ...T) {
	t.Helper()
	eventually(t, func() error {
		got, err := list[T](t, d, route, query)
		if err == nil && !cmp.Equal(want, got) {
			err = fmt.Errorf("%s?%s (-want +got):\n%.2000s", route, query.Encode(), cmp.Diff(want, got))
		}
		return err
	})
}

func eventually(t *testing.T, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data) // a Buffer cannot fail
	_ = w.Close()
	return out.Bytes()
}
