package whytest

import (
	"fmt"
	"testing"

	etlog "etlog/clients/go"
)

func TestASourceOfSeveralPartsHasTheLastWriterOfEach(t *testing.T) {
	s := newService(t)
	s.log(
		moved(0, "old", rowOf("old", 1), rowOf("s", 1)),
		moved(1, "first", cellOf("a", 1, "x"), cellOf("s", 1, "first")),
		moved(2, "last", cellOf("b", 1, "y"), cellOf("s", 1, "last")),
		moved(3, "name", rowOf("s", 1).with(object{"column": []string{"first", "last"}}), cellOf("t", 1, "name")),

		moved(0, "old", rowOf("old", 1), lineOf("f.csv", "2-3")),
		moved(1, "two", rowOf("a", 2), lineOf("f.csv", 2)),
		moved(2, "three", rowOf("a", 3), lineOf("f.csv", 3)),
		moved(3, "join", lineOf("f.csv", "2-3"), rowOf("t", 2)),

		moved(0, "old", whole("old"), file("d/1.csv")),
		moved(1, "one", whole("a"), file("d/1.csv")),
		moved(2, "two", whole("b"), file("d/2.csv")),
		moved(3, "gather", file("d"), whole("u")),
	)
	s.finds(s.ask("why", cellOf("t", 1, "name")), "s id=1 [first last] > t id=1 name", "a id=1 x > s id=1 [first last]", "b id=1 y > s id=1 [first last]")
	s.finds(s.ask("why", rowOf("t", 2)), "f.csv:2-3 > t id=2", "a id=2 > f.csv:2-3", "a id=3 > f.csv:2-3")
	s.finds(s.ask("why", whole("u")), "d > u", "a > d", "b > d")
}

func TestAfterAWholeHopNoOneRowIsNamed(t *testing.T) {
	s := newService(t)
	var all []object
	for id := range 4000 {
		name := fmt.Sprint("orders", id/2000, ".csv")
		all = append(all, moved(float64(id/2000), "load.py", lineOf(name, id%2000+2), rowOf("orders", id)).with(object{"run": name, "columns": object{"amount": 2}}))
	}
	s.log(append(all, moved(3, "paid.sql", whole("orders"), whole("paid")).with(object{"columns": object{"amount": "amount"}}))...)
	a := s.finds(s.ask("why", cellOf("paid", 2, "amount")),
		"orders amount > paid id=2 amount (coarser)", "orders0.csv 2 > orders amount", "orders1.csv 2 > orders amount")
	w := a.Nodes[1].Writes[0]
	s.equal("the summary", []any{w.Summary.Text, w.Target.String()}, []any{"4,000 rows, by 2 runs of load.py from 2 files", "orders"})
}

func TestATableWithMoreWritesThanAreReadMissesNoSource(t *testing.T) {
	s := newService(t)
	s.log(moved(0, "first", whole("early"), whole("t")), moved(0, "load", lineOf("f.csv", 2), rowOf("late", 1)), moved(5.5, "load", lineOf("f.csv", 3), rowOf("late", 1)))
	for run := 1; run <= 340; run++ {
		s.log(moved(float64(run), "hourly", matched("late", object{"id": "id"}), whole("t")).with(object{"columns": object{"x": "x"}}))
	}
	a := s.finds(s.ask("why", whole("t")), "early > t", "late > t", "f.csv > late")
	s.equal("the notes", a.Nodes[0].Notes, []string{"It has more writes than were read. The older ones all count, replaced or not."})
	s.finds(s.ask("why", cellOf("t", 1, "x")),
		"early > t id=1 x (coarser)", "late id=1 x > t id=1 x (derived)", "f.csv:2 > late id=1 x", "f.csv:3 > late id=1 x")
}

func TestLikeRecordsAndFilesAreFolded(t *testing.T) {
	s := newService(t)
	s.logOrders(500)
	var orders, files []object
	for id := 1; id <= 435; id++ {
		orders, files = append(orders, cellOf("orders", id, "amount")), append(files, file(fmt.Sprint("lake/dt=", id%30, "/", id, ".json")))
	}
	s.log(moved(1, "sum.py", orders, cellOf("totals", 1, "n")), moved(1, "union.py", files, whole("events")))

	a := s.finds(s.ask("why", cellOf("totals", 1, "n")), "orders amount > totals id=1 n", "orders.csv:2-436 2 > orders amount")
	s.equal("the records", []int{a.Nodes[1].Folded.Records, a.Nodes[2].Folded.Records}, []int{435, 435})
	s.equal("the column's name", a.Nodes[2].Store.ColumnName, "amount")
	s.equal("nodes with expand", len(s.ask("why", cellOf("totals", 1, "n"), "expand=true").Nodes), 1+2*435)
	a = s.finds(s.ask("why", whole("events")), "lake > events")
	s.equal("the files", a.Nodes[1].Files, 435)
}

