package graphtest

import (
	"fmt"
	"strings"
	"testing"

	"etlog/shared/storage/table/tabletest"
)

// event is an OpenLineage event of a run that reads some datasets, which are apart by spaces, and writes one.
func event(kind string, minute, run int, job, version, inputs, output string) string {
	var datasets []string
	for name := range strings.FieldsSeq(inputs) {
		datasets = append(datasets, fmt.Sprintf(`{"namespace":"","name":%q}`, name))
	}
	return fmt.Sprintf(`{"eventType":%q,"eventTime":%q,"run":{"runId":"00000000-0000-4000-8000-%012d"},`+
		`"job":{"namespace":"jobs","name":%q,"facets":{"sourceCodeLocation":{"url":"%s.py","version":%q}}},`+
		`"inputs":[%s],"outputs":[{"namespace":"","name":%q}]}`,
		kind, at(minute), run, job, job, version, strings.Join(datasets, ","), output)
}

// stands checks which hops of a trace are current, and which are marked as superseded.
func (l log) stands(what string, question []string, current []string, superseded ...string) {
	l.Helper()
	g := l.graph("trace", append(question, "current=true")...)
	l.same(what+": current", g.hops(g.Edges), current...)
	g = l.graph("trace", question...)
	var marked []edge
	for _, e := range g.Edges {
		if e.Superseded {
			marked = append(marked, e)
		}
	}
	l.same(what+": superseded", g.hops(marked), superseded...)
}

func TestOnlyTheLatestGoodRunIsCurrent(t *testing.T) {
	const day = 24 * 60
	run := func(name string) string { return fmt.Sprintf(`"run":%q`, name) }
	for _, c := range []struct {
		what                string
		log                 []string
		current, superseded string
	}{
		{"a new version", []string{moved(0, "j@1", "old", "m"), moved(9, "j@2", "new", "m")}, "new", "old"},
		{"a new version in the same minute", []string{moved(0, "j@2", "old", "m"), later(moved(0, "j@10", "new", "m"))}, "new", "old"},
		{"a rollback", []string{moved(0, "j@1", "old", "m"), moved(9, "j@2", "new", "m"), moved(20, "j@1", "old", "m")}, "old", "new"},
		{"a new run", []string{moved(0, "j", "old", "m", run("a")), moved(9, "j", "new", "m", run("b"))}, "new", "old"},
		{"one long run", []string{moved(0, "j", "old", "m", run("a")), moved(2*day, "j", "new", "m", run("a"))}, "old new", ""},
		{"no run, minutes apart", []string{moved(0, "j", "old", "m"), moved(9, "j", "new", "m")}, "old new", ""},
		{"no run, a day apart", []string{moved(0, "j", "old", "m"), moved(day, "j", "new", "m")}, "new", "old"},
		{"an overwrite", []string{moved(0, "j", "old", "m"), moved(9, "j", "new", "m", `"action":"overwrite"`)}, "new", "old"},
		{"a failure", []string{moved(0, "j@1", "old", "m"), moved(9, "j@2", "new", "m", `"hop":"failed"`)}, "old", ""},
		{"a run that failed later", []string{
			moved(0, "j@1", "old", "m", run("a")), moved(9, "j@2", "new", "m", run("b")), moved(10, "j@2", "", "z", run("b"), `"hop":"failed"`),
		}, "old", ""},
		{"a redefined view", []string{moved(0, "j", "old", "m", `"hop":"view"`), moved(9, "j", "new", "m", `"hop":"view"`)}, "new", "old"},
		{"a new declaration", []string{moved(0, "j", "old", "m", `"hop":"declared"`), moved(9, "j", "new", "m", `"hop":"declared"`)}, "new", "old"},
		{"a declaration and a run", []string{moved(0, "j", "old", "m", `"hop":"declared"`), moved(day, "j", "new", "m")}, "old new", ""},
		{"another target", []string{moved(0, "j@1", "old", "m"), moved(9, "j@2", "old", "other")}, "", "old"},
		{"a second target", []string{moved(0, "j@1", "old", "m", run("a")), moved(9, "j@1", "old", "other", run("b"))}, "old", ""},
	} {
		hops := func(sources string) (list []string) {
			for source := range strings.FieldsSeq(sources) {
				list = append(list, source+">j>m")
			}
			return list
		}
		l := newLog(t, tabletest.SQLite(t))
		l.write(c.log...)
		l.stands(c.what, []string{"dataset=m"}, hops(c.current), hops(c.superseded)...)
		if !strings.Contains(c.what, "target") {
			from := func(sources string) []string { return hops(strings.ReplaceAll(sources, "new", "")) }
			l.stands(c.what+", down", []string{"dataset=old", "direction=down"}, from(c.current), from(c.superseded)...)
		}
	}
}

// later moves a transaction on by some seconds.
func later(transaction string) string { return strings.Replace(transaction, ":00Z", ":30Z", 1) }

