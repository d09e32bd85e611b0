package openlineage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
)

var streaming = jobFacets(`"jobType":{"processingType":"STREAMING"}`)

func stamp(minutes int) string { return at(minutes).Format(time.RFC3339) }

func TestALateOrRepeatedStartLeavesTheRunCompleteWithItsEarliestStart(t *testing.T) {
	inAnyOrder(t, []string{
		event("COMPLETE", "AB", 9, writes("s.b")), event("START", "ab", 2, reads("s.a")), event("START", "Ab", 1), event("OTHER", "ab", 20),
	}, func(l log) {
		equal(t, l.runs(), []catalog.Run{{
			Name: "ab", Job: catalog.Job{Namespace: "etl", Name: "load"}, Status: catalog.Complete, Started: at(1), Ended: at(9),
			Script: lineage.Script{URI: "etl/load"}, Inputs: list(full("s.a")),
		}})
		h := l.history("s.b")
		equal(t, list(fmt.Sprint(len(h)), h[0].Started, h[0].Timestamp, h[0].Run, h[0].Hop), list("1", stamp(1), stamp(9), "ab", ""))
		equal(t, l.stores("sources", "s.b"), list("s.a"))
		equal(t, len(l.history("s.b", "row", `{"id":1}`)), 1)
	})
}

func TestAFailedStreamKeepsItsEdges(t *testing.T) {
	inAnyOrder(t, []string{
		event("START", "1", 0, reads("s.a"), writes("s.b")), event("FAIL", "1", 5),
		event("START", "2", 10, reads("s.a"), writes("s.c")), event("ABORT", "2", 15), event("COMPLETE", "2", 15),
	}, func(l log) {
		equal(t, []catalog.Status{l.runs()[0].Status, l.runs()[1].Status}, []catalog.Status{catalog.Aborted, catalog.Failed})
		equal(t, l.stores("targets", "s.a"), list("s.b", "s.c"))
		equal(t, list(l.history("s.b")[0].Hop, l.history("s.c")[0].Hop), list("failed", "failed"))
		equal(t, strings.Contains(l.get("impact", "run", "1"), "s.b"), true)
	})
}

func TestAJobThatOnlyEverRunsIsVisibleUpToItsLastEvent(t *testing.T) {
	inAnyOrder(t, []string{event("RUNNING", "1", 0, reads("s.a"), writes("s.b")), event("RUNNING", "1", 3000, streaming)}, func(l log) {
		equal(t, l.stores("sources", "s.b", "since", stamp(2000)), list("s.a"))
		equal(t, list(l.history("s.b")[0].Hop, string(l.runs("status", "running")[0].Status)), list("running", "running"))
	})
}

func TestSeparateRunsNeverMix(t *testing.T) {
	const tuesday = 24 * 60
	inAnyOrder(t, []string{
		event("COMPLETE", "monday", 0, reads("s.x"), writes("s.a", "s.b")), event("COMPLETE", "tuesday", tuesday, reads("s.y"), writes("s.a")),
		event("COMPLETE", "monday", 1, `"job":{"name":"other"}`, reads("s.z"), writes("s.c")),
	}, func(l log) {
		equal(t, l.stores("sources", "s.b"), list("s.x"))
		equal(t, l.history("s.b")[0].Run, "monday")
		equal(t, l.stores("sources", "s.a"), list("s.x", "s.y"))
		equal(t, l.stores("sources", "s.a", "since", stamp(tuesday)), list("s.y"))
		equal(t, l.stores("sources", "s.c"), list("s.z"))
		equal(t, l.history("s.a", "order", "desc")[0].Run, "tuesday")
	})
}

func TestLaterFacetsTakeBackWhatEarlierOnesSaid(t *testing.T) {
	inAnyOrder(t, []string{
		event("START", "1", 0, reads("s.a", "s.b"), writes("s.out"), jobFacets(`"sql":{"query":"select 1"}`)),
		event("RUNNING", "1", 1, writesWith("s.out", columnLineage(column("x", field("s.b", "old"))))),
		event("COMPLETE", "1", 2, writesWith("s.out", columnLineage(column("x", field("s.a", "new")))), jobFacets(`"sql":{"query":"select 2"}`)),
		event("OTHER", "1", 3, writesWith("s.out", columnLineage())),
	}, func(l log) {
		equal(t, l.stores("sources", "s.out", "column", "x"), list("s.a:new", "s.b"))
		equal(t, l.stores("targets", "s.b", "column", "old"), list("s.out:x")) // as a filter, like all its columns
		equal(t, strings.Contains(string(l.history("s.out")[0].Columns), "old"), false)
		equal(t, list(l.history("s.out")[0].Script.Code, l.runs()[0].Script.Code), list("select 2", "select 2"))
	})
}

