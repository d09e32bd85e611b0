package whytest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAReusedFileJoinsNoDayToTheNext(t *testing.T) {
	s := newService(t)
	for id := range 3 {
		at := float64(24 * id)
		s.log(moved(at+1, "export", rowOf("s", id), lineOf("f.csv", 2)), moved(at+2, "import", lineOf("f.csv", 2), rowOf("t", id)))
	}
	trail := []string{"s id=1 > f.csv:2", "f.csv:2 > t id=1"}
	s.finds(s.ask("impact", rowOf("s", 1)), trail...)
	s.finds(s.ask("trace", rowOf("s", 1), "direction=down"), trail...)
	s.finds(s.ask("trace", rowOf("t", 1)), trail...)
	s.finds(s.ask("why", rowOf("t", 1)), trail...)
	s.equal("hops at any time", len(s.ask("trace", rowOf("t", 1), "time=any").Edges), 4)
}

func TestWhichWholeWritesReplaceARecord(t *testing.T) {
	directory, partitioned := object{"dataset": "s3://b/lake", "type": "relational"}, object{"dataset": "bigquery/p.d.t"}
	for name, c := range map[string]struct {
		target, record, more object
		replaces             bool
	}{
		"an overwrite":                  {whole("t"), nil, object{"action": "overwrite"}, true},
		"a replace in capitals":         {whole("t"), nil, object{"action": "REPLACE"}, true},
		"a create":                      {whole("t"), nil, object{"action": "create"}, true},
		"an insert":                     {whole("t"), nil, object{"action": "insert"}, false},
		"a delete of some rows":         {whole("t"), nil, object{"action": "delete"}, false},
		"no action":                     {whole("t"), nil, nil, false},
		"a failed overwrite":            {whole("t"), nil, object{"action": "overwrite", "hop": "failed"}, false},
		"a write of one file":           {file("f.csv"), object{"line": 2}, nil, true},
		"an append to one file":         {file("f.csv"), object{"line": 2}, object{"action": "append"}, false},
		"an overwrite of a directory":   {directory, nil, object{"action": "overwrite"}, false},
		"an overwrite with a partition": {partitioned, nil, object{"action": "overwrite"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, record := newService(t), c.target.with(c.record)
			if c.record == nil {
				record["row"] = object{"id": 1}
			}
			s.log(
				moved(0, "partition", nowhere, object{"dataset": "bigquery/p.d.t$20240101"}),
				moved(1, "load", rowOf("s", 1), record),
				moved(2, "later", whole("other"), c.target).with(c.more),
			)
			start := s.ask("why", record).Nodes[0]
			s.equal("the last writer is the later one", start.Writes[0].Script.URI == "later", c.replaces)
			s.equal("it is only in perhaps_since", len(start.PerhapsSince) == 1, !c.replaces)
		})
	}
}

func TestATaskAroundAJobIsTheSameWork(t *testing.T) {
	for _, action := range []string{"", "overwrite"} {
		s := newService(t)
		s.log(moved(1, "load.py", rowOf("s", 1), rowOf("t", 1)), moved(2, "task", whole("s"), whole("t")).with(object{"started": hour(0.5), "action": action}))
		a := s.finds(s.ask("why", rowOf("t", 1)), "s id=1 > t id=1")
		s.equal("perhaps since", a.Nodes[0].PerhapsSince, []write{})
		s.finds(s.ask("why", rowOf("t", 2)), "s > t id=2 (coarser)")
	}
}

func TestAFailedRunIsMarkedBesideTheLastGoodWrite(t *testing.T) {
	s := newService(t)
	s.log(moved(1, "job.py", lineOf("good.csv", 2), rowOf("t", 1)).with(object{"run": "one"}))
	s.log(moved(2, "job.py", lineOf("bad.csv", 2), rowOf("t", 1)).with(object{"run": "two"}))
	s.report(failure("two", "job.py", "", hour(2.1)))
	a := s.finds(s.ask("why", rowOf("t", 1)), "bad.csv:2 > t id=1 (failed)", "good.csv:2 > t id=1")
	s.equal("the writes", scriptsOf(a.Nodes[0].Writes), []string{"job.py failed", "job.py"})

	history := s.ask("history", rowOf("t", 1)).Items
	s.equal("marked in history", []any{decode[object](history[0])["run_failed"], decode[object](history[1])["run_failed"]}, []any{nil, true})
	s.call("POST", "/v1/transactions", nil, string(history[1]))
	s.equal("writes once the marked one is logged again", len(s.ask("history", rowOf("t", 1)).Items), 2)
}

