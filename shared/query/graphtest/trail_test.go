package graphtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"etlog/shared/storage/table/tabletest"
)

// raw logs a move between stores that are given as JSON.
func raw(minute int, script, from, to string) string {
	return fmt.Sprintf(`{"timestamp":%q,"script":{"uri":%q},"source":%s,"target":%s}`, at(minute), script, from, to)
}

func (g graph) scripts() (scripts []string) {
	for _, e := range g.Edges {
		scripts = append(scripts, e.Script.URI)
	}
	return scripts
}

func TestATrailFollowsEveryHeaderThatAColumnWasLoggedWith(t *testing.T) {
	cell := func(more string) string { return `{"type":"delimited","dataset":"/f.csv","line":2,` + more + `}` }
	l := newLog(t, tabletest.SQLite(t))
	l.write(
		raw(1, "email", storeJSON("a#1 x"), cell(`"column":"email"`)),
		raw(1, "phone", storeJSON("b#1 x"), cell(`"column":"phone"`)),
		raw(2, "bare", cell(`"column":2`), storeJSON("out#1 x")),
		raw(2, "headed", cell(`"header":"id,email","column":2`), storeJSON("out#1 x")),
		raw(2, "further", cell(`"header":"id,phone","column":2`), storeJSON("mid#1 x")),
		moved(3, "last", "mid#1 x", "out#1 x"),
	)
	for _, start := range []string{"out#1 x", "out x"} {
		l.same(start, l.graph("trace", "store="+storeJSON(start)).scripts(), "email", "phone", "bare", "headed", "further", "last")
	}
}

func TestATrailFollowsTheRangesThatOverlap(t *testing.T) {
	lines := func(ranges string) string { return `{"type":"text","dataset":"/f","line":"` + ranges + `"}` }
	l := newLog(t, tabletest.SQLite(t))
	for _, read := range []string{"1-50", "3", "10-12", "70,80-90"} {
		l.write(raw(2, "read", lines(read), storeJSON("out#1")))
	}
	for _, wrote := range []string{"3", "40", "50-60", "51-69", "60-75", "71-79", "85", "91-99"} {
		l.write(raw(1, wrote, storeJSON("in"), lines(wrote)))
	}
	l.write(raw(1, "all", storeJSON("in"), `{"dataset":"/f"}`))
	l.same("scripts", l.graph("trace", "store="+storeJSON("out#1")).scripts(), "read", "all", "3", "40", "50-60", "60-75", "85")
}

func TestATimelessHopStandsInALaterWindow(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(0, "view", "t", "v", `"hop":"view"`), moved(0, "stream", "t", "topic", `"hop":"running"`),
		moved(1, "early", "t#1", "old#1"), moved(60, "late", "t#1", "new#1"))
	for _, start := range []string{"t", "t#1"} {
		l.same(start, l.graph("trace", "store="+storeJSON(start), "direction=down", "since="+at(30)).scripts(), "view", "stream", "late")
	}
	l.same("impact", l.graph("impact", "since="+at(30)).nodes(), "topic", "new")
}

func TestALoopBackToTheStartGoesOnByAnyScript(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(10, "first", "a#1", "b#1"), moved(20, "back", "b#1", "a#1"), moved(30, "on", "a#1", "c#1"), moved(0, "before", "a#1", "d#1"))
	g := l.graph("trace", "store="+storeJSON("a#1"), "direction=down", "script=first")
	l.same("pruned", g.hops(g.Pruned), "a#1>before>d#1")
	if got := strings.Join(g.scripts(), " "); got != "first on back" || len(g.Nodes) != 3 {
		t.Errorf("the hops are %s, between %q", got, g.nodes())
	}
}

func TestABetterTimeAtTheLastLevelAloneTruncatesNothing(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(50, "direct", "a#1", "c#1"), moved(10, "in", "a#1", "b#1"), moved(20, "out", "b#1", "c#1"), moved(90, "end", "c#1", "d#1"))
	if g := l.graph("trace", "store="+storeJSON("a#1"), "direction=down", "depth=2"); g.Truncated || len(g.Edges) != 4 {
		t.Errorf("%q is truncated by %q", g.scripts(), g.Reason)
	}
}

func TestWhyLooksBehindAChangeInPlace(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "load", "csv#5 email", "users#1 email"))
	l.write(moved(2, "clean", "users#1 email", "users#1 email"))
	l.write(moved(3, "clean", "users#1 email", "users#1 email"))
	for _, start := range []string{"users#1 email", "users email", "users"} {
		g := l.graph("why", "store="+storeJSON(start))
		l.same(start, g.scripts(), "clean", "load")
		if w := g.Nodes[0].Writes; len(w) != 3 || w[0].Inputs[g.Nodes[0].ID] != w[1].ID || w[1].Inputs[g.Nodes[0].ID] != w[2].ID {
			t.Errorf("%s has the writes %+v", start, w)
		}
	}
}

