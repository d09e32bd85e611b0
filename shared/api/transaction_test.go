package api_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	etlog "etlog/clients/go"
	"etlog/shared/api"
	"etlog/shared/formats/gzipped"
	"etlog/shared/ingest"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
)

func copied(line int) string {
	return fmt.Sprintf(`{"timestamp":%d,"script":{"uri":"copy.py"},"source":{"uri":"/in.txt","line":%d},"target":{"uri":"/out.txt","line":%d}}`, 1700000000+line, line, line)
}

func TestEveryShapeOfBodyLogsTheSame(t *testing.T) {
	one, two := copied(1), copied(2)
	for name, body := range map[string]string{
		"array":    "[" + one + ",\n" + two + "]",
		"lines":    one + "\n" + two + "\n",
		"stream":   one + two,
		"windows":  "\ufeff" + one + "\r\n\r\n" + two + "\r\n",
		"gzip":     string(gzipped.Compress([]byte(one + two))),
		"repeated": two + one,
	} {
		t.Run(name, func(t *testing.T) {
			s := empty(t)
			s.post(one).ok()
			equal(t, s.post(body).ok().Body.String(), `{"accepted":2,"rejected":[]}`+"\n")
			equal(t, s.get("history", "dataset=/out.txt").items("timestamp"), []string{"2023-11-14T22:13:21Z", "2023-11-14T22:13:22Z"})
		})
	}
}

func TestInvalidValuesAreKeptAsRejects(t *testing.T) {
	var told [2]int
	s := serve(t, tabletest.SQLite(t), api.Options{Keyless: true, Stored: func(accepted, rejected int) { told = [2]int{accepted, rejected} }})
	lines := []string{copied(1), copied(0), `{"uri":"postgres://ann:hunter2@db",`, "\xff", copied(2)}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		body := strings.Join(lines, end)
		receipt := decode[etlog.Receipt](s.post(body).status(http.StatusUnprocessableEntity))
		var places []string
		for _, r := range receipt.Rejected {
			places = append(places, fmt.Sprint(r.Index, " ", r.Line, " ", r.Field, " ", r.Message != ""))
		}
		equal(t, places, []string{"1 2 source.line true", "2 3  true", "3 4  true"})
		equal(t, told, [2]int{receipt.Accepted, 3})
	}
	equal(t, len(s.get("history", "dataset=/out.txt").items()), 2)
	rejects := s.get("rejects")
	equal(t, len(rejects.items()), 3)
	if strings.Contains(rejects.Body.String(), "hunter2") {
		t.Errorf("a reject holds a password: %s", rejects.Body)
	}
}

func TestALongRejectIsListedShortAndFetchedWhole(t *testing.T) {
	s, text := empty(t), `{"note":"`+strings.Repeat("long ", 10_000)+`"}`
	s.post(`{}`).status(http.StatusUnprocessableEntity)
	s.post(text).status(http.StatusUnprocessableEntity)
	newest := s.get("rejects", "limit=1")
	equal(t, newest.items("truncated"), []string{"true"})
	equal(t, decode[struct{ Items []struct{ Text string } }](s.get("rejects", "id="+newest.items("id")[0])).Items[0].Text, text)
	equal(t, s.get("rejects", "cursor="+*decode[page](newest).Next).items("text"), []string{"{}"})
	s.get("rejects", "id=none").problem(http.StatusNotFound, "no reject")
}

func TestTheDefaultTimestamp(t *testing.T) {
	s, body := empty(t), `{"script":{"uri":"a.py"},"source":[],"target":{"uri":"/out.txt"}}`
	before := time.Now()
	s.post(body).ok()
	s.do(http.MethodPost, "/v1/transactions?timestamp=2001-02-03", body).ok()
	times := s.get("history", "dataset=/out.txt").items("timestamp")
	now, err := time.Parse(time.RFC3339Nano, times[1])
	if err != nil || times[0] != "2001-02-03T00:00:00Z" || now.Before(before) || now.After(time.Now()) {
		t.Errorf("got %v, want the given time and now", times)
	}
	s.do(http.MethodPost, "/v1/transactions?timestamp=soon", body).problem(http.StatusBadRequest, "timestamp")
}

func TestUnreadableBodies(t *testing.T) {
	s := empty(t)
	s.post(" \n").problem(http.StatusBadRequest, "empty")
	s.post(string(gzipped.Compress([]byte(copied(1)))[:30])).problem(http.StatusBadRequest, "cannot be read")
	s.post(string(gzipped.Compress(make([]byte, ingest.MaxBody+1)))).problem(http.StatusRequestEntityTooLarge, "in parts")
	s.with("Content-Encoding", "deflate").post("x\x9c\x03").problem(http.StatusUnsupportedMediaType, "use gzip")
	equal(t, s.get("datasets").ok().Body.String(), `{"items":[],"next":null}`+"\n")
	equal(t, len(s.get("rejects").items()), 0)
}

// A faultyDB fails whatever is put, and every question.
type faultyDB struct {
	table.DB
	fault func(context.Context) error
}

func (db faultyDB) Put(ctx context.Context, _ []table.Item) error              { return db.fault(ctx) }
func (db faultyDB) View(ctx context.Context, _ func(table.Reader) error) error { return db.fault(ctx) }

func TestStorageFaults(t *testing.T) {
	failing := func(err error) func(context.Context) error { return func(context.Context) error { return err } }
	for name, c := range map[string]struct {
		fault        func(context.Context) error
		status       int
		words, retry string
	}{
		"busy":      {failing(table.ErrBusy), http.StatusServiceUnavailable, "try again", "1"},
		"slow":      {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, http.StatusServiceUnavailable, "try again", "1"},
		"no tables": {failing(table.ErrNoTables), http.StatusInternalServerError, "etlog init", ""},
		"other":     {failing(errors.New("account 1234")), http.StatusInternalServerError, "log says why", ""},
	} {
		t.Run(name, func(t *testing.T) {
			db := tabletest.SQLite(t)
			s := serve(t, faultyDB{db, c.fault}, api.Options{Patience: 200 * time.Millisecond, Stored: func(int, int) { t.Error("a failed body counts as stored") }})
			s = s.with("Authorization", "Bearer "+newKey(t, db, "admin"))
			for _, r := range []reply{s.post(copied(1)), s.get("sources", "dataset=/out.txt")} {
				r.problem(c.status, c.words)
				equal(t, r.Header().Get("Retry-After"), c.retry)
			}
		})
	}
}