func TestAReadSeesTheWritesWhileItRanAndWithinTheSlack(t *testing.T) {
	s := newService(t)
	for id, at := range []float64{0, 1, 2.5, 3.01, 4} {
		s.log(moved(at, "write", rowOf("a", id), rowOf("s", 1)))
	}
	s.log(moved(3, "read", rowOf("s", 1), rowOf("t", 1)).with(object{"started": hour(2)}))
	seen := []string{"s id=1 > t id=1", "a id=1 > s id=1", "a id=2 > s id=1"}
	for _, question := range []string{"why", "trace"} {
		s.finds(s.ask(question, rowOf("t", 1)), append(seen, "a id=3 > s id=1")...)
		s.finds(s.ask(question, rowOf("t", 1), "slack=0s"), seen...)
	}
	var maybe []bool
	for _, w := range s.ask("why", rowOf("t", 1)).Nodes[1].Writes {
		maybe = append(maybe, w.Maybe)
	}
	s.equal("maybe", maybe, []bool{true, true, false})
}

func TestAReadSeesWorkThatEndedLongAfterIt(t *testing.T) {
	s := newService(t)
	s.log(
		moved(0, "backfill", whole("old"), whole("s")).with(object{"action": "overwrite"}),
		moved(2, "read", rowOf("s", 1), rowOf("t", 1)),
		moved(900, "stream", whole("topic"), whole("s")).with(object{"started": hour(1)}),
		moved(901, "later", whole("other"), whole("s")),
	)
	for _, question := range []string{"why", "trace"} {
		s.finds(s.ask(question, rowOf("t", 1)), "s id=1 > t id=1", "old > s id=1 (coarser)", "topic > s id=1 (coarser)")
	}
}

func TestOrdinalsOrderOneScriptAndNothingElse(t *testing.T) {
	s := newService(t)
	for id := range 3 {
		s.log(moved(1, "job", rowOf("a", id), rowOf("tied", 1)), moved(1, "job", rowOf("a", id), rowOf("ordered", 1)).with(object{"ordinal": id}))
		s.log(moved(1, "job", rowOf("a", id), rowOf("split", 1)).with(object{"ordinal": 7, "run": "r"}))
	}
	for table, want := range map[string][]any{"tied": {true, 3, 3}, "ordered": {false, 1, 1}, "split": {false, 1, 3}} {
		a := s.ask("why", rowOf(table, 1))
		s.equal(table+": tie, writes and sources", []any{a.Nodes[0].Tie, len(a.Nodes[0].Writes), len(a.Edges)}, want)
	}

	// A script fills a table from another, and then fills that anew.
	s.log(moved(2, "sql", rowOf("a", 1), rowOf("temp", 1)).with(object{"ordinal": 0}), moved(2, "sql", rowOf("temp", 1), rowOf("t", 1)).with(object{"ordinal": 1}))
	s.log(moved(2, "sql", rowOf("a", 2), rowOf("temp", 1)).with(object{"ordinal": 2}))
	for _, question := range []string{"why", "trace"} {
		s.finds(s.ask(question, rowOf("t", 1)), "temp id=1 > t id=1", "a id=1 > temp id=1")
	}
}

func TestASnapshotSaysSinceWhenARowIsAbsent(t *testing.T) {
	s := newService(t)
	for night, ids := range [][]int{{38, 39}, {39}, {39}} {
		run, at := object{"run": fmt.Sprint("night ", night)}, float64(24*night)
		for n, id := range ids {
			s.log(moved(at+1, "load", lineOf("users.csv", n+2).with(object{"revision": fmt.Sprint("r", night)}), rowOf("users", id)).with(run))
		}
		s.log(moved(at+2, "load", nowhere, whole("users")).with(run).with(object{"started": hour(at), "action": "snapshot"}))
	}
	gone := s.finds(s.ask("why", rowOf("users", 38)), "users.csv:2 > users id=38").Nodes[0]
	s.equal("absent since, and last written", []string{gone.AbsentSince.Run, gone.Writes[0].Run}, []string{"night 1", "night 0"})
	kept := s.finds(s.ask("why", rowOf("users", 39)), "users.csv:2 > users id=39").Nodes[0]
	s.equal("a row that is there", []any{kept.AbsentSince == nil, len(kept.PerhapsSince), kept.Writes[0].Run}, []any{true, 0, "night 2"})
	s.equal("the table", s.ask("why", whole("users")).Nodes[0].Writes[0].Summary.Text, "1 row, by 1 run of load from 1 file")

	s.finds(s.ask("targets", lineOf("users.csv", 2).with(object{"revision": "r0"})), "users id=38")
	s.finds(s.ask("targets", lineOf("users.csv", 2)), "users id=38", "users id=39")
	s.finds(s.ask("targets", file("users.csv").with(object{"revision": "r9"})))
}

