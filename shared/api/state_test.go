package api_test

import (
	"net/http"
	"strings"
	"testing"

	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/storage/table/tabletest"
)

func TestAWriteKeyKeepsState(t *testing.T) {
	db := tabletest.SQLite(t)
	job := serve(t, db, api.Options{}).with("Authorization", "Bearer "+newKey(t, db, access.Write))
	const name, first = "?name=prod%2Fcrm", `{"bookmarks":{"a":{"password":"x<y","n":1.10}}}`
	is := func(want string, more ...string) {
		t.Helper()
		equal(t, strings.TrimSpace(job.get("state", append(more, "name=prod/crm")...).ok().Body.String()), want)
	}
	is(`{}`)
	job.do(http.MethodPost, "/v1/state"+name+"&version=1", "loading\n"+first).ok()
	job.do(http.MethodPost, "/v1/state/changes"+name+"&version=2", `{"changes":[{"name":"b","context":{"id": 1},"value":{ },"own":true}]}`).ok()
	is(first[:len(first)-2] + `,"b":{"partitions":[{"context":{"id":1}}]}}}`)
	job.do(http.MethodPost, "/v1/state/rewind"+name+"&before_version=2", "").ok()
	is(first)
	job.do(http.MethodPost, "/v1/state"+name+"&replace=true", `{}`).ok()
	is(`{}`)
	is(first, "revision=1")

	newest := job.get("state/log", "name=prod/crm", "limit=3")
	equal(t, newest.items("revision", "action"), []string{"4 replace", "3 rewind", "2 commit"})
	oldest := job.get("state/log", "name=prod/crm", "cursor="+*decode[page](newest).Next)
	equal(t, oldest.items("revision", "version"), []string{"1 1"})
	equal(t, decode[page](oldest).Next, nil)

	job.get("datasets").problem(http.StatusForbidden, "needs read")
	reader := job.with("Authorization", "Bearer "+newKey(t, db, access.Read))
	reader.get("state", "name=crm").ok()
	reader.do(http.MethodPost, "/v1/state"+name, first).problem(http.StatusForbidden, "needs write")
}

func TestBadStateRequests(t *testing.T) {
	s := empty(t)
	s.get("state").problem(http.StatusBadRequest, "name")
	s.get("state", "name=a", "revision=1").problem(http.StatusNotFound, "no revision 1")
	s.get("state/log", "name=a", "cursor=x").problem(http.StatusBadRequest, "cursor")
	s.do(http.MethodPost, "/v1/state?name=a", `{"x":1}`+"\n"+`{"x":`).problem(http.StatusBadRequest, "line 2")
	s.do(http.MethodPost, "/v1/state/rewind?name=a", "").problem(http.StatusBadRequest, "how far")
	s.do(http.MethodPost, "/v1/state/rewind?name=a&before_version=9", "").problem(http.StatusNotFound, `no version "9"`)
	for body, words := range map[string]string{
		`{"bookmarks":{}}`:                                            "unknown field",
		`{"changes":[{"name":"a"}]}`:                                  "the value of",
		`{"changes":[{"name":"a","context":1,"value":{}}]}`:           "needs objects",
		`{"changes":[{"name":"a","value":1},{"name":"a","value":2}]}`: "twice",
	} {
		s.do(http.MethodPost, "/v1/state/changes?name=a", body).problem(http.StatusBadRequest, words)
	}
	equal(t, len(s.get("state/log", "name=a").items()), 0)
}
