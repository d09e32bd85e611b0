// Package ingesttest gives tests transactions to send, places to send them, and ways to see what arrived.
package ingesttest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	etlog "etlog/clients/go"
	"etlog/shared/api"
	"etlog/shared/formats/gzipped"
	"etlog/shared/ingest/queue"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

// The datasets of Lines.
const (
	Source = "s3://landing/users.csv"
	Target = "postgres://db:5432/app.public.users"
)

// Lines returns JSON Lines without timestamps, each of which moves line id of Source to row id of Target.
func Lines(ids ...int) string {
	var text strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&text, `{"script":{"uri":"load.py"},"source":{"type":"delimited","dataset":%q,"line":%d},`+
			`"target":{"type":"relational","dataset":%q,"row":{"id":%[2]d}}}`+"\n", Source, id, Target)
	}
	return text.String()
}

// Upto returns the ids from 1 to n.
func Upto(n int) []int {
	ids := make([]int, n)
	for i := range ids {
		ids[i] = i + 1
	}
	return ids
}

// Gzip compresses text.
func Gzip(text string) string { return string(gzipped.Compress([]byte(text))) }

// Packed returns base64 of gzip.
func Packed(text string) string { return base64.StdEncoding.EncodeToString([]byte(Gzip(text))) }

// Pointer returns an extended client's message.
func Pointer(bucket, key string) string {
	return fmt.Sprintf(`["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":%q,"s3Key":%q}]`, bucket, key)
}

// Queue creates a queue on the emulator.
func Queue(t testing.TB, attributes map[string]string) *queue.Queue {
	t.Helper()
	client := sqs.NewFromConfig(emulator.Config(emulator.SQS(t)))
	reply, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new(rand.Text()), Attributes: attributes})
	must.Succeed(t, err)
	return &queue.Queue{SQS: client, URL: *reply.QueueUrl}
}

// Bucket is a bucket on the emulator.
type Bucket struct {
	Name string
	S3   *s3.Client
}

// NewBucket creates a bucket. Without a name it gets a new one.
func NewBucket(t testing.TB, name string) Bucket {
	t.Helper()
	if name == "" {
		name = strings.ToLower(rand.Text())
	}
	b := Bucket{name, s3.NewFromConfig(emulator.Config(emulator.SQS(t)), func(o *s3.Options) { o.UsePathStyle = true })}
	_, err := b.S3.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	must.Succeed(t, err)
	return b
}

// Put uploads a file and returns a Pointer to it.
func (b Bucket) Put(t testing.TB, key, content string) string {
	t.Helper()
	_, err := b.S3.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: strings.NewReader(content)})
	must.Succeed(t, err)
	return Pointer(b.Name, key)
}

// Ask returns all items of a list, and none for an unknown dataset.
func Ask[T any](t testing.TB, db table.DB, list etlog.List, parameters url.Values) (items []T) {
	t.Helper()
	handler := api.New(db, api.Options{Keyless: true})
	parameters.Set("limit", "1000")
	for {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "http://localhost/v1/"+string(list)+"?"+parameters.Encode(), nil))
		var page struct {
			Items []T
			Next  *string
		}
		if w.Code != http.StatusOK && w.Code != http.StatusNotFound {
			t.Fatalf("%s: %s", list, w.Body)
		}
		must.Succeed(t, json.NewDecoder(bytes.NewReader(w.Body.Bytes())).Decode(&page))
		items = append(items, page.Items...)
		if page.Next == nil {
			return items
		}
		parameters.Set("cursor", *page.Next)
	}
}

// Row is a store of Target.
type Row struct{ Row struct{ ID json.Number } }

// ID returns the row's id.
func (r Row) ID() int {
	id, _ := strconv.Atoi(r.Row.ID.String())
	return id
}

// Write is a transaction that wrote Target.
type Write struct {
	Timestamp string
	Target    Row
}

// History returns the writes of Target.
func History(t testing.TB, db table.DB) []Write {
	t.Helper()
	return Ask[Write](t, db, etlog.History, url.Values{"dataset": {Target}})
}

// Stored returns the row of each write of Target, in ascending order.
func Stored(t testing.TB, db table.DB) (ids []int) {
	t.Helper()
	for _, w := range History(t, db) {
		ids = append(ids, w.Target.ID())
	}
	slices.Sort(ids)
	return ids
}

// Expect requires that just these rows of Target were written, each once.
func Expect(t testing.TB, db table.DB, ids ...int) {
	t.Helper()
	if got := Stored(t, db); !slices.Equal(got, ids) {
		t.Fatalf("stored %d rows, %v; want %d, %v", len(got), got[:min(len(got), 20)], len(ids), ids[:min(len(ids), 20)])
	}
}

// Rejects returns the rejects, each with all its text.
func Rejects(t testing.TB, db table.DB) []catalog.Reject {
	t.Helper()
	rejects := Ask[catalog.Reject](t, db, etlog.Rejects, url.Values{})
	for i, r := range rejects {
		if r.Truncated {
			var err error
			rejects[i], err = catalog.FindReject(t.Context(), db, r.ID)
			must.Succeed(t, err)
		}
	}
	return rejects
}
