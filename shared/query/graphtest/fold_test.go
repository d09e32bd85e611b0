package graphtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"etlog/shared/query"
	"etlog/shared/storage/table/tabletest"
)

func (g graph) folded() (names []string) {
	for _, n := range g.Nodes {
		names = append(names, strings.TrimSuffix(fmt.Sprint(n.Store, "*", n.Files), "*0"))
	}
	return names
}

// lake logs hourly partitions on their way from a topic to two tables.
func lake(t *testing.T, hours int) log {
	var batch []string
	for hour := range hours {
		part := fmt.Sprintf("/dt=%03d/hr=%02d", hour/24, hour%24)
		raw, clean := "s3://lake/raw"+part, "s3://lake/clean"+part
		batch = append(batch, moved(hour*60, "ingest", "topic x", raw+" x"), moved(hour*60+10, "clean", raw+" x", clean+" x"),
			moved(hour*60+20, "load", clean+" x", "table x"), moved(hour*60+30, "sum", "table x", "report x"))
	}
	l := newLog(t, tabletest.SQLite(t))
	l.write(batch...)
	return l
}

func TestLikeFilesAreOneNode(t *testing.T) {
	l := lake(t, 72)
	l.same("up", l.graph("trace", "dataset=report").folded(), "report", "table", "s3://lake/clean*72", "s3://lake/raw*72", "topic")
	l.same("a column", l.graph("trace", "dataset=table", "column=x").folded(), "table x", "s3://lake/clean x*72", "s3://lake/raw x*72", "topic x")

	g := l.graph("impact", "script=ingest")
	l.same("impact", g.hops(g.Edges), "s3://lake/raw>clean>s3://lake/clean", "s3://lake/clean>load>table", "table>sum>report")
	if plan := strings.Join(g.plan(), " "); plan != "ingest clean load sum" || !slices.Equal(g.Plan[1].Writes, []string{"s3://lake/clean"}) {
		t.Errorf("the plan is %+v", g.Plan)
	}
	g = l.graph("impact", "dataset=topic", "since="+at(48*60))
	l.same("a day", g.folded(), "topic", "s3://lake/raw/dt=002*24", "s3://lake/clean/dt=002*24", "table", "report")
	if len(g.Pruned) != 1 || g.Pruned[0].Files != 48 || g.Pruned[0].Store.Dataset != "s3://lake/raw" {
		t.Errorf("it rules out %+v", g.Pruned)
	}

	for hours, nodes := range map[int]int{20: 43, 21: 5} {
		if got := lake(t, hours).graph("trace", "dataset=report").folded(); len(got) != nodes {
			t.Errorf("%d files give the nodes %q", hours, got)
		}
	}
}

func TestAFileWithOtherHopsStaysApart(t *testing.T) {
	l := lake(t, 24)
	l.write(moved(5000, "debug", "s3://lake/raw/dt=000/hr=05", "scratch"))
	l.same("nodes", l.graph("trace", "dataset=topic", "direction=down").folded(),
		"topic", "s3://lake/raw/dt=000*23", "s3://lake/raw/dt=000/hr=05", "scratch", "s3://lake/clean/dt=000*24", "table", "report")
}

func TestAskingAboutADirectoryOrAFileOpensIt(t *testing.T) {
	l := lake(t, 48)
	l.same("a directory", l.graph("trace", "dataset=s3://lake/raw").folded(), "s3://lake/raw", "s3://lake/raw/dt=000*24", "s3://lake/raw/dt=001*24", "topic")
	l.same("a file", l.graph("trace", "dataset=s3://lake/clean/dt=001/hr=03").folded(), "s3://lake/clean/dt=001/hr=03", "s3://lake/raw/dt=001/hr=03", "topic")
	for _, route := range []string{"trace", "impact"} {
		nodes := l.graph(route, "dataset=s3://lake/raw/dt=001").folded()
		if !slices.Contains(nodes, "s3://lake/raw/dt=001/hr=23") || len(nodes) < 25 {
			t.Errorf("%s of a day has the nodes %q", route, nodes)
		}
	}
}

func TestFilesShareTheHopsOfTheirDirectory(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	var batch []string
	for day := range 30 {
		batch = append(batch, moved(day*100, "land", "feed", fmt.Sprintf("s3://b/in/%02d.csv", day)),
			moved(day*100+50, "report", "s3://b/in", fmt.Sprintf("s3://b/out/%02d.pdf", day)))
	}
	l.write(batch...)
	l.same("all", l.graph("impact", "script=land").folded(), "s3://b/in*30", "s3://b/out*30")
	l.same("the last two", l.graph("impact", "script=land", "since="+at(2800)).folded(),
		"s3://b/in/28.csv", "s3://b/in/29.csv", "s3://b/out/28.pdf", "s3://b/out/29.pdf")
}

func TestThePlanIsWholeWhereTheGraphIsCut(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	batch := []string{moved(0, "bad@v1", "in#1", "hub#1"), moved(3, "last@v9", fmt.Sprint("rows#", query.MaxNodes), "end#1"), moved(3, "last@v9", "t999", "end")}
	for i := range query.MaxNodes + 1 {
		batch = append(batch, moved(2, "tables", "hub", fmt.Sprint("t", i)), moved(2, "rows", "hub#1", fmt.Sprint("rows#", i)))
	}
	for i := range 130 {
		batch = append(batch, moved(-60, "earlier", "hub", fmt.Sprint("spared", i)))
	}
	l.write(batch...)
	for _, question := range [][]string{{"version=v1"}, {"version=v1", "depth=1"}, {"version=v1", "store=" + storeJSON("hub#1")}} {
		g := l.graph("impact", question...)
		l.same(fmt.Sprint(question), g.plan(), "bad", "tables", "rows", "last")
		first, last := g.Plan[0], g.Plan[len(g.Plan)-1]
		if !g.Truncated || !first.Fault || first.Version != "" || first.FaultyVersion != "v1" || last.Fault || last.Version != "v9" {
			t.Errorf("%q has truncated %v, and steps from %s to %s", question, g.Truncated, first.script, last.script)
		}
		if len(g.Nodes) > query.MaxNodes || len(g.Pruned) != 100 || g.MorePruned != 30 {
			t.Errorf("%q has %d nodes, and rules out %d and %d more", question, len(g.Nodes), len(g.Pruned), g.MorePruned)
		}
	}
}