func TestTrailsGoOnCoarser(t *testing.T) {
	byEmail, byRegion := whole("t").with(object{"row": object{"email": "a"}}), whole("t").with(object{"row": object{"id": 38, "region": "eu"}})
	for name, c := range map[string]struct {
		log        []object
		start, end object
		down, up   []string
	}{
		"other key columns": {
			[]object{moved(1, "w", rowOf("s", 1), rowOf("t", 38)), moved(2, "r", byEmail, rowOf("u", 5))},
			rowOf("s", 1), rowOf("u", 5),
			[]string{"s id=1 > t id=38", "t id=38 > u (coarser)"}, []string{"t email=a > u id=5", "s > t email=a (coarser)"},
		},
		"fewer key columns": {
			[]object{moved(1, "w", rowOf("s", 1), byRegion), moved(2, "r", rowOf("t", 38), rowOf("u", 5)), moved(2, "r", rowOf("t", 39), rowOf("u", 6))},
			rowOf("s", 1), rowOf("u", 5),
			[]string{"s id=1 > t id=38 region=eu", "t id=38 region=eu > u id=5 (coarser)"}, []string{"t id=38 > u id=5", "s id=1 > t id=38 (coarser)"},
		},
		"a name and a position": {
			[]object{moved(1, "w", columnOf("s", "x"), file("f.csv").with(object{"column": "email"})), moved(2, "r", file("f.csv").with(object{"column": 2}), columnOf("u", "y"))},
			columnOf("s", "x"), columnOf("u", "y"),
			[]string{"s x > f.csv email", "f.csv email > u y (coarser)"}, []string{"f.csv 2 > u y", "s x > f.csv 2 (coarser)"},
		},
		"a source that columns never mentions": {
			[]object{moved(1, "w", []object{whole("a"), whole("s")}, whole("u")).with(object{"columns": object{"y": from(0, "x")}})},
			columnOf("s", "x"), columnOf("u", "y"),
			[]string{"s x > u (coarser) (indirect)"}, []string{"a x > u y", "s > u y (coarser) (indirect)"},
		},
		"a struct and its member": {
			[]object{moved(1, "w", columnOf("s", "x"), columnOf("t", "address")), moved(2, "r", columnOf("t", "address.city"), columnOf("u", "y")), moved(2, "r", columnOf("t", "addresses"), columnOf("v", "y"))},
			columnOf("s", "x"), columnOf("u", "y"),
			[]string{"s x > t address", "t address > u y"}, []string{"t address.city > u y", "s x > t address.city"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newService(t)
			s.log(c.log...)
			s.finds(s.ask("impact", c.start), c.down...)
			s.finds(s.ask("trace", c.end), c.up...)
			s.finds(s.ask("why", c.end), c.up...)
		})
	}
}

func TestAColumnThatNoWriteMapsLeadsToAllSources(t *testing.T) {
	s := newService(t)
	s.log(moved(1, "w", whole("s"), whole("t")).with(object{"action": "create", "columns": object{"a": "x", "loaded_at": nil}}))
	s.finds(s.ask("why", columnOf("t", "b")), "s > t b (coarser)")
	s.finds(s.ask("why", columnOf("t", "loaded_at")))
}

func TestAWildcardLinksColumnsOfOneNameAndSteersOnce(t *testing.T) {
	s := newService(t)
	s.log(
		moved(1, "join", []object{whole("orders"), whole("users")}, whole("t")).with(object{"columns": object{
			"country": from(1, "nation"), "*": []object{from(0, "*"), steering(1, "id")},
		}}),
		moved(2, "update", whole("rates"), whole("u")).with(object{"columns": object{"a": "x", "b": "y", "*": steering(0, "day")}}),
	)
	s.finds(s.ask("sources", columnOf("t", "amount")), "orders amount", "users id (indirect)")
	s.finds(s.ask("sources", columnOf("t", "country")), "users nation", "users id (indirect)")
	s.finds(s.ask("targets", columnOf("orders", "amount")), "t amount")
	s.finds(s.ask("targets", columnOf("orders", "country")))
	s.finds(s.ask("why", columnOf("t", "amount")), "orders amount > t amount", "users id > t amount (indirect)")
	s.finds(s.ask("targets", columnOf("users", "id")), "t * (indirect)")

	s.finds(s.ask("targets", columnOf("rates", "day")), "u a (indirect)", "u b (indirect)")
	s.finds(s.ask("sources", columnOf("u", "a")), "rates x", "rates day (indirect)")
	s.finds(s.ask("sources", columnOf("u", "other")))
}

func TestAKeyOrColumnThatWasNeverLoggedIsSaidToBeUnknown(t *testing.T) {
	s := newService(t)
	for _, id := range []any{36, 38, 500, "alice"} {
		s.log(moved(1, "load", rowOf("s", 1), rowOf("t", id)).with(object{"columns": object{"email": "mail"}}))
	}
	s.log(moved(2, "read", rowOf("t", 7), rowOf("u", 1)), moved(3, "copy", whole("t"), whole("v")).with(object{"columns": object{"*": "*"}}))
	for _, question := range []string{"sources", "targets", "history", "records", "why", "trace", "impact"} {
		s.equal(question, s.ask(question, rowOf("s", 1).with(object{"column": "mial"})).Unknown, []etlog.Unknown{{Kind: "column", Name: "mial", Near: []string{"mail"}}})
		s.equal(question, s.ask(question, rowOf("t", 39)).Unknown[0].Near[:2], []string{"id=38", "id=36"})
		s.equal(question, s.ask(question, rowOf("t", "alise")).Unknown[0].Near[0], "id=alice")
		for _, known := range []object{cellOf("t", 38, "email"), rowOf("t", 7), cellOf("v", 1, "any")} {
			s.equal(question+" "+text(known), s.ask(question, known).Unknown, []etlog.Unknown{})
		}
	}
}
