//go:build e2e

package localstack

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/testing/must"
)

// testProduct uses the stack only as a user could, so it runs on any endpoint.
func (d *deployment) testProduct(t *testing.T) {
	t.Run("closed without the right key", d.testKeys)
	t.Run("HTTP", d.testHTTP)
	t.Run("queue", d.testQueue)
	t.Run("envelopes", d.testEnvelopes)
	t.Run("bucket", d.testBucket)
	t.Run("compaction", d.testCompaction)
	t.Run("every message acknowledged", d.testDrained)
}

func (d *deployment) testKeys(t *testing.T) {
	j := newJob()
	reader, writer := d.newKey(t, "read"), d.newKey(t, "write")
	for _, c := range []struct {
		name, key, path string
		body            []byte
		want            int
	}{
		{"health needs no key", "", "/healthz", nil, http.StatusOK},
		{"no key", "", "/v1/datasets", nil, http.StatusUnauthorized},
		{"unknown key", "unknown", "/v1/transactions", j.lines(1), http.StatusUnauthorized},
		{"reader writes", reader, "/v1/transactions", j.lines(2), http.StatusForbidden},
		{"writer reads", writer, "/v1/datasets", nil, http.StatusForbidden},
		{"reader reads", reader, "/v1/datasets", nil, http.StatusOK},
		{"writer writes", writer, "/v1/transactions", j.lines(3), http.StatusOK},
	} {
		r := d.call(t, c.key, c.path, c.body)
		if r.status != c.want {
			t.Errorf("%s: got %v; want %d", c.name, r, c.want)
		}
	}
	j.expectStored(t, d, 3)
}

func (d *deployment) testHTTP(t *testing.T) {
	j := newJob()
	d.post(t, j.lines(1), 1)
	d.post(t, gzipped(j.lines(1, 2)), 2)
	d.post(t, slices.Concat(j.lines(3), j.invalid(), j.lines(4)), 2, 1)
	j.expectStored(t, d, 1, 2, 3, 4)
	d.expectReject(t, j.name)

	r := d.call(t, d.key, "/v1/sources?"+newJob().cell(1).Encode(), nil)
	if r.status != http.StatusNotFound {
		t.Errorf("unknown dataset: got %v; want 404", r)
	}
}

func (d *deployment) testQueue(t *testing.T) {
	j := newJob()
	d.enqueue(t, string(j.lines(1)))
	d.enqueue(t, string(j.lines(1)))
	d.enqueue(t, base64.StdEncoding.EncodeToString(gzipped(j.lines(1, 2))))
	d.enqueue(t, string(slices.Concat(j.lines(3), j.invalid(), j.lines(4))))
	j.expectStored(t, d, 1, 2, 3, 4)
	d.expectReject(t, j.name)
}

func (d *deployment) testEnvelopes(t *testing.T) {
	j := newJob()
	d.enqueue(t, fmt.Sprintf(`{"Type":"Notification","TopicArn":"arn:aws:sns:us-east-1:000000000000:jobs","Message":%q}`, j.lines(1)))
	d.enqueue(t, fmt.Sprintf(`{"source":"jobs","detail-type":"lineage","detail":%s}`, j.lines(2)))
	j.expectStored(t, d, 1, 2)
}

func (d *deployment) testBucket(t *testing.T) {
	j := newJob()
	d.drop(t, "etlog-e2e/"+j.name+" a+b.jsonl", j.lines(1, 2)) // a notification escapes such a name
	d.drop(t, "etlog-e2e/"+j.name+".jsonl.gz", gzipped(j.lines(2, 3)))
	j.expectStored(t, d, 1, 2, 3)

	// A missing file is a reject, not a fault to retry.
	d.enqueue(t, fmt.Sprintf(`["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":%q,"s3Key":%q}]`, d.Bucket, j.name))
	d.expectReject(t, j.name)
}

// testCompaction scatters enough keys to make the record index split.
func (d *deployment) testCompaction(t *testing.T) {
	j := newJob()
	ids := make([]int, 8000)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range ids {
		ids[i] = 1 + random.IntN(1e15)
	}
	slices.Sort(ids)
	const batches = 8
	for first := range batches {
		var body []byte
		for i := first; i < len(ids); i += batches {
			body = append(body, j.lines(ids[i])...)
		}
		d.post(t, gzipped(body), len(ids)/batches)
	}
	// Replaced blocks wait out a grace, so they show even if a scheduled run came first.
	result, log := d.maintain(t)
	var compaction struct{ Waiting int }
	if err := json.Unmarshal(result, &compaction, json.MatchCaseInsensitiveNames(true)); err != nil || compaction.Waiting == 0 {
		t.Errorf("maintain replaced no blocks: %s", result)
	}
	if !bytes.Contains(log, []byte(`"CompactionLag"`)) {
		t.Errorf("maintain did not log the metric that its alarm waits for:\n%s", log)
	}
	j.expectStored(t, d, ids...)
}

func (d *deployment) testDrained(t *testing.T) {
	eventually(t, func() error {
		for _, queue := range []string{d.QueueURL, d.DeadLetterQueueURL} {
			counts := []types.QueueAttributeName{"ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"}
			out, err := d.sqs.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: &queue, AttributeNames: counts})
			must.Succeed(t, err)
			if out.Attributes[string(counts[0])] != "0" || out.Attributes[string(counts[1])] != "0" {
				return fmt.Errorf("%s is not empty: %v", queue, out.Attributes)
			}
		}
		return nil
	})
}

// post requires so many transactions to be accepted, and those at the given indexes to be rejected.
func (d *deployment) post(t *testing.T, body []byte, accepted int, rejected ...int) {
	t.Helper()
	r := d.call(t, d.key, "/v1/transactions", body)
	var got struct {
		Accepted int
		Rejected []struct{ Index int }
	}
	err := json.Unmarshal(r.body, &got, json.MatchCaseInsensitiveNames(true))
	var indexes []int
	for _, reject := range got.Rejected {
		indexes = append(indexes, reject.Index)
	}
	status := http.StatusOK
	if len(rejected) > 0 {
		status = http.StatusUnprocessableEntity
	}
	if err != nil || r.status != status || got.Accepted != accepted || !slices.Equal(indexes, rejected) {
		t.Fatalf("got %v; want %d with %d accepted and %v rejected", r, status, accepted, rejected)
	}
}

// expectReject waits for a kept reject that mentions text.
func (d *deployment) expectReject(t *testing.T, text string) {
	t.Helper()
	eventually(t, func() error {
		rejects, err := list[jsontext.Value](t, d, "/v1/rejects", url.Values{"limit": {"1000"}})
		if err == nil && !slices.ContainsFunc(rejects, func(r jsontext.Value) bool { return bytes.Contains(r, []byte(text)) }) {
			err = fmt.Errorf("none of %d rejects mentions %s", len(rejects), text)
		}
		return err
	})
}
