//go:build e2e

package localstack

import (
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
