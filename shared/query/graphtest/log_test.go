// Package graphtest tests the graph questions and aliases through the API.
package graphtest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"etlog/shared/api"
	"etlog/shared/storage/table"
)

type log struct {
	*testing.T
	db      table.DB
	handler http.Handler
}

func newLog(t *testing.T, db table.DB) log {
	return log{t, db, api.New(db, api.Options{Keyless: true})}
}

// call takes its parameters as name=value, and decodes the reply.
func (l log) call(method, route, body string, status int, out any, parameters ...string) {
	l.Helper()
	values := url.Values{}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		values.Set(name, value)
	}
	reply := httptest.NewRecorder()
	l.handler.ServeHTTP(reply, httptest.NewRequest(method, "http://localhost/v1/"+route+"?"+values.Encode(), strings.NewReader(body)))
	if err := json.Unmarshal(reply.Body.Bytes(), out, json.MatchCaseInsensitiveNames(true)); err != nil || reply.Code != status {
		l.Fatalf("%s %q: status %d, want %d: %s", route, parameters, reply.Code, status, reply.Body)
	}
}

func (l log) write(transactions ...string) {
	l.Helper()
	l.call(http.MethodPost, "transactions", strings.Join(transactions, "\n"), http.StatusOK, new(any))
}

func (l log) refuses(status int, words, route string, parameters ...string) {
	l.Helper()
	var problem struct{ Detail string }
	l.call(http.MethodGet, route, "", status, &problem, parameters...)
	if !strings.Contains(problem.Detail, words) {
		l.Errorf("%s %q: the problem %q does not say %q", route, parameters, problem.Detail, words)
	}
}

var midnight = time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)

func at(minute int) string {
	return midnight.Add(time.Duration(minute) * time.Minute).Format(time.RFC3339)
}

// moved logs that a script moved data between stores, which are written as store.String writes them.
func moved(minute int, script, from, to string, more ...string) string {
	uri, version, _ := strings.Cut(script, "@")
	return fmt.Sprintf(`{"timestamp":%q,"script":{"uri":%q,"version":%q},"source":[%s],"target":%s%s}`,
		at(minute), uri, version, storeJSON(from), storeJSON(to), strings.Join(append([]string{""}, more...), ","))
}

func storeJSON(text string) string {
	if text == "" {
		return ""
	}
	text, column, _ := strings.Cut(text, " ")
	dataset, row, _ := strings.Cut(text, "#")
	if row != "" {
		row = `{"id":` + row + `}`
	}
	return fmt.Sprintf(`{"type":"relational","dataset":%q,"row":%s,"column":%q}`, dataset, cmp.Or(row, "null"), column)
}

type store struct {
	Dataset string
	Column  any
	Row     struct{ ID jsontext.Value }
	Aliases []string
	Value   string
}

// String is dataset#row column.
func (s store) String() string {
	return strings.TrimSpace(fmt.Sprint(strings.TrimSuffix(s.Dataset+"#"+string(s.Row.ID), "#"), " ", cmp.Or(s.Column, any(""))))
}

func (l log) list(route string, parameters ...string) (names []string) {
	l.Helper()
	var page struct{ Items []store }
	l.call(http.MethodGet, route, "", http.StatusOK, &page, parameters...)
	for _, s := range page.Items {
		names = append(names, strings.Join(append([]string{s.String()}, s.Aliases...), " = "))
	}
	return names
}

type script struct{ URI, Version string }

type edge struct {
	From, To       string
	Script         script
	First, Last    time.Time
	Exact, Coarser bool
	Guessed        bool
	Store          store

	Versions, Files int
	Superseded      bool
	Hop             string
}

type graph struct {
	Nodes []struct {
		ID     string
		Store  store
		Start  bool
		Files  int
		Writes []struct {
			ID        string
			Inputs    map[string]string
			Timestamp time.Time
			Target    store
		}
	}
	Edges, Pruned []edge
	Plan          []struct {
		script
		Writes        []string
		Loop, Fault   bool
		FaultyVersion string
	}
	MorePruned int
	Truncated  bool
	Reason     string
}

func (l log) graph(route string, parameters ...string) (g graph) {
	l.Helper()
	l.call(http.MethodGet, route, "", http.StatusOK, &g, parameters...)
	return g
}

func (g graph) nodes() (names []string) {
	for _, n := range g.Nodes {
		names = append(names, n.Store.String())
	}
	return names
}

// hops describes edges as from>script>to. A pruned edge's far end need not be a node.
func (g graph) hops(edges []edge) (hops []string) {
	names := map[string]string{}
	for _, n := range g.Nodes {
		names[n.ID] = n.Store.String()
	}
	for _, e := range edges {
		hops = append(hops, cmp.Or(names[e.From], e.Store.String())+">"+e.Script.URI+">"+cmp.Or(names[e.To], e.Store.String()))
	}
	return hops
}

func (g graph) plan() (scripts []string) {
	for _, step := range g.Plan {
		scripts = append(scripts, step.URI)
	}
	return scripts
}

func set(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func (l log) same(what string, got []string, want ...string) {
	l.Helper()
	if diff := gocmp.Diff(set(want), set(got), cmpopts.EquateEmpty()); diff != "" {
		l.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
