package api_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"etlog/shared/api"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// A stallingDB holds up its first write until it is told to go on.
type stallingDB struct {
	table.DB
	first         chan struct{}
	stalled, goOn chan struct{}
}

func (db stallingDB) Put(ctx context.Context, items []table.Item) error {
	select {
	case db.first <- struct{}{}:
		close(db.stalled)
		<-db.goOn
	default:
	}
	return db.DB.Put(ctx, items)
}

func TestLongBodiesTakeTurns(t *testing.T) {
	db := stallingDB{tabletest.SQLite(t), make(chan struct{}, 1), make(chan struct{}), make(chan struct{})}
	handler := api.New(db, api.Options{Keyless: true})
	send := func(id, padding, want int) http.Header {
		body := ingesttest.Gzip(ingesttest.Lines(id) + strings.Repeat(" ", padding))
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/v1/transactions", strings.NewReader(body)))
		if w.Code != want {
			t.Errorf("row %d: got %d %s; want %d", id, w.Code, w.Body, want)
		}
		return w.Header()
	}
	const long = 4 << 20
	var slow sync.WaitGroup
	slow.Go(func() { send(1, long, http.StatusOK) })
	<-db.stalled
	if send(2, long, http.StatusTooManyRequests).Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
	send(3, long/2, http.StatusOK)
	close(db.goOn)
	slow.Wait()
	send(4, long, http.StatusOK)
	ingesttest.Expect(t, db, 1, 3, 4)
}

func TestAStalledUploadKeepsNoOtherWaiting(t *testing.T) {
	s := empty(t)
	padding := strings.Repeat(" ", 20<<20)
	body, sender := io.Pipe()
	var stalled sync.WaitGroup
	stalled.Go(func() {
		s.handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "http://localhost/v1/transactions", body))
	})
	_, err := io.WriteString(sender, ingesttest.Lines(1)+padding)
	must.Succeed(t, err)

	s.post(ingesttest.Lines(2) + padding + padding[:8<<20]).ok()
	must.Succeed(t, sender.Close())
	stalled.Wait()
	ingesttest.Expect(t, s.db, 1, 2)
}
