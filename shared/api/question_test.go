package api_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/testing/must"
)

var questions = []string{"sources", "targets", "records", "history"}

func TestAnAnswerIsAsFineAsItsQuestion(t *testing.T) {
	s, of := pipeline(t), "dataset=postgresql://DB/app.users"
	const second = "s3://landing/users/2024-03-05.csv"
	equal(t, s.get("sources", of).stores(), []string{firstFile + " true", second + " true"})
	equal(t, s.get("sources", of, "column=email").stores(), []string{firstFile + " 4 true", second + " 3 true"})
	for _, row := range []string{`row={"id":38}`, `row= {"id": "38"}`} {
		equal(t, s.get("sources", of, row, "column=email").stores(), []string{firstFile + " 5 4 true", second + " 3 3 true"})
	}
	for _, filter := range []string{"version=a32f87c", "version=a32", "until=2024-03-05T02:00:01.32Z", "until=1709596800"} {
		equal(t, s.get("sources", of, `row={"id":38}`, "column=email", filter).stores(), []string{firstFile + " 5 4 true"})
	}
	for _, since := range []string{"since=2024-03-05T03:00:01.32+01:00", "since=2024-03-05T03:00:01.32 01:00"} {
		equal(t, s.get("sources", of, since).stores(), []string{second + " true"})
	}
	equal(t, s.get("targets", of, `row={"id":38}`, "column=plan").stores(), []string{customers + ` {"customer_id":38} segment true`})
	for _, column := range []string{"column=4", "column=email", `column=["email"]`} {
		equal(t, s.get("targets", "dataset="+firstFile, "line=5", column).stores(), []string{users + ` {"id":38} email true`})
	}
	equal(t, s.get("sources", "dataset="+firstFile, "line=5").stores(), []string{"sftp://crm.example.com/export/users.csv false"})
	for _, question := range questions {
		equal(t, s.get(question, of, "script=other.py").ok().Body.String(), `{"items":[],"next":null}`+"\n")
	}
}

func TestEveryLoggedOrAnsweredStoreCanBeAsked(t *testing.T) {
	samples, err := os.ReadDir("../../events/transactions")
	must.Succeed(t, err)
	for _, file := range samples {
		t.Run(file.Name(), func(t *testing.T) {
			s, text := empty(t), sample(t, "transactions/"+file.Name())
			s.post(text).ok()
			var logged struct{ Target jsontext.Value }
			must.Succeed(t, json.Unmarshal([]byte(text), &logged, json.MatchCaseInsensitiveNames(true)))
			history := s.get("history", "store="+string(logged.Target))
			equal(t, len(history.items()), 1)
			s.get("records", "store="+string(logged.Target)).ok()
			sources := decode[struct{ Items []jsontext.Value }](s.get("sources", "store="+string(logged.Target)).ok()).Items
			if len(sources) == 0 {
				t.Fatal("the target has no sources")
			}
			for _, source := range sources {
				if s.get("targets", "store="+string(source)).stores() == nil {
					t.Errorf("%s has no targets", source)
				}
			}
			// What history returns is the same transaction.
			s.post(string(decode[struct{ Items jsontext.Value }](history).Items)).ok()
			equal(t, s.get("history", "store="+string(logged.Target)).items("id"), history.items("id"))
		})
	}
}

