package gateway_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/access"
	"etlog/shared/ingest"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/lambda/function"
	"etlog/shared/lambda/gateway"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

type service struct {
	db     table.DB
	key    string
	handle function.Handler[*gateway.Event, events.APIGatewayProxyResponse]
}

func newService(t *testing.T) service {
	s := service{db: tabletest.SQLite(t)}
	var err error
	_, s.key, err = catalog.CreateKey(t.Context(), s.db, catalog.Key{Grant: access.Grant{Scope: access.Admin}})
	must.Succeed(t, err)
	s.handle, err = gateway.Handler(function.Env{DB: s.db, Metrics: telemetry.NewMetrics(io.Discard, "test")}, nil)
	must.Succeed(t, err)
	return s
}

// call requires a reply that Lambda would carry, and returns it decoded.
func (s service) call(ctx context.Context, t *testing.T, e gateway.Event, encodings string) events.APIGatewayProxyResponse {
	t.Helper()
	e.Headers = map[string]string{"authorization": "Bearer " + s.key, "accept-encoding": encodings}
	reply, err := s.handle(ctx, &e)
	must.Succeed(t, err)
	var wire, text bytes.Buffer
	must.Succeed(t, json.MarshalWrite(&wire, reply, jsontext.EscapeForJS(true))) // as the runtime does
	if wire.Len() > 6<<20 {
		t.Fatalf("the reply has %d bytes", wire.Len())
	}
	if reply.IsBase64Encoded {
		must.Succeed(t, ingest.ReadBody(&text, base64.NewDecoder(base64.StdEncoding, strings.NewReader(reply.Body))))
		reply.Body = text.String()
	}
	return reply
}

func expect(t *testing.T, reply events.APIGatewayProxyResponse, status int, text string) {
	t.Helper()
	if reply.StatusCode != status || !strings.Contains(reply.Body, text) {
		t.Errorf("got %d %.300s; want %d with %.80q", reply.StatusCode, reply.Body, status, text)
	}
}

func post(body string) gateway.Event {
	return gateway.Event{Method: http.MethodPost, Path: "/v1/transactions", Body: it.Packed(body), IsBase64Encoded: true}
}

func TestPathsAndQueries(t *testing.T) {
	s := newService(t)
	expect(t, s.call(t.Context(), t, post(it.Lines(1)), ""), http.StatusOK, `"accepted":1`)
	http2 := func(stage, path, query string) (e gateway.Event) {
		e.Context.Stage, e.Context.HTTP.Method, e.RawPath, e.RawQuery = stage, http.MethodGet, path, query
		return e
	}
	query := "dataset=" + url.QueryEscape(it.Target)
	for _, e := range []gateway.Event{
		http2("$default", "/v1/sources", query),
		http2("prod", "/prod/v1/sources", query),
		http2("v", "/v1/sources", query),
		{Method: http.MethodGet, Path: "/v1/%73ources", Query: url.Values{"dataset": {it.Target}}},
		{Method: http.MethodGet, Path: "/v1/sources", LastValues: map[string]string{"dataset": it.Target}},
	} {
		expect(t, s.call(t.Context(), t, e, ""), http.StatusOK, it.Source)
	}
	for _, e := range []gateway.Event{
		http2("$default", "/v1/sources", query+"&"+query),
		{Method: http.MethodGet, Path: "/v1/sources", Query: url.Values{"dataset": {"a", "b"}}, LastValues: map[string]string{"dataset": "b"}},
	} {
		expect(t, s.call(t.Context(), t, e, ""), http.StatusBadRequest, "twice")
	}
}

