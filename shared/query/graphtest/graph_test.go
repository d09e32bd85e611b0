package graphtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"etlog/shared/query"
	"etlog/shared/storage/table/tabletest"
)

func pipeline(t *testing.T) log {
	l := newLog(t, tabletest.SQLite(t))
	l.write(
		moved(0, "load@good", "csv#5 email", "users#38 email", `"run":"monday"`),
		moved(10, "mail@1", "users", "list"),
		moved(60, "load@bad1", "csv#6 email", "users#38 email", `"run":"tuesday"`),
		moved(70, "mart@1", "users#38", "mart#1", `"columns":{"contact":["email"]}`),
		moved(80, "audit@1", "users", "report"),
		moved(90, "sum@1", "mart", "report"),
		moved(95, "publish@1", "report", "site"),
		moved(-500, "define@1", "mart", "view", `"hop":"view"`),
	)
	return l
}

func TestARecordsTrailMarksWherePrecisionEnds(t *testing.T) {
	l := pipeline(t)
	g := l.graph("trace", "store="+storeJSON("csv#6 email"), "direction=down")
	l.same("edges", g.hops(g.Edges), "csv#6 email>load>users#38 email", "users#38 email>mart>mart#1 contact", "users#38 email>audit>report",
		"mart#1 contact>sum>report", "mart#1 contact>define>view", "report>publish>site")
	l.same("pruned", g.hops(g.Pruned), "users#38 email>mail>list")
	for i, e := range g.Edges {
		if ends := slices.Contains([]string{"audit", "sum", "define"}, e.Script.URI); e.Exact == ends || e.Coarser != ends {
			t.Errorf("%s has exact %v and coarser %v", g.hops(g.Edges)[i], e.Exact, e.Coarser)
		}
	}
}

func TestImpactPlansByDependencyAndShowsWhatIsSpared(t *testing.T) {
	l := pipeline(t)
	for _, question := range [][]string{{"version=bad"}, {"run=tuesday"}, {"script=load", "since=" + at(30)}, {"since=" + at(60), "until=" + at(61)}} {
		g := l.graph("impact", question...)
		l.same(question[0], g.nodes(), "users", "mart", "report", "site", "view")
		l.same("pruned", g.hops(g.Pruned), "users>mail>list")
		if plan := strings.Join(g.plan(), " "); plan != "load mart audit sum publish" && plan != "load mart sum audit publish" {
			t.Errorf("%q: the plan is %s", question, plan)
		}
	}
	l.same("a column", l.graph("impact", "dataset=users", "column=email", "version=bad").nodes(), "users email", "mart contact", "report", "site", "view")
	l.same("a cell that it did not write", l.graph("impact", "store="+storeJSON("users#39 email"), "version=bad").nodes())
	l.refuses(http.StatusNotFound, "Did you mean bad1?", "impact", "version=bad2")
	l.refuses(http.StatusNotFound, "Did you mean load?", "impact", "script=loat")
	l.refuses(http.StatusNotFound, "no run", "impact", "run=friday")
	l.refuses(http.StatusBadRequest, "whose impact", "impact")
	l.refuses(http.StatusBadRequest, "slack", "impact", "version=bad", "slack=5")
}

func TestAPlanGoesRoundALoopAsTheDataDid(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "load@bad", "a", "b"), moved(240, "long", "b", "c", `"started":"`+at(10)+`"`), moved(120, "short", "c", "d"), moved(130, "back", "d", "b"))
	if plan := strings.Join(l.graph("impact", "version=bad").plan(), " "); plan != "load long short back" {
		t.Errorf("the plan is %s", plan)
	}
}

func TestAMistypedStartOfAVersionGetsTheWhole(t *testing.T) {
	const commit = "9f2c41d07a3e5b6c8d90112233445566778899aa"
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "load@"+commit, "a", "b"), moved(2, "load@0c4d7b107a3e5b6c8d90112233445566778899aa", "a", "b"))
	for _, typed := range []string{"9f2c41e", "9F2C41D", "9f2d"} {
		l.refuses(http.StatusNotFound, "Did you mean "+commit+"?", "impact", "version="+typed)
	}
}

func TestWhySeesThroughViewsAndPassesOverWritesOfOtherColumns(t *testing.T) {
	l := pipeline(t)
	l.write(moved(75, "plans@1", "plans#2", "mart#1", `"columns":{"plan":["name"]}`), moved(200, "later@1", "other#1", "users#38"))
	g := l.graph("why", "store="+storeJSON("mart#1 contact"))
	l.same("a cell", g.hops(g.Edges), "users#38 email>mart>mart#1 contact", "csv#6 email>load>users#38 email")
	if w := g.Nodes[1].Writes; len(w) != 1 || w[0].Timestamp.Format("15:04") != "01:00" || w[0].Target.String() != "users#38 email" {
		t.Errorf("the source's writes are %+v", w)
	}
	g = l.graph("why", "dataset=view")
	l.same("a view", g.hops(g.Edges), "mart>define>view", "plans>plans>mart", "users>mart>mart", "csv>load>users")
	g = l.graph("why", "store="+storeJSON("mart#1 contact"), "depth=1")
	if len(g.Edges) != 1 || !strings.Contains(g.Reason, "depth") {
		t.Errorf("at depth 1 there are %d edges, and the reason is %q", len(g.Edges), g.Reason)
	}
}

func TestGraphsSayWhenTheyAreTruncated(t *testing.T) {
	l := pipeline(t)
	for depth, truncated := range map[int]bool{1: true, 2: true, 3: false} {
		if g := l.graph("trace", "dataset=csv", "direction=down", "until="+at(90), fmt.Sprint("depth=", depth)); g.Truncated != truncated {
			t.Errorf("at depth %d, %q has truncated %v", depth, g.hops(g.Edges), g.Truncated)
		}
	}

	var batch []string
	for i := range query.MaxNodes {
		batch = append(batch, moved(1, "fan", "hub#1", fmt.Sprint("rows#", i)))
	}
	l.write(batch[1:]...)
	whole := l.graph("trace", "store="+storeJSON("hub#1"), "direction=down")
	l.write(batch[0])
	cut := l.graph("trace", "store="+storeJSON("hub#1"), "direction=down")
	if len(whole.Nodes) != query.MaxNodes || whole.Truncated || len(cut.Nodes) != query.MaxNodes || !strings.Contains(cut.Reason, "5000 nodes") {
		t.Errorf("%d nodes are truncated by %q, and one more gives %d by %q", len(whole.Nodes), whole.Reason, len(cut.Nodes), cut.Reason)
	}
}

func TestTrailsCrossDirectoriesHoweverWideTheGraph(t *testing.T) {
	for _, width := range []int{2, 300} {
		l := newLog(t, tabletest.SQLite(t))
		var batch, want []string
		for i := range width {
			day := fmt.Sprint("s3://lake/day=", i)
			batch = append(batch, moved(1, "land", "feed", day+"/part"), moved(2, "read", day, fmt.Sprint("out", i)))
			want = append(want, "feed>land>"+day+"/part", fmt.Sprint(day, "/part>read>out", i))
		}
		l.write(batch...)
		g := l.graph("trace", "dataset=feed", "direction=down")
		l.same("down", g.hops(g.Edges), want...)
		g = l.graph("trace", "dataset=out1")
		l.same("up", g.hops(g.Edges), "s3://lake/day=1>read>out1", "feed>land>s3://lake/day=1")
	}
}