func TestTheKeysOfEachStoreAreParameters(t *testing.T) {
	for _, c := range []struct {
		target    string
		hit, miss []string
	}{
		{`"bytes":"0-9"`, []string{"bytes=0"}, []string{"bytes=10-20"}},
		{`"line":2,"chars":"3-5"`, []string{"line=1-2", "chars=5"}, []string{"line=2", "chars=6"}},
		{`"sheet":"[1]","row":4,"column":2`, []string{"sheet=[1]", "row=4", "column=2"}, []string{"sheet=Q2", "row=4"}},
		{`"path":"a/b"`, []string{`path=["a","z"]`}, []string{"path=a/bc"}},
		{`"key":"<a&b> +/é"`, []string{"key=<a&b> +/é"}, []string{"key=<a&b>"}},
		{`"key":["[x",7]`, []string{"key=[x"}, []string{"key=07"}},
		{`"type":"relational","row":{"id":9007199254740993}`, []string{`row={"id":9007199254740993}`}, []string{`row={"id":9007199254740992}`}},
		{`"type":"relational","column":"a,b"`, []string{"column=a,b"}, []string{"column=a"}},
	} {
		s := empty(t)
		s.post(`{"script":{"uri":"a.py"},"source":{"uri":"/in"},"target":{"dataset":"s3://b/a b+c&d",` + c.target + `}}`).ok()
		for want, parameters := range [][]string{c.miss, c.hit} {
			got := s.get("history", append(parameters, "dataset=s3://b/a b+c&d")...).items()
			if len(got) != want {
				t.Errorf("%s is found %d times by %q, want %d", c.target, len(got), parameters, want)
			}
		}
	}
}

func TestHistoryKeepsUnknownKeysAndDigits(t *testing.T) {
	s := empty(t)
	const script = "https://ann:hunter2@git.example.com/a.py"
	s.post(`{"ticket":{"n":12345678901234567890},"script":{"uri":"` + script + `"},"source":[],"target":{"uri":"/out","value":0.10,"owner":"<b>"}}`).ok()
	body := s.get("history", "dataset=/out", "script="+script).ok().Body.String()
	for _, kept := range []string{`"ticket":{"n":12345678901234567890}`, `"value":0.10`, `"owner":"<b>"`} {
		if !strings.Contains(body, kept) || strings.Contains(body, "hunter2") {
			t.Errorf("%s lacks %s, or holds the password", body, kept)
		}
	}
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	s := pipeline(t)
	members := []string{"id", "record", "dataset", "row", "line", "column"}
	for route, parameters := range map[string][]string{
		"sources": {"dataset=" + users, `row={"id":38}`}, "targets": {"dataset=s3://landing/", "line=2-4"},
		"records": {"dataset=" + users}, "history": {"dataset=" + users, "order=desc"}, "datasets": nil,
	} {
		var paged []string
		for cursor := new(""); cursor != nil; {
			r := s.get(route, append(parameters, "limit=2", "cursor="+*cursor)...)
			paged, cursor = append(paged, r.items(members...)...), decode[page](r).Next
		}
		equal(t, paged, s.get(route, parameters...).items(members...))
		if len(paged) < 5 {
			t.Errorf("%s has only %d items", route, len(paged))
		}
	}
}

func TestLimits(t *testing.T) {
	s := empty(t)
	var body strings.Builder
	for line := range 1001 {
		body.WriteString(copied(line + 1))
	}
	s.post(body.String()).ok()
	equal(t, len(s.get("records", "dataset=/out.txt").items()), 100)
	equal(t, len(s.get("records", "dataset=/out.txt", "limit=1000").items()), 1000)
}

