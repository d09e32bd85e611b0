package etlog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	etlog "etlog/clients/go"
	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/formats/gzipped"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table/tabletest"
)

// connect serves an empty log behind a stand-in for the network, if there is one.
func connect(t *testing.T, network func(service http.Handler) http.HandlerFunc) *etlog.Client {
	t.Helper()
	db := tabletest.SQLite(t)
	_, key, err := catalog.CreateKey(t.Context(), db, catalog.Key{Grant: access.Grant{Scope: access.Admin}})
	if err != nil {
		t.Fatal(err)
	}
	handler := api.New(db, api.Options{})
	if network != nil {
		handler = network(handler)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &etlog.Client{URL: server.URL + "/", Key: key}
}

const target = "s3://out/a b+c.txt"

func written(line int) []byte {
	return fmt.Appendf(nil, `{"script":{"uri":"a.py"},"source":[],"target":{"uri":%q,"line":%d}}`+"\n", target, line)
}

// history returns the line and the year of each write.
func history(t *testing.T, client *etlog.Client) (writes [][2]int) {
	t.Helper()
	for page, err := range client.Pages(t.Context(), etlog.History, url.Values{"dataset": {target}, "limit": {"2"}}) {
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range page.Items {
			var write struct {
				Timestamp time.Time
				Target    struct{ Line int }
			}
			if err := json.Unmarshal(item, &write); err != nil {
				t.Fatal(err)
			}
			writes = append(writes, [2]int{write.Target.Line, write.Timestamp.Year()})
		}
	}
	return writes
}

func TestSendAndAsk(t *testing.T) {
	client, at := connect(t, nil), time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC)
	body := slices.Concat(written(1), written(0), written(2), written(3))
	for _, body := range [][]byte{body, gzipped.Compress(body)} {
		receipt, err := client.Send(t.Context(), body, at)
		r := receipt.Rejected
		if err != nil || receipt.Accepted != 3 || len(r) != 1 || r[0].Index != 1 || r[0].Line != 2 || r[0].Field != "target.line" {
			t.Fatalf("got %+v, %v", receipt, err)
		}
	}
	got, want := history(t, client), [][2]int{{1, 2020}, {2, 2020}, {3, 2020}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, err := client.Page(t.Context(), etlog.Sources, url.Values{"dataset": {target + "x"}})
	if p, ok := errors.AsType[*etlog.Problem](err); !ok || p.Status != http.StatusNotFound || !slices.Equal(p.Suggestions, []string{target}) {
		t.Errorf("got %#v, want a 404 with a suggestion", err)
	}
}

func TestARetryLogsNothingTwice(t *testing.T) {
	var calls atomic.Int32
	client := connect(t, func(service http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			switch calls.Add(1) {
			case 1: // stored, but the reply is lost
				service.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			case 2:
				http.Error(w, "slow down", http.StatusTooManyRequests)
			case 3:
				http.Error(w, "no upstream", http.StatusBadGateway)
			case 4:
				http.Error(w, `{"message":"Internal server error"}`, http.StatusInternalServerError)
			default:
				service.ServeHTTP(w, r)
			}
		}
	})
	if receipt, err := client.Send(t.Context(), written(1), time.Time{}); err != nil || receipt.Accepted != 1 || calls.Load() != 5 {
		t.Fatalf("got %+v, %v after %d calls", receipt, err, calls.Load())
	}
	got := history(t, client)
	if len(got) != 1 || got[0][1] < 2024 {
		t.Errorf("got %v, want one write of now", got)
	}
}

func TestOtherServicesAreNotMistakenForSuccess(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, words string
	}{
		{http.StatusOK, "<html>", "does not answer like etlog"},
		{http.StatusOK, `{"ok":true}`, "does not answer like etlog"},
		{http.StatusUnprocessableEntity, `{"message":"no"}`, "does not answer like etlog"},
		{http.StatusInternalServerError, `{"status":500,"detail":"a fault of the service"}`, "a fault of the service"},
		{http.StatusForbidden, `{"message":"no"}`, "answered 403 Forbidden"},
	} {
		var calls atomic.Int32
		client := connect(t, func(http.Handler) http.HandlerFunc {
			return func(w http.ResponseWriter, _ *http.Request) {
				calls.Add(1)
				http.Error(w, c.body, c.status)
			}
		})
		_, sendErr := client.Send(t.Context(), written(1), time.Now())
		_, askErr := client.Page(t.Context(), etlog.Datasets, nil)
		for _, err := range []error{sendErr, askErr} {
			if err == nil || !strings.Contains(err.Error(), c.words) || calls.Load() != 2 {
				t.Errorf("%d %s: got %v after %d calls, want %q and no retry", c.status, c.body, err, calls.Load(), c.words)
			}
		}
	}
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := connect(t, func(http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusServiceUnavailable)
			time.AfterFunc(20*time.Millisecond, cancel)
		}
	})
	if _, err := client.Page(ctx, etlog.Datasets, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