func TestCurrentTellsColumnsAndRunsOfOneMinuteApart(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(0, "j@1", "in", "m", `"columns":{"x":["a"]}`), moved(9, "j@2", "in", "m", `"columns":{"x":["b"]}`),
		moved(0, "k", "old", "n", `"run":"a"`), later(moved(0, "k", "new", "n", `"run":"b"`)))
	l.stands("a column", []string{"dataset=m", "column=x"}, []string{"in b>j>m x"}, "in a>j>m x")
	l.stands("its dataset", []string{"dataset=m"}, []string{"in>j>m"})
	l.stands("at an earlier time", []string{"dataset=m", "column=x", "until=" + at(5)}, []string{"in a>j>m x"})
	l.same("one minute", l.graph("trace", "dataset=n", "current=true").nodes(), "n", "new")
}

func TestAViewCarriesDataUntilItIsRedefined(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(0, "001.sql", "old", "view", `"hop":"view"`), moved(100, "002.sql", "new", "view", `"hop":"view"`),
		moved(20, "early", "x", "old#1"), moved(200, "late", "x", "old#2"), moved(150, "after", "view", "b"))
	for _, question := range [][]string{{"script=late"}, {"script=early"}, {"dataset=old"}} {
		l.same(question[0], l.graph("impact", question...).nodes(), "old")
	}
	l.write(moved(50, "during", "view", "a"))
	l.same("a reader in time", l.graph("impact", "script=early").plan(), "early", "during")
	l.same("a row", l.graph("trace", "store="+storeJSON("x"), "direction=down", "time=ordered", "script=late").nodes(), "x", "old")
	l.same("a later window", l.graph("trace", "dataset=view", "since="+at(120)).nodes(), "view", "new")
}

func TestAnOverwriteByAnotherScriptSparesLaterReaders(t *testing.T) {
	for action, plan := range map[string]string{"create": "fill use", "overwrite": "fill use", "append": "fill use other"} {
		l := newLog(t, tabletest.SQLite(t))
		l.write(moved(0, "fill", "users", "tmp", `"action":"create"`), moved(1, "use", "tmp", "a"),
			moved(120, "refill", "orders", "tmp", fmt.Sprintf(`"action":%q`, action)), moved(121, "other", "tmp", "b"))
		for _, start := range []string{"dataset=users", "script=fill", "until=" + at(1)} {
			l.same(action+", "+start, l.graph("impact", start).plan(), strings.Fields(plan)...)
		}
	}
	for what, replacement := range map[string]string{
		"in place":   moved(120, "refill", "tmp", "tmp", `"action":"overwrite"`),
		"from there": moved(120, "refill", "a", "tmp", `"action":"overwrite"`),
		"failed":     moved(120, "refill", "users", "tmp", `"action":"overwrite"`, `"hop":"failed"`),
	} {
		l := newLog(t, tabletest.SQLite(t))
		l.write(moved(0, "fill", "users", "tmp"), moved(1, "use", "tmp", "a"), replacement, moved(121, "other", "tmp", "b"))
		l.same(what, l.graph("impact", "script=fill").nodes(), "tmp", "a", "b")
	}
}

func TestARunThatNeverEndedLastsUntilItsLastEvent(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(event("START", 60, 1, "dead", "v1", "in", "out"), moved(0, "early", "x", "in#1"), moved(9000, "late", "x", "in#2"))
	l.same("a later write", l.graph("impact", "script=late").plan(), "late")
	l.same("a later window", l.graph("impact", "since="+at(5000)).plan(), "late")
	l.same("a later row", l.graph("impact", "store="+storeJSON("in#2"), "script=late").nodes(), "in#2")
	l.same("current", l.graph("trace", "dataset=out", "current=true").nodes(), "out")
	if g := l.graph("impact", "script=early"); len(g.Edges) != 1 || g.Edges[0].Hop != "abandoned" {
		t.Errorf("an earlier write has the edges %+v", g.Edges)
	}
}

func TestACorrectionReachesRunsOfAnyAge(t *testing.T) {
	correction := func(run int) string {
		facet := `"name":"out","facets":{"lineage":{"inputs":[{"namespace":"","name":"a","type":"DATASET"}]}}`
		return strings.Replace(later(event("COMPLETE", run, run, "task", "v1", "a", "out")), `"name":"out"`, facet, 1)
	}
	l := newLog(t, tabletest.SQLite(t))
	for run := range 100 {
		l.write(event("COMPLETE", run, run, "task", "v1", "a wrong", "out"))
	}
	for run := range 100 {
		if run != 20 {
			l.write(correction(run))
		}
	}
	g := l.graph("trace", "dataset=wrong", "direction=down")
	if len(g.Edges) != 1 || g.Edges[0].First.Format("15:04") != "00:20" || g.Edges[0].Last.Format("15:04") != "00:21" {
		t.Errorf("with one run left, the edges are %+v", g.Edges)
	}
	l.write(correction(20))
	l.same("sources", l.list("sources", "dataset=out"), "a")
}

func TestRunsWithAVersionEachMakeOneEdge(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	for run := range 60 {
		version := fmt.Sprintf("v%02d", run)
		l.write(event("START", run*10, run, "task", version, "in", "out"))
		l.write(event("COMPLETE", run*10+2, run, "task", version, "in", "out"))
	}
	if g := l.graph("trace", "dataset=out"); len(g.Edges) != 1 || g.Edges[0].Versions != 60 || g.Edges[0].Hop != "" || g.Edges[0].Script.Version != "v59" {
		t.Errorf("the edges are %+v", g.Edges)
	}
	l.same("an old version", l.graph("impact", "version=v07").nodes(), "out")
}
