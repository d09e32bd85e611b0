package consumer_test

import (
	"net/url"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/formats/openlineage/openlineagetest"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/storage/catalog"
)

func TestOpenLineageEventsArriveInMessagesAndFiles(t *testing.T) {
	bucket, events := it.NewBucket(t, ""), openlineagetest.In(t, "../../../events/openlineage/nightly.jsonl")
	c := reading(t, bucket)
	landed := bucket.Put(t, "events.jsonl.gz", it.Gzip(string(events[0])+"\n"+it.Lines(1)))
	bridged := `{"detail-type":"lineage","source":"airflow","detail":` + string(events[3]) + `}`
	outcome := consume(t, c, nil, string(events[2]), it.Packed(string(events[1])), landed, bridged)
	if outcome.Accepted != 5 || outcome.Rejected != 0 {
		t.Errorf("%+v", outcome)
	}
	it.Expect(t, c.DB, 1)
	runs := it.Ask[catalog.Run](t, c.DB, etlog.Runs, url.Values{"status": {"complete"}, "version": {"7c1e5d2"}})
	if len(runs) != 2 || runs[0].Script.Code == "" {
		t.Errorf("%+v", runs)
	}
}