func TestAFileOfAnotherRevisionIsNotBlamed(t *testing.T) {
	s := newService(t)
	s.log(moved(1, "export", rowOf("s", 1), lineOf("f.csv", 2).with(object{"revision": "one"})))
	s.log(moved(2, "import", lineOf("f.csv", 2).with(object{"revision": "edited"}), rowOf("t", 1)))
	a := s.finds(s.ask("why", rowOf("t", 1)), "f.csv:2 > t id=1")
	s.equal("it says so", strings.Contains(strings.Join(a.Nodes[1].Notes, ""), "none of this revision"), true)
	s.finds(s.ask("impact", rowOf("s", 1)), "s id=1 > f.csv:2")
}

func TestADeleteAndAWriteCountForTheirColumns(t *testing.T) {
	s := newService(t)
	s.log(
		moved(1, "load", rowOf("s", 1), rowOf("t", 1)).with(object{"columns": object{"email": "mail", "plan": "plan"}}),
		moved(2, "plans", rowOf("p", 1), rowOf("t", 1)).with(object{"columns": object{"plan": "name"}}),
		moved(3, "purge", nowhere, rowOf("t", 1)).with(object{"action": "delete", "columns": object{"id": nil}}),
	)
	before := "until=" + hour(2.5).Format(time.RFC3339)
	s.finds(s.ask("why", rowOf("t", 1), before), "s id=1 mail > t id=1", "p id=1 name > t id=1")
	s.equal("the last write", scriptsOf(s.ask("why", cellOf("t", 1, "email")).Nodes[0].Writes), []string{"purge"})
	var scripts []string
	for _, item := range s.ask("history", cellOf("t", 1, "email")).Items {
		scripts = append(scripts, decode[write](item).Script.URI)
	}
	s.equal("history", scripts, []string{"load", "purge"})
}

func TestAWriteInTheFutureIsNotTheLastOne(t *testing.T) {
	s := newService(t)
	s.log(moved(1, "slip", rowOf("a", 1), rowOf("t", 1)).with(object{"timestamp": "2124-01-01"}))
	s.finds(s.ask("why", rowOf("t", 1)), "a id=1 > t id=1")
	s.log(moved(1, "load", rowOf("b", 1), rowOf("t", 1)))
	a := s.finds(s.ask("why", rowOf("t", 1)), "b id=1 > t id=1")
	s.equal("perhaps since", scriptsOf(a.Nodes[0].PerhapsSince), []string{"slip"})
}

func TestALoopOfManyRunsIsWholeAndShort(t *testing.T) {
	s := newService(t)
	var all []object
	for run := range 100 {
		at := float64(run)
		all = append(all,
			moved(at, "append", []object{whole("s"), whole("appended")}, whole("appended")),
			moved(at, "rebuild", []object{whole("s"), whole("rebuilt")}, whole("rebuilt")).with(object{"action": "overwrite"}),
			moved(at, "count", []object{rowOf("events", run), rowOf("counter", 1)}, rowOf("counter", 1)),
		)
	}
	s.log(all...)
	for _, about := range []object{whole("appended"), whole("rebuilt"), rowOf("counter", 1)} {
		a, writes := s.ask("why", about), 0
		for _, w := range a.Nodes[0].Writes {
			writes++
			if w.Summary != nil {
				writes += w.Summary.Writes - 1
			}
		}
		s.equal(text(about)+": cut, short, and writes", []any{a.Truncated, len(a.Nodes[0].Writes) <= 4, writes}, []any{false, true, 100})
	}
}