func TestBadQuestions(t *testing.T) {
	s, of := pipeline(t), "dataset="+users
	foreign := *decode[page](s.get("datasets", "limit=1")).Next
	for words, parameters := range map[string][]string{
		"give dataset or store":      {},
		"but not both":               {of, `store={"uri":"/a"}`},
		"store ":                     {"store={"},
		"names no dataset":           {"store={}"},
		`unknown parameter "colum"`:  {of, "colum=email"},
		"column is given twice":      {of, "column=a", "column=b"},
		"column is empty":            {of, "column="},
		"column is not UTF-8":        {of, "column=\xff"},
		"row is not valid JSON":      {of, "row={id:38}"},
		`write it like {"id":38}`:    {of, "row=id=38"},
		"object of key columns":      {of, "row=38"},
		`logged by "id"`:             {of, `row={"email":"a"}`},
		"line counts from 1":         {"dataset=" + firstFile, "line=0"},
		"does not go with":           {"dataset=" + firstFile, "line=1", "path=a"},
		"since is not a time":        {of, "since=yesterday"},
		"since is later than until":  {of, "since=2024-02-01", "until=2024-01-01"},
		"limit must be 1 or more":    {of, "limit=0"},
		"limit must be at most 1000": {of, "limit=1001"},
		"limit must be a whole":      {of, "limit=ten"},
		"cursor is not from this":    {of, "cursor=" + foreign},
		"cursor is not from this li": {of, "cursor=???"},
	} {
		for _, question := range questions {
			s.get(question, parameters...).problem(http.StatusBadRequest, words)
		}
	}
	ascending := *decode[page](s.get("history", of, "limit=1")).Next
	s.get("history", of, "order=desc", "cursor="+ascending).problem(http.StatusBadRequest, "cursor")
	s.get("history", of, "cursor="+ascending[:20]).problem(http.StatusBadRequest, "cursor")
	s.get("rejects", "cursor="+ascending).problem(http.StatusBadRequest, "cursor")
	s.get("history", of, "order=up").problem(http.StatusBadRequest, "order must be one of asc, desc")
	s.get("sources", of, "order=asc").problem(http.StatusBadRequest, "unknown parameter")
	s.do(http.MethodGet, "/v1/sources?dataset=100%", "").problem(http.StatusBadRequest, "percent-encoding")
	s.do(http.MethodPost, "/v1/transactions?dry=1", copied(1)).problem(http.StatusBadRequest, "unknown parameter")
}

func TestUnknownNamesSuggestOnlyNearOnes(t *testing.T) {
	s := pipeline(t)
	for asked, near := range map[string][]string{
		"postgres://db/app.public.usres":     {users},
		"postgres://db/app.public.Users":     {users},
		"postgres://db/app.public.users_old": {users},
		"postgres://db/app.sales.users":      {users},
		"postgres://prod/shop.public.users":  {users},
		"mart.custmers":                      {customers},
		"customers":                          {customers},
		"/tmp/mailing.csv":                   {"s3://exports/mailing.csv"},
		"s3://landing/users/2024-03-4.csv":   {firstFile, "s3://landing/users/2024-03-05.csv"},
		"postgres://db/app.public.orders":    nil,
		"s3://exports/billing-2.csv":         nil,
		"x":                                  nil,
	} {
		for _, question := range questions {
			got := s.get(question, "dataset="+asked).problem(http.StatusNotFound, "no dataset").Suggestions
			if fmt.Sprint(got) != fmt.Sprint(near) {
				t.Errorf("%s suggests %q, want %q", asked, got, near)
			}
		}
	}
	equal(t, s.get("history", "dataset="+users, "version=a32f87d").problem(http.StatusNotFound, "Did you mean a32f87c?").Suggestions, []string{"a32f87c"})
	equal(t, s.get("history", "dataset="+users, "version=zzz").problem(http.StatusNotFound, "no script version").Suggestions, nil)
	p := s.get("sources", "dataset=ftp://ann:hunter2@host/a").problem(http.StatusNotFound, "host/a")
	if strings.Contains(p.Detail, "hunter2") {
		t.Errorf("the problem holds a password: %s", p.Detail)
	}
}

func TestDatasets(t *testing.T) {
	s := pipeline(t)
	equal(t, s.get("datasets", "prefix=postgresql://").items("dataset", "type"), []string{users + " relational", customers + " relational"})
	equal(t, s.get("datasets", "q=04 USERS").items("dataset", "records"), []string{firstFile + ` ["line"]`})
	equal(t, s.get("datasets", "prefix=s3://", "q=mail").items("dataset"), []string{"s3://exports/mailing.csv"})
	equal(t, s.get("datasets", "prefix="+strings.Repeat("z", 5000)).items(), nil)
}
