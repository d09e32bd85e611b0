package api_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"

	"etlog/clients/mcp"
	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/testing/must"
)

// limitedTo returns the service as a key with a grant sees it.
func (s service) limitedTo(grant access.Grant) service {
	_, secret, err := catalog.CreateKey(s.Context(), s.db, catalog.Key{Grant: must.Value(grant.Normal())})
	must.Succeed(s.T, err)
	return serve(s.T, s.db, api.Options{MCP: mcp.Handler}).as(secret)
}

// guesses are what somebody who looks for the secrets might ask. No reply may tell a right one from a wrong one.
var guesses = map[string][]string{
	"dataset": append(slices.Repeat(insideNames, 4), "s3://lake", "s3://lake/public", "s3://lake/public/days", "s3://lake/*", "orders",
		"postgres://dw/dw.mart.order", "postgres://dw/dw.mart_zzsecret1.orders", "s3://lake/zzsecret2/orders.csv", "s3://lake/public_zzsecret.csv",
		"mysql://zzsecret1/shop.users", access.Restricted+"://sources", access.Restricted+"://targets"),
	"row":     {`{"id":1}`, `{"id":2}`},
	"line":    {"1", "2-3"},
	"column":  {"id", "amount", "total", "emial", "zzsecret1"},
	"script":  {"job0.py", "job1.py", "zzsecret1.sql", access.Restricted},
	"version": {"v", "v0", "v1", "vzzsecret", "vzzsecret2"},
	"run": {"run1", "run2", "zzsecret1", "00000000-0000-4000-8000-000000000000", "00000000-0000-4000-8000-000000000001",
		"00000000-0000-4000-8000-000000000006", "00000000-0000-4000-8000-000000000099"},
	"since":     {"2024-03-02"},
	"until":     {"2024-03-03", "2024-03-04T12:00:00Z"},
	"prefix":    {"s3://lake/", "postgres://dw/dw.mart", "kafka:"},
	"q":         {"orders", "ordrs", "zzsecret", "job", "amount"},
	"limit":     {"1", "2", "5"},
	"depth":     {"1", "2"},
	"current":   {"true"},
	"expand":    {"true"},
	"lookup":    {"postgres://"},
	"tag":       {"pii", "zzsecret1"},
	"scripts":   {"*", "zzsecret*"},
	"name":      {"crm"},
	"id":        {"0123456789ab"},
	"timestamp": {"2024-03-05"},
}

func guess(r *rand.Rand, parameters openapi3.Parameters) url.Values {
	values := url.Values{}
	for _, p := range parameters {
		choices := slices.Clone(guesses[p.Value.Name])
		if p.Value.Schema.Value.Enum != nil {
			choices = nil
		}
		for _, choice := range p.Value.Schema.Value.Enum {
			choices = append(choices, fmt.Sprint(choice))
		}
		likely := p.Value.Required || p.Value.Name == "dataset" && r.IntN(8) > 0 || p.Value.Name == "limit" && r.IntN(2) == 0
		if len(choices) > 0 && (likely || r.IntN(6) == 0) {
			values.Set(p.Value.Name, pick(r, choices...))
		}
	}
	return values
}

// ask returns a reply's status and body, and the cursor of its next page.
func (s service) ask(method, path string, query url.Values, body string) (text, next string) {
	r := httptest.NewRequestWithContext(s.Context(), method, "http://"+s.host+path+"?"+query.Encode(), strings.NewReader(body))
	r.Header = s.header
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	var page struct {
		Next string `json:"next"`
	}
	_ = json.Unmarshal(w.Body.Bytes(), &page) // not every reply is a page
	return fmt.Sprint(w.Code, " ", present.ReplaceAllString(w.Body.String(), "now")), page.Next
}

// present finds the times at which tags are set and exports made. All that the twins log lies in 2024.
var present = regexp.MustCompile(`"(time|eventTime)":("20(2[5-9]|[3-9]\d)[^"]*"|(17[3-9]|1[89]|[2-9])\d+)`)

