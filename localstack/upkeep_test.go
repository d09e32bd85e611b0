//go:build e2e

package localstack

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"etlog/shared/storage/table/dynamo"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
)

func (d *deployment) testRedrive(t *testing.T) {
	j, dead := newJob(), *d
	dead.QueueURL = d.DeadLetterQueueURL
	dead.enqueue(t, string(j.lines(1, 2)))
	_, err := d.Etlog(t.Context(), "redrive", "--queue", d.QueueURL)
	must.Succeed(t, err)
	j.expectStored(t, d, 1, 2)
	d.testDrained(t)
}

func (d *deployment) testErasure(t *testing.T) {
	j := newJob()
	d.post(t, j.lines(1, 2), 2)
	j.expectStored(t, d, 1, 2)
	r := d.call(t, d.key, "/v1/forget", fmt.Appendf(nil, `{"store":{"dataset":%q,"row":{"id":1}}}`, j.table()))
	if r.status != http.StatusAccepted {
		t.Fatalf("got %v; want 202", r)
	}
	d.maintain(t)
	j.expectStored(t, d, 2)
}

// testExpiry takes the records out of the whole log. It sets the period itself, since the command would leave maintain no work.
func (d *deployment) testExpiry(t *testing.T) {
	j := newJob()
	d.post(t, j.lines(1), 1)
	j.expectStored(t, d, 1)
	db, err := dynamo.Open(t.Context(), d.DB)
	must.Succeed(t, err)
	must.Succeed(t, upkeep.SetRetention(t.Context(), db, time.Hour))
	d.maintain(t)

	table := url.Values{"dataset": {j.table()}}
	expect[record](t, d, "/v1/records", table)
	expect(t, d, "/v1/sources", table, csvCell{Dataset: j.file(), Exact: true})
}
