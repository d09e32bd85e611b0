package api_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"etlog/shared/api"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

const (
	users     = "postgres://db:5432/app.public.users"
	customers = "postgres://warehouse:5432/dw.mart.customers"
	firstFile = "s3://landing/users/2024-03-04.csv"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got)
	if diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../events/" + name)
	must.Succeed(t, err)
	return string(text)
}

// description is the OpenAPI description that the service gives of itself.
var description = sync.OnceValues(func() (*openapi3.T, error) {
	w := httptest.NewRecorder()
	api.New(nil, api.Options{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	return openapi3.NewLoader().LoadFromData(w.Body.Bytes())
})

// described returns a request with its operation, or nil if the description has none for it.
func described(t *testing.T, r *http.Request) *openapi3filter.RequestValidationInput {
	t.Helper()
	spec, err := description()
	must.Succeed(t, err)
	path := spec.Paths.Value(r.URL.Path)
	if path == nil || path.GetOperation(r.Method) == nil {
		return nil
	}
	return &openapi3filter.RequestValidationInput{
		Request: r, Route: &routers.Route{Spec: spec, PathItem: path, Operation: path.GetOperation(r.Method)},
		Options: &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
}

// A service is a handler under test. Every reply of a described route must conform to the description.
type service struct {
	*testing.T
	db      table.DB
	handler http.Handler
	host    string
	header  http.Header
}

func serve(t *testing.T, db table.DB, options api.Options) service {
	return service{t, db, api.New(db, options), "127.0.0.1:4000", http.Header{}}
}

func empty(t *testing.T) service { return serve(t, tabletest.SQLite(t), api.Options{Keyless: true}) }

func pipeline(t *testing.T) service {
	s := empty(t)
	s.post(sample(t, "pipeline.jsonl")).ok()
	return s
}

func (s service) with(name, value string) service {
	s.header = s.header.Clone()
	s.header.Set(name, value)
	return s
}

type reply struct {
	*testing.T
	*httptest.ResponseRecorder
	request string
}

func (s service) do(method, target, body string) reply {
	s.Helper()
	r := httptest.NewRequestWithContext(s.Context(), method, "http://"+s.host+target, strings.NewReader(body))
	r.Header = s.header.Clone()
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	in := described(s.T, r)
	if in != nil {
		out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: w.Code, Header: w.Header(), Options: in.Options}
		if err := openapi3filter.ValidateResponse(s.Context(), out.SetBodyBytes(w.Body.Bytes())); err != nil {
			s.Errorf("%s %s: %d does not conform: %v", method, target, w.Code, err)
		}
	}
	return reply{s.T, w, method + " " + target}
}

func (s service) post(body string) reply {
	s.Helper()
	return s.do(http.MethodPost, "/v1/transactions", body)
}

// get asks a route of /v1 with parameters such as "line=5".
func (s service) get(route string, parameters ...string) reply {
	s.Helper()
	values := url.Values{}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		values.Add(name, value)
	}
	return s.do(http.MethodGet, "/v1/"+route+"?"+values.Encode(), "")
}

func (r reply) status(want int) reply {
	r.Helper()
	if r.Code != want {
		r.Fatalf("%s: %d %s, want %d", r.request, r.Code, r.Body, want)
	}
	return r
}

func (r reply) ok() reply {
	r.Helper()
	return r.status(http.StatusOK)
}

func decode[T any](r reply) (v T) {
	r.Helper()
	must.Succeed(r.T, json.Unmarshal(r.Body.Bytes(), &v, json.MatchCaseInsensitiveNames(true)))
	return v
}

// problem expects an RFC 9457 problem whose detail holds some words.
func (r reply) problem(status int, words string) api.Problem {
	r.Helper()
	p := decode[api.Problem](r.status(status))
	if r.Header().Get("Content-Type") != "application/problem+json" || p.Status != status || p.Title == "" || !strings.Contains(p.Detail, words) {
		r.Errorf("%s: %s %s, want a problem that says %q", r.request, r.Header().Get("Content-Type"), r.Body, words)
	}
	return p
}

type page struct {
	Items []map[string]jsontext.Value
	Next  *string
}

// items returns some members of each item of a list, as JSON with spaces between.
func (r reply) items(members ...string) (items []string) {
	r.Helper()
	for _, item := range decode[page](r.ok()).Items {
		var parts []string
		for _, member := range members {
			if item[member] != nil {
				parts = append(parts, strings.Trim(string(item[member]), `"`))
			}
		}
		items = append(items, strings.Join(parts, " "))
	}
	return items
}

func (r reply) stores() []string {
	r.Helper()
	return r.items("dataset", "sheet", "row", "line", "bytes", "key", "column", "chars", "path", "exact")
}

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}