// excerpt returns the part of a text where it first differs from another, or else has the canary.
func excerpt(text, other string) string {
	at := max(0, strings.Index(text, canary))
	if text != other {
		at = 0
		for at < min(len(text), len(other)) && text[at] == other[at] {
			at++
		}
	}
	return text[max(0, at-150):min(len(text), at+150)]
}

// compareTwins asks two logs the same on every route, and counts the answers by route.
func compareTwins(t *testing.T, r *rand.Rand, a, b service, answers map[string]int) {
	paths := must.Value(description()).Paths.Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		operations := paths[path].Operations()
		for _, method := range slices.Sorted(maps.Keys(operations)) {
			op := operations[method]
		asking:
			for range 1 + min(2*len(op.Parameters), 14) {
				query, body := guess(r, op.Parameters), ""
				switch {
				case strings.HasSuffix(op.OperationID, "-with-lookups"):
					body = `{"lookups":[]}`
				case method == http.MethodPost:
					body = textOf(object{
						"script": object{"uri": pick(r, guesses["script"]...)}, "columns": object{"id": []string{pick(r, guesses["column"]...)}},
						"source": object{"dataset": pick(r, guesses["dataset"]...)}, "target": object{"dataset": pick(r, guesses["dataset"]...)},
					})
				}
				asked := body + query.Encode()
				for range 4 { // pages
					got, next := a.ask(method, path, query, body)
					want, _ := b.ask(method, path, query, body)
					if got != want || strings.Contains(got, canary) && !strings.Contains(asked, canary) {
						t.Errorf("%s %s %v %s:\none log says %s\nthe other    %s", method, path, query, body, excerpt(got, want), excerpt(want, got))
						break asking
					}
					if strings.HasPrefix(got, "200") {
						answers[op.OperationID]++
					}
					if next == "" {
						break
					}
					query.Set("cursor", next)
				}
			}
		}
	}
}

// compareAssistants is compareTwins for the tools of /mcp, which the description leaves out.
func compareAssistants(t *testing.T, r *rand.Rand, a, b service, answers map[string]int) {
	call := func(s service, method string, params object) string {
		s = s.with("Content-Type", "application/json").with("Accept", "application/json, text/event-stream")
		text, _ := s.ask(http.MethodPost, "/mcp", nil, textOf(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
		return text
	}
	var list struct {
		Result struct{ Tools []struct{ Name string } }
	}
	listed, _ := strings.CutPrefix(call(a, "tools/list", object{}), "200 ")
	_ = json.Unmarshal([]byte(listed), &list, json.MatchCaseInsensitiveNames(true)) // a write key has no tools
	for _, tool := range list.Result.Tools {
		for _, arguments := range []object{{}, {"dataset": pick(r, insideNames...)}} {
			params := object{"name": tool.Name, "arguments": arguments}
			got, want := call(a, "tools/call", params), call(b, "tools/call", params)
			if got != want || strings.Contains(got, canary) {
				t.Errorf("%v:\none log says %s\nthe other    %s", params, excerpt(got, want), excerpt(want, got))
			}
			if !strings.Contains(got, `"isError":true`) {
				answers["mcp"]++
			}
		}
	}
}

func TestNothingOutsideAGrantShows(t *testing.T) {
	answers := map[string]int{}
	for name, grant := range map[string]access.Grant{
		"datasets":   {Scope: access.Read, Datasets: grantedPrefixes},
		"no records": {Scope: access.Read, NoRecords: true},
		"writing":    {Scope: access.Write, Datasets: grantedPrefixes},
		"both":       {Scope: access.Read, Datasets: grantedPrefixes, NoRecords: true},
	} {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				a := newTwinLog(t, seed, 1, grant.Datasets != nil, grant.NoRecords)
				b := newTwinLog(t, seed, 2, grant.Datasets != nil, grant.NoRecords)
				if seed%2 == 1 { // small writes wait in an inbox, where the datasets are mixed
					must.Value(journal.Consolidate(t.Context(), a.db, 0))
					must.Value(journal.Consolidate(t.Context(), b.db, 0))
				}
				r, limitedA, limitedB := rand.New(rand.NewPCG(seed, 3)), a.limitedTo(grant), b.limitedTo(grant)
				compareTwins(t, r, limitedA, limitedB, answers)
				compareAssistants(t, r, limitedA, limitedB, answers)
			})
		}
	}
	for _, id := range []string{
		"sources", "history", "records", "trace", "why", "why-with-lookups", "impact", "datasets", "runs", "versions", "activity",
		"describe", "status", "tags", "check", "checkProposal", "all", "tag", "untag", "export", "table", "events", "mcp",
	} {
		if answers[id] < 5 {
			t.Errorf("%s gave only %d answers to compare", id, answers[id])
		}
	}
}