func TestAVersionComesFromTheLocationThenTheParentThenTheCode(t *testing.T) {
	long := "select " + strings.Repeat("x, ", 500) + "1"
	inAnyOrder(t, []string{
		event("COMPLETE", "grandchild", 3, childOf("child"), writes("s.a"), jobFacets(`"sql":{"query":"`+long+`"}`)),
		event("START", "child", 2, childOf("ROOT")),
		event("START", "root", 1, jobFacets(`"sourceCodeLocation":{"url":"https://git/dag.py","version":"abc123"}`)),
		event("COMPLETE", "own", 4, childOf("root"), writes("s.b"), jobFacets(`"sourceCodeLocation":{"url":"https://git/b.py","version":"def"}`)),
		event("COMPLETE", "orphan", 5, childOf("silent"), writes("s.c"), jobFacets(`"sourceCode":{"language":"bash","sourceCode":"exit 0"}`)),
		event("COMPLETE", "bare", 6, writes("s.d")),
		event("COMPLETE", "hen", 7, childOf("egg"), writes("s.e"), jobFacets(`"sql":{"query":"select 1"}`)),
		event("COMPLETE", "egg", 8, childOf("hen"), jobFacets(`"sql":{"query":"select 2"}`)),
	}, func(l log) {
		var scripts, family []string
		for _, name := range list("s.a", "s.b", "s.c", "s.d") {
			script := l.history(name)[0].Script
			scripts = append(scripts, script.URI+"@"+script.Version)
		}
		equal(t, scripts, list("etl/load@abc123", "https://git/b.py@def", "etl/load@c22995adc297", "etl/load@"))
		for _, r := range l.runs("run", "ROOT") {
			family = append(family, fmt.Sprint(r.Name, "<", r.Parent, r.Targets))
		}
		equal(t, family, list("own<root["+full("s.b")+"]", "grandchild<child["+full("s.a")+"]", "child<root[]", "root<[]"))
		equal(t, l.runs("run", "grandchild")[0].Script.Code, long)
		equal(t, l.runs("run", "silent")[0].Name, "orphan")
	})
}

func TestLoopsEndAndShowOnce(t *testing.T) {
	inAnyOrder(t, []string{
		event("COMPLETE", "merge", 0, reads("s.a"), writes("s.a")),
		event("COMPLETE", "1", 1, reads("s.a"), writes("s.b")), event("COMPLETE", "2", 2, reads("s.b"), writes("s.a")),
	}, func(l log) {
		trace := l.get("trace", "dataset", full("s.a"))
		equal(t, []int{strings.Count(trace, `"store"`), strings.Count(trace, `"from"`)}, []int{2, 3})
	})
}

func TestLoggedTransactionsMakeRuns(t *testing.T) {
	l := newLog(t)
	for _, minutes := range []int{5, 1, 3} {
		l.post("/v1/transactions", fmt.Sprintf(
			`{"timestamp":%q,"run":"Nightly","script":{"uri":"a.sql","version":"1","code":"insert %d"},"source":[],"target":{"dataset":"t/%[2]d"}}`, stamp(minutes), minutes))
	}
	l.send(event("START", "later", 10))
	equal(t, l.runs("run", "Nightly"), []catalog.Run{{
		Name: "Nightly", Status: catalog.Logged, Started: at(1), Ended: at(6), Targets: list("t/1", "t/3", "t/5"),
		Script: lineage.Script{URI: "a.sql", Version: "1", Language: "sql", Code: "insert 1"},
	}})
	equal(t, []int{len(l.runs()), len(l.runs("until", stamp(10))), len(l.runs("since", stamp(10))), len(l.runs("script", "a.sql"))}, []int{2, 1, 1, 1})
	first := l.get("runs", "limit", "1")
	_, cursor, _ := strings.Cut(strings.TrimSuffix(first, "\"}\n"), `"next":"`)
	second := l.get("runs", "limit", "1", "cursor", cursor)
	equal(t, []bool{strings.Contains(first, "later"), strings.Contains(second, "Nightly"), strings.Contains(second, `"next":null`)}, []bool{true, true, true})
}