func TestLongRejectsFitOrAreExplained(t *testing.T) {
	noise := make([]byte, 5500<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for name, test := range map[string]struct {
		text, encodings string
		status          int
		says            string
	}{
		"doubled by escapes": {strings.Repeat(`\`, 2<<20), "", http.StatusOK, strings.Repeat(`\`, 4<<20)},
		"compressed":         {strings.Repeat("\x01", 2<<20), "br, GZIP;q=0.5", http.StatusOK, strings.Repeat(`\u0001`, 2<<20)},
		"gzip refused":       {strings.Repeat("\x01", 2<<20), "gzip;q=0.0", http.StatusNotAcceptable, "Accept-Encoding"},
		"incompressible":     {base64.StdEncoding.EncodeToString(noise), "gzip", http.StatusNotAcceptable, "6 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newService(t)
			must.Succeed(t, catalog.KeepRejects(t.Context(), s.db, []catalog.Reject{{Text: test.text}}))
			byID := gateway.Event{Method: http.MethodGet, Path: "/v1/rejects", Query: url.Values{"id": {it.Rejects(t, s.db)[0].ID}}}
			reply := s.call(t.Context(), t, byID, test.encodings)
			expect(t, reply, test.status, test.says)
			if (reply.Headers["Content-Encoding"] == "gzip") != (name == "compressed") {
				t.Errorf("the headers are %v", reply.Headers)
			}
		})
	}
}

func TestFullReceiptFits(t *testing.T) {
	s, long := newService(t), strings.Repeat("k", 1000)
	twice := fmt.Sprintf(`{"%s":1,"%[1]s":2,`, long) + it.Lines(1)[1:]
	reply := s.call(t.Context(), t, post(it.Lines(2)+strings.Repeat(twice, ingest.MaxRejects)), "gzip")
	expect(t, reply, http.StatusUnprocessableEntity, fmt.Sprintf(`"index":%d`, ingest.MaxRejects))
	it.Expect(t, s.db, 2)
}

func TestOutOfTimeAsksToRetry(t *testing.T) {
	s := newService(t)
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	reply := s.call(ctx, t, post(it.Lines(1)), "")
	expect(t, reply, http.StatusServiceUnavailable, "try again")
	if reply.Headers["Retry-After"] == "" {
		t.Errorf("the headers are %v", reply.Headers)
	}
}

func TestTheExplorerPassesThroughBothPayloads(t *testing.T) {
	s := newService(t)
	for _, event := range []func(path string) gateway.Event{
		func(path string) gateway.Event { return gateway.Event{Method: http.MethodGet, Path: path} },
		func(path string) (e gateway.Event) {
			e.Context.Stage, e.Context.HTTP.Method, e.RawPath = "prod", http.MethodGet, "/prod"+path
			return e
		},
	} {
		page := s.call(t.Context(), t, event("/"), "gzip")
		script := regexp.MustCompile(`src="\.(/assets/.*?\.js)"`).FindStringSubmatch(page.Body)
		if script == nil {
			t.Fatalf("got %d %s", page.StatusCode, page.Body)
		}
		packed, plain := s.call(t.Context(), t, event(script[1]), "gzip"), s.call(t.Context(), t, event(script[1]), "")
		expect(t, packed, http.StatusOK, "v1/")
		if !packed.IsBase64Encoded || packed.Headers["Content-Encoding"] != "gzip" || packed.Body != plain.Body {
			t.Errorf("the script has the headers %v, and %d bytes for %d without gzip", packed.Headers, len(packed.Body), len(plain.Body))
		}
	}
}

func TestARootThatEndsInASlashIsServed(t *testing.T) {
	s, e := newService(t), post(it.Lines(1))
	e.Path = "/" + e.Path
	expect(t, s.call(t.Context(), t, e, ""), http.StatusOK, `"accepted":1`)
}

func TestGzipThatWasPassedOnAsTextIsToldOf(t *testing.T) {
	e := gateway.Event{Method: http.MethodPost, Path: "/api/v1/lineage", Body: string([]rune(it.Gzip("{}")))}
	expect(t, newService(t).call(t.Context(), t, e, ""), http.StatusBadRequest, "turn compression off")
}