func TestAGraphEndsInAnAnonymousBox(t *testing.T) {
	s := pipeline(t).limitedTo(access.Grant{Scope: access.Read, Datasets: []string{"postgres://warehouse/dw.mart"}})
	type graph struct {
		Nodes []struct{ Store struct{ Dataset string } }
		Edges []struct{ Script struct{ URI string } }
	}
	cell := []string{"dataset=" + customers, `row={"customer_id":38}`, "column=contact"}
	for _, selection := range [][]string{cell[:1], {cell[0], cell[2]}, cell} {
		for _, question := range []struct{ route, way, box, script string }{
			{"why", "depth=9", "restricted://sources", "customers.sql"},
			{"trace", "direction=up", "restricted://sources", "customers.sql"},
			{"trace", "direction=down", "restricted://targets", access.Restricted},
		} {
			r := s.get(question.route, append(slices.Clip(selection), question.way, "slack=48h")...).ok()
			g := decode[graph](r)
			if len(g.Nodes) != 2 || g.Nodes[1].Store.Dataset != question.box || !strings.HasSuffix(g.Edges[0].Script.URI, question.script) {
				t.Errorf("%s: got %s; want one hop by %s to %s", r.request, r.Body, question.script, question.box)
			}
		}
	}
	s.get("history", "dataset="+users).problem(http.StatusNotFound, "no dataset")
}

func TestARequestMadeWithinAnotherHasItsKeysView(t *testing.T) {
	grant := access.Grant{Scope: access.Read, Datasets: []string{customers}}
	s := pipeline(t).limitedTo(grant)
	inner := s.handler
	s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inner.ServeHTTP(w, r.WithContext(access.With(r.Context(), access.View{grant})))
	})
	equal(t, s.get("datasets").items("dataset"), []string{customers})
}

func TestWhatLiesWhollyInsideAGrantIsAsItWasLogged(t *testing.T) {
	whole := pipeline(t)
	whole.post(`{"script":{"code":"insert into mart.b select id from mart.a"},"database":"postgres://dw/dw","note":"kept",` +
		`"source":{"dataset":"postgres://dw/dw.mart.a"},"target":{"dataset":"postgres://dw/dw.mart.b"}}`).ok()
	limited := whole.limitedTo(access.Grant{Scope: access.Read, Datasets: []string{users, "s3://landing", "postgres://dw/dw.mart"}})
	for _, question := range [][]string{
		{"history", "dataset=" + users}, {"records", "dataset=" + users}, {"sources", "dataset=" + users, `row={"id":38}`},
		{"history", "dataset=postgres://dw/dw.mart.b"},
	} {
		equal(t, limited.get(question[0], question[1:]...).ok().Body.String(), whole.get(question[0], question[1:]...).Body.String())
	}
}

