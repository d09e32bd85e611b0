package erasure_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	etlog "etlog/clients/go"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive/archivetest"
	"etlog/shared/upkeep/erasure"
)

func records(t *testing.T, db table.DB) []erasure.Record {
	t.Helper()
	var page struct {
		Items []erasure.Record `json:"items"`
	}
	_, reply := call(t, db, http.MethodGet, "erasures", "")
	must.Succeed(t, json.Unmarshal([]byte(reply), &page))
	return page.Items
}

func TestAQueuedErasureIsCarriedOutByUpkeep(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, tx(row(users, secret), row(mart, secret)), tx(row(mart, secret), `{"dataset":"s3://out/mailing.csv"}`))
	body := `{"downstream":true,"stores":[` + row(users, secret) + `]`
	status, reply := call(t, db, http.MethodPost, "forget", body+`,"dry_run":true}`)
	if status != http.StatusOK || !strings.Contains(reply, `"removed":2`) || len(records(t, db)) > 0 {
		t.Fatalf("a dry run gave %d %s", status, reply)
	}
	status, reply = call(t, db, http.MethodPost, "forget", body+"}")
	queued := records(t, db)
	if status != http.StatusAccepted || len(queued) != 1 || queued[0].Status != erasure.Queued || !strings.Contains(reply, queued[0].ID) {
		t.Fatalf("the request gave %d %s, and the receipts %+v", status, reply, queued)
	}
	expect(t, "writes before upkeep", len(ask(t, db, etlog.History, row(mart, secret))), 1)

	for _, want := range []int{1, 0} {
		expect(t, "erasures", must.Value(upkeep.Run(t.Context(), db, 0)).Erased, want)
	}
	expectGone(t, db, secret)
	got := records(t, db)[0]
	expect(t, "receipt", got, erasure.Record{
		ID: queued[0].ID, Status: erasure.Done, Requested: queued[0].Requested, Finished: got.Finished, Downstream: true,
		Counts: erasure.Counts{Subjects: 2, Removed: 2}, Datasets: []string{users, mart},
		Stopped: []erasure.StoppedHop{{From: mart, To: "s3://out/mailing.csv", Reason: "the hop does not say which records it wrote"}},
	})

	forget(t, db, false, `{"dataset":"s3://out/mailing.csv"}`)
	expectGone(t, db, "mailing.csv")
	copied := tabletest.SQLite(t)
	archivetest.Copy(t, db, copied)
	expect(t, "receipts of a copy", records(t, copied), records(t, db))
}

func TestARequestThatCannotBeCarriedOutIsRefusedAtOnce(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, slices.Concat(relay(0, "38", line(2), "a"), relay(1, "39", line(2), "b"))...)
	for body, want := range map[string]int{
		`{}`: http.StatusBadRequest,
		`{"store":{"dataset":"` + users + `","rows":{"id":38}}}`:     http.StatusBadRequest,
		`{"store":{"dataset":"` + users + `"},"row":{"id":38}}`:      http.StatusBadRequest,
		`{"store":{"dataset":"` + users + `"},"since":"2024-01-01"}`: http.StatusBadRequest,
		`{"store":` + line(2) + `}`:                                  http.StatusBadRequest,
		`{"store":{"dataset":"` + users + `s"}}`:                     http.StatusNotFound,
	} {
		if status, reply := call(t, db, http.MethodPost, "forget", body); status != want {
			t.Errorf("%s gave %d %s, want %d", body, status, reply, want)
		}
	}
	expect(t, "receipts", len(records(t, db)), 0)

	call(t, db, http.MethodPost, "forget", `{"store":`+row(users, "40")+`}`)
	must.Value(upkeep.Run(t.Context(), db, 0))
	expect(t, "status of a key that matches nothing", records(t, db)[0].Status, erasure.NotFound)
}
