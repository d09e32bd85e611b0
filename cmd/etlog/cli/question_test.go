package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/testing/must"
)

func TestTables(t *testing.T) {
	s := newShell(t)
	s.run("ingest", pipeline).prints("Logged 35 transactions.")
	s.run("sources", users, "--row", "id=38", "--column", "email").prints(
		"DATASET                            RECORD  FIELD               MATCH",
		"s3://landing/users/2024-03-04.csv  line 5  column 4 (email)    exact",
		"s3://landing/users/2024-03-05.csv  line 3  column 3 (country)  exact")
	s.run("targets", "s3://landing/users/2024-03-04.csv", "--line", "5", "--column", "plan", "--column", "3").prints(
		"DATASET                              RECORD     FIELD           VALUE  MATCH",
		`postgres://db:5432/app.public.users  row id=38  column country  "GB"   exact`,
		`postgres://db:5432/app.public.users  row id=38  column plan     "pro"  exact`)
	s.run("sources", `{"uri":"s3://exports/mailing.csv","line":2,"column":"to"}`).prints(
		"DATASET                                      FIELD           MATCH",
		"postgres://warehouse:5432/dw.mart.customers  column contact  overlaps")
	s.run("records", users, "--version", "e91b").prints(
		"RECORD     SOURCES",
		"row id=36  s3://landing/users/2024-03-05.csv line 2, column 2 (plan), 3 (country)",
		"row id=38  s3://landing/users/2024-03-05.csv line 3, column 2 (plan), 3 (country)")
	s.log(`{"script":{"uri":"a"},"source":{"uri":"/in"},"target":{"uri":"s3://out/parts/1.txt","line":2}}`)
	s.run("records", "s3://out/parts/").prints(
		"RECORD                       SOURCES",
		"s3://out/parts/1.txt line 2  file:///in")
	s.run("history", users, "--row", `{"id":38}`, "--column", "email", "--order", "desc", "--since", "2024-03-05").prints(
		"TIME                     ACTION  SCRIPT                 WROTE                           FROM",
		`2024-03-05T02:00:01.32Z  update  load_users.py@e91b04d  row id=38, column email = "GB"  s3://landing/users/2024-03-05.csv line 3, column 3 (country)`)
	s.run("datasets", "--prefix", "postgres://", "USERS").prints(
		"DATASET                              TYPE        RECORDS BY",
		"postgres://db:5432/app.public.users  relational  row(id)")
	s.run("history", users, "--script", "load_users.py").exits(0, "Nothing that was logged matches", "whole URI").prints()
	s.run("records", "s3://exports/mailing.csv").exits(0, "etlog history").prints()
	s.run("datasets", "--columns").exits(0, "declared the types").prints()
	s.run("runs", "--status", "FAILED").exits(0, "No run matches").prints()
	s.run("trace", "s3://exports/mailing.csv", "--direction", "down").prints("s3://exports/mailing.csv", "has no logged targets that match.")
	s.run("rejects").exits(0, "Nothing was rejected").prints()
}

func TestColumnsShowTheirNamesOnlyWhereAHeaderTells(t *testing.T) {
	s := newShell(t)
	for i, c := range [][2]string{
		{`"header":"a;\"b;c\"","delimiter":";","column":2`, "column 2 (b;c)"},
		{`"header":["a","b"],"column":1`, "column 1 (a)"},
		{`"header":"a,b","column":3`, "column 3"},
		{`"header":true,"column":1`, "column 1"},
		{`"header":1,"column":1`, "column 1"},
	} {
		target := fmt.Sprint("/out", i)
		s.log(`{"script":{"uri":"a"},"source":{"uri":"/in.csv",` + c[0] + `},"target":{"uri":"` + target + `"}}`)
		r := s.run("history", target)
		if !strings.HasSuffix(r.stdout, " "+c[1]+"\n") {
			t.Errorf("%s shows as %v, want %s", c[0], r, c[1])
		}
	}
}

func TestSpellingsOfARow(t *testing.T) {
	s := newShell(t)
	s.log(`{"script":{"uri":"a"},"source":{"uri":"/in"},"target":{"dataset":"` + users + `","row":{"id":9007199254740993,"name":"Doe, J"}}}`)
	for _, flags := range [][]string{
		{"--row", "id=9007199254740993,name=Doe, J"},
		{"--row", "name=Doe, J", "--row", "id=9007199254740993"},
		{"--row", `{"name":"Doe, J","id":9007199254740993}`},
	} {
		s.run(append([]string{"records", users}, flags...)...).prints("RECORD                               SOURCES", "row id=9007199254740993,name=Doe, J  file:///in")
	}
}

type list struct {
	Items []jsontext.Value
	Next  *string
}

func (r result) list() (l list) {
	r.t.Helper()
	must.Succeed(r.t, json.Unmarshal([]byte(r.exits(0).stdout), &l, json.MatchCaseInsensitiveNames(true)))
	return l
}

