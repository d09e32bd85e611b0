// Package whytest tests the answers about records and cells through the API.
package whytest

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	etlog "etlog/clients/go"
	"etlog/shared/api"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
)

type object map[string]any

func (o object) with(more object) object {
	joined := maps.Clone(o)
	maps.Copy(joined, more)
	return joined
}

func text(v any) string {
	encoded, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

type service struct {
	testing.TB
	handler http.Handler
	// lookUp, if set, serves the lookups in all tables.
	lookUp func(etlog.Lookup) []map[string]*string
}

func serve(t testing.TB, db table.DB) *service {
	return &service{TB: t, handler: api.New(db, api.Options{Keyless: true})}
}

func newService(t testing.TB) *service { return serve(t, tabletest.SQLite(t)) }

func (s *service) call(method, route string, values url.Values, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, httptest.NewRequest(method, "http://localhost"+route+"?"+values.Encode(), strings.NewReader(body)))
	return reply
}

func (s *service) post(route string, objects []object) {
	s.Helper()
	var body bytes.Buffer
	for _, o := range objects {
		body.WriteString(text(o) + "\n")
	}
	reply := s.call(http.MethodPost, route, nil, body.String())
	if reply.Code >= http.StatusMultipleChoices || strings.Contains(reply.Body.String(), `"message"`) {
		s.Fatalf("%s: status %d: %s", route, reply.Code, reply.Body)
	}
}

func (s *service) log(transactions ...object) {
	s.Helper()
	s.post("/v1/transactions", transactions)
}

func (s *service) report(events ...object) {
	s.Helper()
	for _, event := range events {
		s.post("/api/v1/lineage", []object{event})
	}
}

// failure is the event with which a client ends a run that failed.
func failure(run, script, version string, at time.Time) object {
	location := object{"sourceCodeLocation": object{"type": "git", "url": script, "version": version}}
	return object{"eventType": "FAIL", "eventTime": at, "run": object{"runId": run}, "job": object{"namespace": "", "name": script, "facets": location}}
}

// A store is one in an answer.
type store struct {
	Dataset    string         `json:"dataset"`
	Row        map[string]any `json:"row"`
	Line       any            `json:"line"`
	Column     any            `json:"column"`
	ColumnName string         `json:"column_name"`
	Value      any            `json:"value"`
	Exact      bool           `json:"exact"`
	Indirect   bool           `json:"indirect"`
	etlog.Derivation
}

type write struct {
	ID         string              `json:"id"`
	Action     string              `json:"action"`
	Run        string              `json:"run"`
	Hop        string              `json:"hop"`
	Script     etlog.Script        `json:"script"`
	Target     store               `json:"target"`
	Start      bool                `json:"start"`
	Maybe      bool                `json:"maybe"`
	Summary    *etlog.WriteSummary `json:"summary"`
	Inputs     map[string]string   `json:"inputs"`
	MoreInputs map[string][]string `json:"more_inputs"`
}

type node struct {
	ID           string   `json:"id"`
	Store        store    `json:"store"`
	Start        bool     `json:"start"`
	Files        int      `json:"files"`
	Writes       []write  `json:"writes"`
	PerhapsSince []write  `json:"perhaps_since"`
	AbsentSince  *write   `json:"absent_since"`
	Tie          bool     `json:"tie"`
	Notes        []string `json:"notes"`
	Folded       struct {
		Records int `json:"records"`
	} `json:"folded"`
	Now jsontext.Value `json:"now"`
}

// An answer is a graph or a list.
type answer struct {
	Nodes     []node           `json:"nodes"`
	Edges     []etlog.Edge     `json:"edges"`
	Items     []jsontext.Value `json:"items"`
	Truncated bool             `json:"truncated"`
	etlog.Remarks

	text string
}

// ask takes more parameters as name=value. It answers lookups until none is wanted.
func (s *service) ask(question string, about object, parameters ...string) answer {
	s.Helper()
	values := url.Values{"store": {text(about)}}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		values.Add(name, value)
	}
	if s.lookUp != nil {
		values["lookup"] = []string{"postgres://", "sqlite://"}
	}
	var results []object
	for method := http.MethodGet; ; method = http.MethodPost {
		reply := s.call(method, "/v1/"+question, values, text(object{"lookups": results}))
		a := answer{text: question + " " + text(about) + ": " + reply.Body.String()}
		if err := json.Unmarshal(reply.Body.Bytes(), &a, json.MatchCaseInsensitiveNames(true)); err != nil || reply.Code != http.StatusOK {
			s.Fatalf("status %d, %v: %s", reply.Code, err, a.text)
		}
		if len(a.Lookups) == 0 || s.lookUp == nil {
			return a
		}
		for _, lookup := range a.Lookups {
			results = append(results, object{"id": lookup.ID, "rows": s.lookUp(lookup)})
		}
	}
}

func (a answer) node(id string) node {
	for _, n := range a.Nodes {
		if n.ID == id {
			return n
		}
	}
	panic("no node " + id + " in " + a.text)
}
