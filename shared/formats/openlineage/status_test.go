package openlineage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"etlog/shared/storage/catalog"
)

// statuses spells each run as name:status.
func (l log) statuses(parameters ...string) (all []string) {
	l.Helper()
	for _, r := range l.runs(parameters...) {
		all = append(all, r.Name+":"+string(r.Status))
	}
	return all
}

func runFacets(facets string) string { return `"run":{"facets":{` + facets + `}}` }

func TestAFailureOutlastsALaterCompleteAndFlagsTheParent(t *testing.T) {
	stack := "first\n" + strings.Repeat("  at somewhere\n", 5000) + "connect('postgres://etl:hunter2@db/app')"
	failure := runFacets(fmt.Sprintf(`"spark.exception":{"message":"no route: password=hunter2","stackTrace":%q}`, stack))
	inAnyOrder(t, []string{
		event("START", "app", 0), event("START", "write", 1, childOf("app"), reads("s.a"), writes("s.b")),
		event("FAIL", "write", 2, failure), event("COMPLETE", "write", 3), event("COMPLETE", "app", 4),
	}, func(l log) {
		equal(t, l.statuses(), list("write:failed", "app:complete"))
		equal(t, l.history("s.b")[0].Hop, "failed")
		write, app := l.runs()[0], l.runs()[1]
		equal(t, app.FailedChildren, list("write"))
		equal(t, list(write.Error.Message, write.Inputs[0]), list("no route: password=***", full("s.a")))
		got := write.Error.Stack
		if len(got) > 8<<10 || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "@db/app')") || strings.Contains(got, "hunter2") {
			t.Errorf("the stack has %d bytes, and ends in %s", len(got), got[len(got)-60:])
		}
	})
}

func TestARunThatNeverEndsIsAbandoned(t *testing.T) {
	now := int(time.Since(monday).Minutes())
	inAnyOrder(t, []string{
		event("START", "silent", 0), event("RUNNING", "silent", 30),
		event("START", "stream", 1, streaming),
		event("START", "parent", now-10), event("COMPLETE", "parent", now-5),
		event("START", "orphan", now-9, childOf("parent")),
		event("START", "detached", now-8, childOf("parent")), event("RUNNING", "detached", now-2),
		event("START", "recent", now-7),
	}, func(l log) {
		equal(t, l.statuses(), list("recent:running", "detached:running", "orphan:abandoned", "parent:complete", "stream:running", "silent:abandoned"))
		equal(t, l.runs("run", "silent")[0].Ended, at(30))
		equal(t, l.statuses("status", "abandoned", "until", stamp(now-6)), list("silent:abandoned"))
		equal(t, l.statuses("until", stamp(24*60)), list("stream:running", "silent:running"))
	})
}

func TestTheOlderKeyOfTheParentFacetIsRead(t *testing.T) {
	l := newLog(t).send(event("COMPLETE", "child", 0, strings.Replace(childOf("root"), "parent", "parentRun", 1)))
	equal(t, l.statuses("run", "root"), list("child:complete"))
}

func TestScriptsAreWhatAPersonCanRerun(t *testing.T) {
	const repository = `"sourceCodeLocation":{"url":"https://git/data/jobs.git","repoUrl":"https://git/data/jobs.git","version":"abc"%s}`
	job := func(name, facets string) string { return `"job":{"name":"` + name + `","facets":{` + facets + `}}` }
	const planNode = `"jobType":{"integration":"SPARK","jobType":"SQL_JOB"},"tags":{"tags":[{"key":"version","value":"v7"}]}`
	inAnyOrder(t, []string{
		event("COMPLETE", "1", 0, writes("s.spark"), childOf("app"), job("load.execute_insert.out", planNode)),
		event("COMPLETE", "2", 0, writes("s.statement"), childOf("model"), job("load.sql.1", `"jobType":{"integration":"DBT","jobType":"SQL"}`)),
		event("COMPLETE", "3", 0, writes("s.task"), childOf("dag"), job("load.task", `"jobType":{"integration":"AIRFLOW","jobType":"TASK"}`)),
		event("COMPLETE", "4", 0, writes("s.model"), job("model", fmt.Sprintf(repository, ""))),
		event("COMPLETE", "5", 0, writes("s.file"), job("file", fmt.Sprintf(repository, `,"path":"jobs/a.py"`))),
	}, func(l log) {
		var scripts []string
		for _, name := range list("s.spark", "s.statement", "s.task", "s.model", "s.file") {
			script := l.history(name)[0].Script
			scripts = append(scripts, script.URI+"@"+script.Version)
		}
		equal(t, scripts, list("etl/load@v7", "etl/load@", "etl/load.task@", "etl/model@abc", "https://git/data/jobs.git/jobs/a.py@abc"))
	})
}

func TestALoggedRunListsItsFirstInputs(t *testing.T) {
	l := newLog(t)
	for i := range 60 {
		l.post("/v1/transactions", fmt.Sprintf(`{"timestamp":1,"run":"r","script":{"uri":"a"},"source":{"dataset":"in/%d"},"target":{"dataset":"t/a"}}`, 199-i))
	}
	run := l.runs()[0]
	equal(t, []any{run.Status, len(run.Inputs), run.Inputs[0], run.MoreInputs}, []any{catalog.Logged, 50, "in/140", true})
}