func TestPaging(t *testing.T) {
	s := newShell(t)
	s.log(copies(2100)...)
	first := s.run("records", "/out.txt").exits(0, "There are more")
	words := strings.Fields(first.stderr)
	s.run("records", "/out.txt", "--limit", "1", "--cursor", words[len(words)-1]).prints("RECORD    SOURCES", "line 101  file:///in.txt line 101")
	all := s.run("records", "/out.txt", "--all").exits(0)
	if strings.Count(all.stdout, "\n") != 2101 || all.stderr != "" {
		t.Errorf("--all prints %d lines and %q, want one header and every record", strings.Count(all.stdout, "\n"), all.stderr)
	}

	most := s.run("history", "/out.txt", "--json", "--limit", "1500").list()
	rest := s.run("history", "/out.txt", "--json", "--all", "--cursor", *most.Next).list()
	if len(most.Items) != 1500 || len(rest.Items) != 600 || rest.Next != nil || !strings.Contains(string(rest.Items[0]), `"line":1501}`) {
		t.Errorf("got %d and %d items, the second from %s", len(most.Items), len(rest.Items), rest.Items[0])
	}
}

func TestJSONIsTheAPIs(t *testing.T) {
	s := newShell(t)
	s.log(copies(3)...)
	s = s.remote()
	s.log(copies(3)...)
	for _, dataset := range []string{"/in.txt", "/out.txt"} {
		for _, question := range []string{"sources", "targets", "records", "history"} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.flags[1]+"/v1/"+question+"?limit=2&dataset="+dataset, nil)
			must.Succeed(t, err)
			request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(s.run("keys", "create", "--scope", "read").stdout))
			response, err := http.DefaultClient.Do(request)
			must.Succeed(t, err)
			body, err := io.ReadAll(response.Body)
			must.Succeed(t, err)
			must.Succeed(t, response.Body.Close())
			s.run(question, dataset, "--limit", "2", "--json").prints(strings.TrimSpace(string(body)))
		}
	}
}

func TestATruncatedAnswerFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items":[{"dataset":"s3://a/b","exact":true}],"next":null,"truncated":true}`)
	}))
	defer server.Close()
	s := newShell(t)
	r := s.run("sources", users, "--url", server.URL, "--json").exits(1, "ran out of time")
	if !strings.HasSuffix(r.stdout, `true}],"next":null,"truncated":true}`+"\n") {
		t.Errorf("got %v, want the items so far", r)
	}
}

func TestLoggedTextCannotSteerATerminal(t *testing.T) {
	s := newShell(t)
	const text = `\u001b[2J\u009b\u202e\r\nfake\t\u007f`
	s.stdin = strings.ReplaceAll(`{"action":"@","script":{"uri":"a@","version":"@"},"source":{"uri":"/in@x","header":["@x"],"column":1},`+
		`"target":{"dataset":"db/out","row":{"@":"@"},"column":"@","value":"@"}}`+"\n"+`{"script":{"uri":"a"},"source":[],"target":{"uri":"/a","line":"@"}}`+"\n\x1b[2J", "@", text)
	key := s.run("keys", "create", "--scope", "read", "--name", "\x1b[2J").exits(0)
	for _, r := range []result{
		key, s.run("keys", "list"), s.run("ingest", "-").exits(1), s.run("rejects"), s.run("datasets"), s.run("sources", "/in\x1b[2J").exits(1),
		s.run("sources", "db/out"), s.run("records", "db/out"), s.run("history", "db/out"), s.run("__complete", "sources", ""),
		s.run("ingest", "-", "--json"), s.run("history", "db/out", "--json"),
	} {
		all := r.stdout + r.stderr
		if all == "" || strings.ContainsAny(all, "\x1b\u009b\u202e\r\t\x7f") || strings.Contains(all, "\nfake") {
			t.Errorf("etlog %q prints %q", r.args, all)
		}
	}
	var logged struct{ Action string }
	must.Succeed(t, json.Unmarshal(s.run("history", "db/out", "--json").list().Items[0], &logged, json.MatchCaseInsensitiveNames(true)))
	want := "\x1b[2J\u009b\u202e\r\nfake\t\x7f"
	if logged.Action != want {
		t.Errorf("--json has %q, want %q", logged.Action, want)
	}
}

func TestCompletion(t *testing.T) {
	s := newShell(t)
	s.run("__complete", "sources", "").prints(":4")
	s.run("ingest", pipeline).exits(0)
	s.run("__complete", "history", "s3://l").prints("s3://landing/users/2024-03-04.csv", "s3://landing/users/2024-03-05.csv", ":4")
	s.run("__complete", "history", users, "--order", "").prints("asc", "desc", ":4")
	s.run("__complete", "keys", "create", "--scope", "").prints("read", "write", "admin", ":4")
	r := s.run("completion", "bash").exits(0)
	if !strings.Contains(r.stdout, "__start_etlog") {
		t.Errorf("got %v, want a script", r)
	}
}