func TestAKeyWithoutRecordsIsToldSo(t *testing.T) {
	s := pipeline(t).limitedTo(access.Grant{Scope: access.Read, NoRecords: true})
	s.get("records", "dataset="+users).problem(http.StatusForbidden, "records are hidden")
	for _, route := range []string{"history", "sources", "targets", "why", "trace", "impact"} {
		s.get(route, "dataset="+users, `row={"id":38}`).problem(http.StatusForbidden, "records are hidden")
		s.get(route, "dataset="+users, "column=email").ok()
	}
	s.get("table", "name=records").problem(http.StatusForbidden, "records are hidden")
	s.get("rejects").problem(http.StatusForbidden, "limited")
	s.get("state", "name=crm").problem(http.StatusForbidden, "limited")
}

func TestALimitedKeyWritesOnlyInsideItsPrefixes(t *testing.T) {
	const inside, outside = "postgres://dw:5432/dw.mart.orders", "postgres://dw:5432/dw.hr.salaries"
	event := func(run string, job object, inputs, outputs []any) string {
		return textOf(object{
			"eventType": "COMPLETE", "eventTime": "2024-03-04T02:00:00Z", "run": object{"runId": run},
			"job": object{"namespace": "etl", "name": "load", "facets": job}, "inputs": inputs, "outputs": outputs,
		})
	}
	in, out := []any{openLineageName(inside, nil)}, []any{openLineageName(outside, nil)}
	whole := empty(t)
	whole.post(event("theirs", nil, nil, out)).ok()

	s := whole.limitedTo(access.Grant{Scope: access.Write, Datasets: []string{"postgres://dw/dw.mart"}})
	write := func(targets ...string) string {
		stores := make([]any, len(targets))
		for i, target := range targets {
			stores[i] = object{"dataset": target}
		}
		return textOf(object{"script": object{"uri": "j"}, "source": object{"dataset": outside}, "target": stores})
	}
	const statement = "insert into hr.salaries select id from mart.orders"
	for name, body := range map[string]string{
		"a table in SQL":  textOf(object{"script": object{"code": statement, "language": "sql"}, "database": "postgres://dw/dw"}),
		"a target":        write(outside),
		"one of several":  write(inside) + write(inside, outside),
		"a long body":     strings.Repeat(write(inside), 5000) + write(outside),
		"an output":       event("mine", nil, in, out),
		"another's run":   event("theirs", nil, in, in),
		"a dataset event": textOf(object{"eventTime": "2024-03-04T02:00:00Z", "dataset": out[0]}),
	} {
		t.Run(name, func(t *testing.T) {
			before := whole.get("export").Body.String()
			r := s.post(body)
			stored := whole.get("export").Body.String() != before
			if r.Code != http.StatusForbidden || stored {
				t.Errorf("got %d %.300s; something was stored: %t", r.Code, r.Body, stored)
			}
		})
	}

	// Nor does the SQL of an event write there.
	s.post(event("by SQL", object{"sql": object{"query": statement}}, in, nil))
	equal(t, whole.get("sources", "dataset="+outside).items("dataset"), nil)

	// A project's description of a source goes, and the rest of its body stays.
	source := openLineageName(outside, object{"documentation": object{"description": "mine now"}})
	s.post(textOf(object{"eventTime": "2024-03-04T02:00:00Z", "dataset": source}) + write(inside)).ok()

	// It may say what it read, but nothing about that.
	link := func(dataset string) object {
		return object{"symlinks": object{"identifiers": []any{openLineageName(dataset, nil)}}, "documentation": object{"description": "mine now"}}
	}
	s.post(write(inside)).ok()
	s.do(http.MethodPost, "/api/v1/lineage", event("mine", nil,
		[]any{openLineageName(outside, link("s3://lake/a"))}, []any{openLineageName(inside, link("s3://lake/b"))})).ok()
	equal(t, whole.get("sources", "dataset="+inside).items("dataset"), []string{outside})
	equal(t, whole.get("aliases").items("name"), nil)
	for dataset, described := range map[string]bool{inside: true, outside: false} {
		equal(t, strings.Contains(whole.get("describe", "dataset="+dataset).ok().Body.String(), "mine now"), described)
	}
}