func TestWhyOrdersOneScriptsWritesByOrdinal(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "job", "old#1", "b#1", `"ordinal":1`), moved(1, "job", "b#1", "c#1", `"ordinal":2`), moved(1, "job", "new#1", "b#1", `"ordinal":3`),
		moved(1, "other", "origin#1", "old#1", `"ordinal":9`))
	l.same("nodes", l.graph("why", "store="+storeJSON("c#1")).nodes(), "c#1", "b#1", "old#1", "origin#1")
}

func TestImpactArrivesWithTheRunThatStartedFirst(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(0, "bad", "a x", "b x"), moved(50, "read", "b x", "c x"))
	l.write(moved(100, "bad", "a x", "b x"))
	l.write(moved(200, "bad", "a x", "b x", fmt.Sprintf(`"started":%q`, at(40))))
	l.same("a window", l.graph("impact", "script=bad", "since="+at(30)).nodes(), "b", "c")
	l.same("a column", l.graph("impact", "script=bad", "since="+at(30), "dataset=b", "column=x").nodes(), "b x", "c x")
}

func TestImpactOfASelection(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "bad", "vendor#1", "s3://lake/a#1"), moved(1, "good", "other", "s3://lake/b"),
		moved(9, "useA", "s3://lake/a", "x"), moved(9, "useB", "s3://lake/b", "y"))
	l.same("a directory", l.graph("impact", "dataset=s3://lake", "script=bad").nodes(), "s3://lake/a", "x")
	l.same("what nothing wrote", l.graph("impact", "dataset=vendor").plan(), "bad", "useA")
	l.same("one of its rows", l.graph("impact", "store="+storeJSON("vendor#1")).nodes(), "vendor#1", "s3://lake/a#1", "x")
	l.same("from a later time", l.graph("impact", "dataset=vendor", "since="+at(60)).nodes(), "vendor")
	l.same("a window without writes", l.graph("impact", "dataset=x", "since="+at(60)).nodes())
}

func TestAliasesAddUpAndNeverCircle(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "s", "x", "s3://a/f"), moved(1, "s", "y", "s3://b/f"), moved(1, "s", "z", "s3://c/f"))
	for range 2 {
		l.alias("s3://a", "s3://b", http.StatusOK)
		l.alias("s3://a", "s3://c", http.StatusOK)
		l.same("all three", l.list("sources", "dataset=s3://b/f"), "x", "y", "z")
	}
	l.alias("s3://a", "s3://a", http.StatusBadRequest)
	l.alias("s3://c", "s3://c/inner", http.StatusBadRequest)
	l.alias("s3://q/x", "s3://p/x", http.StatusOK)
	l.alias("s3://p", "s3://q", http.StatusBadRequest)
}

func TestAnAliasOfADatabaseCrossesIntoASystemThatIgnoresCase(t *testing.T) {
	const postgres, snowflake = "postgres://db/app.", "snowflake://org-acct/dw."
	for _, pair := range [][2]string{{postgres, snowflake}, {snowflake, postgres}} {
		l := newLog(t, tabletest.SQLite(t))
		l.write(moved(1, "load", "csv#1 email", postgres+"public.users#1 email"), moved(2, "mail", snowflake+"public.users#1 email", "list#1 to"),
			moved(1, "in", "a", postgres+"public.Mixed"), moved(2, "out", postgres+"public.Mixed", "b"))
		l.alias(pair[0], pair[1], http.StatusOK)
		l.same("a table", l.graph("trace", "dataset=list").scripts(), "load", "mail")
		l.same("mixed case", l.graph("trace", "dataset=b").scripts(), "in", "out")
		if pair[1] == snowflake {
			l.same("a cell", l.graph("why", "store="+storeJSON("list#1 to")).scripts(), "load", "mail")
		}
	}
}

func TestATrailGoesOnWhereAnInsertGuessedItsColumns(t *testing.T) {
	const schema = "postgres://db:5432/shop.public."
	l := newLog(t, tabletest.SQLite(t))
	for i, code := range []string{
		"insert into guessed select a as c, b, 1 as one from input",
		"insert into named (c) select d from input",
		"create table report as select total, b, one from guessed",
	} {
		l.write(fmt.Sprintf(`{"timestamp":%q,"database":"postgres://db/shop","script":{"uri":"%d.sql","language":"sql","code":%q}}`, at(i), i, code))
	}
	for question, want := range map[string][]string{
		"up guessed c":     {"input a > guessed c, a guess"},
		"up guessed total": {"input > guessed total, a guess"},
		"up guessed one":   nil,
		"up named c":       {"input d > named c"},
		"up named total":   nil,
		"down input a":     {"guessed total > report total", "input a > guessed c, a guess", "input a > guessed total, a guess"},
		"down input d":     {"input d > named c"},
	} {
		words := strings.Fields(question)
		g := l.graph("trace", "direction="+words[0], "dataset="+schema+words[1], "column="+words[2])
		var got []string
		for i, hop := range g.hops(g.Edges) {
			hop = strings.NewReplacer(schema, "", ">"+g.Edges[i].Script.URI+">", " > ").Replace(hop)
			if g.Edges[i].Guessed {
				hop += ", a guess"
			}
			got = append(got, hop)
		}
		l.same(question, set(got), want...)
	}
}
