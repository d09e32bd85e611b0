package whytest

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	etlog "etlog/clients/go"
)

func matched(table string, on object) object { return whole(table).with(object{"matched_on": on}) }

func keyed(table, column string, value any) object {
	return whole(table).with(object{"row": object{column: value}})
}

// shop logs a loader of orders and users, a join of those, and a sum by country.
func shop(t *testing.T) *service {
	s := newService(t)
	for id := 1; id <= 3; id++ {
		s.log(
			moved(1, "load", lineOf("orders.csv", id+1), rowOf("orders", id)).with(object{"columns": object{"amount": 2}}),
			moved(1, "load", lineOf("users.csv", id+1), rowOf("users", id)).with(object{"columns": object{"country": 2}}),
		)
	}
	s.log(
		moved(2, "details.sql", []object{matched("orders", object{"id": "order_id"}), matched("users", object{"id": from(0, "user_id")})}, whole("details")).
			with(object{"action": "create", "columns": object{"order_id": from(0, "id"), "amount": from(0, "amount"), "country": from(1, "country")}}),
		moved(3, "totals.sql", matched("details", object{"country": "country"}), whole("totals")).
			with(object{"action": "create", "columns": object{"country": "country", "total": "amount"}}),
	)
	return s
}

// shopRows are the shop's tables. An empty value is null.
var shopRows = map[string][]map[string]string{
	"orders":  {{"id": "1", "user_id": "2", "amount": "10"}, {"id": "2", "user_id": "2", "amount": "20"}, {"id": "3", "user_id": "", "amount": "5"}},
	"users":   {{"id": "1", "country": "FR"}, {"id": "2", "country": "DE"}},
	"details": {{"order_id": "1", "amount": "10", "country": "DE"}, {"order_id": "2", "amount": "20", "country": "DE"}, {"order_id": "3", "amount": "5", "country": ""}},
	"totals":  {{"country": "DE", "total": "30"}, {"country": "", "total": "5"}},
}

func lookUpInShop(l etlog.Lookup) []map[string]*string {
	found := []map[string]*string{}
	for _, row := range shopRows[strings.TrimPrefix(l.Dataset, database)] {
		differs := func(column string) bool {
			return row[column] != strings.Trim(strings.TrimPrefix(string(l.Where[column]), "null"), `"`)
		}
		if slices.ContainsFunc(slices.Collect(maps.Keys(l.Where)), differs) {
			continue
		}
		values := map[string]*string{}
		for _, column := range l.Columns {
			values[column] = nil
			if row[column] != "" {
				values[column] = new(row[column])
			}
		}
		found = append(found, values)
	}
	return found
}

func TestMatchedOnCarriesARowBothWays(t *testing.T) {
	s := shop(t)
	amount := keyed("details", "order_id", 2).with(object{"column": "amount"})
	trail := []string{"orders id=2 amount > details order_id=2 amount (derived)", "orders.csv:3 2 > orders id=2 amount"}
	s.finds(s.ask("why", amount), trail...)
	s.finds(s.ask("trace", amount), trail...)
	s.finds(s.ask("sources", amount), "orders id=2 amount (derived)")
	s.finds(s.ask("targets", cellOf("orders", 2, "amount")), "details order_id=2 amount (derived)")
	s.finds(s.ask("impact", lineOf("orders.csv", 3)), "orders.csv:3 > orders id=2 amount", trail[0], "details order_id=2 amount > totals total (coarser)")

	// The log alone does not know the order's user, nor the orders of a country.
	s.finds(s.ask("sources", amount.with(object{"column": "country"})), "users country")
	s.finds(s.ask("why", keyed("totals", "country", "DE").with(object{"column": "total"})),
		"details country=DE amount > totals country=DE total (derived)", "orders amount > details country=DE amount (coarser)", "orders.csv 2 > orders amount")
}

func TestLookupsCloseTheGaps(t *testing.T) {
	s := shop(t)
	s.lookUp = lookUpInShop
	a := s.finds(s.ask("why", keyed("totals", "country", "DE").with(object{"column": "total"})),
		"details country=DE amount > totals country=DE total (derived)",
		"orders id=1 amount > details country=DE amount (derived) (looked up)", "orders.csv:2 2 > orders id=1 amount",
		"orders id=2 amount > details country=DE amount (derived) (looked up)", "orders.csv:3 2 > orders id=2 amount")
	s.equal("the present values", []string{string(a.Nodes[0].Now), string(a.Nodes[2].Now)}, []string{`"30"`, `"10"`})
	s.equal("the notes", a.Notes, []string{"Lookups see today's data, which may differ from what the jobs read."})

	country := func(order int) object { return keyed("details", "order_id", order).with(object{"column": "country"}) }
	s.finds(s.ask("sources", country(1)), "users id=2 country (derived) (looked up)")
	s.finds(s.ask("sources", country(3))) // a null joins no row
	s.finds(s.ask("sources", keyed("totals", "country", nil).with(object{"column": "total"})), "details country=<nil> amount (derived)")
	s.finds(s.ask("targets", cellOf("users", 2, "country")), "details order_id=1 country (derived) (looked up)", "details order_id=2 country (derived) (looked up)")
	s.finds(s.ask("targets", keyed("details", "order_id", 1).with(object{"column": "amount"})), "totals country=DE total (derived) (looked up)")

	byUser := keyed("orders", "user_id", 2).with(object{"column": "amount"})
	s.finds(s.ask("sources", byUser), "orders.csv:2 2 (looked up)", "orders.csv:3 2 (looked up)")
	s.finds(s.ask("trace", byUser), "orders.csv:2 2 > orders user_id=2 amount (looked up)", "orders.csv:3 2 > orders user_id=2 amount (looked up)")

	s.log(moved(9, "load", lineOf("orders.csv", 9), rowOf("orders", 9)))
	for _, question := range []string{"why", "trace", "sources"} {
		s.equal(question+" warns", strings.Contains(strings.Join(s.ask(question, country(1)).Notes, ""), "orders was written since"), true)
	}
}

func TestAFailedLookupLeavesTheAnswerOfTheLog(t *testing.T) {
	s := shop(t)
	about := keyed("details", "order_id", 1).with(object{"column": "country"})
	values := url.Values{"store": {text(about)}, "lookup": {"mysql://other", "postgresql://db/app"}}
	wanted := decode[answer](s.call(http.MethodGet, "/v1/sources", values, "").Body.Bytes()).Lookups
	s.equal("the lookup", text(wanted), text([]etlog.Lookup{{
		ID: wanted[0].ID, Dataset: database + "orders", Columns: []string{"user_id"}, Where: decode[etlog.Lookup]([]byte(`{"where":{"id":1}}`)).Where, Limit: 1001,
	}}))
	for fault, result := range map[string]object{
		"failed (no such table)":   {"error": "no such table"},
		"lacks the column user_id": {"rows": []object{{"other": "1"}}},
		"more rows than the limit": {"rows": slices.Repeat([]object{{"user_id": "1"}}, 1001)},
	} {
		reply := s.call(http.MethodPost, "/v1/sources", values, text(object{"lookups": []object{result.with(object{"id": wanted[0].ID})}}))
		a := s.finds(decode[answer](reply.Body.Bytes()), "users country")
		s.equal(fault, []any{len(a.Lookups), strings.Contains(strings.Join(a.Notes, ""), fault)}, []any{0, true})
	}
	s.equal("the status of a bad body", s.call(http.MethodPost, "/v1/why", values, `{"lookups":[{"rows":1}]}`).Code, http.StatusBadRequest)
}

func TestNothingSaysWhichRunOfAMergeWroteARow(t *testing.T) {
	s := newService(t)
	for night, name := range []string{"monday.csv", "unread.csv", "tuesday.csv"} {
		s.log(moved(float64(24*night), "load", lineOf(name, 2), rowOf("s", 1)))
		if name != "unread.csv" {
			s.log(moved(float64(24*night+1), "merge.sql", matched("s", object{"id": "id"}), whole("t")).with(object{"action": "merge"}))
		}
	}
	a := s.finds(s.ask("why", rowOf("t", 1)), "s id=1 > t id=1 (derived)", "monday.csv:2 > s id=1", "tuesday.csv:2 > s id=1")
	s.equal("the summary", a.Nodes[0].Writes[0].Summary.Text, "one of 2 runs of merge.sql from 1 dataset")
}

func TestDeclaredSQLAndViewsCarryRowsWheneverTheyWereLogged(t *testing.T) {
	s := newService(t)
	star := object{"columns": object{"*": "*"}}
	s.log(
		moved(0, "old.sql", matched("old", object{"*": "*"}), whole("view")).with(star).with(object{"hop": "view"}),
		moved(1, "load", lineOf("f.csv", 2), rowOf("s", 1)),
		moved(2, "view.sql", matched("s", object{"*": "*"}), whole("view")).with(star).with(object{"hop": "view"}),
		moved(3, "export", cellOf("model", 1, "x"), cellOf("out", 1, "y")),
		moved(99, "model.sql", matched("view", object{"*": "*"}), whole("model")).with(star).with(object{"hop": "declared"}),
	)
	s.finds(s.ask("why", cellOf("out", 1, "y")),
		"model id=1 x > out id=1 y", "view id=1 x > model id=1 x (declared) (derived)", "s id=1 x > view id=1 x (derived) (view)", "f.csv:2 > s id=1 x")
}

func TestADerivedRowSelectsTheRowsOfACompositeKey(t *testing.T) {
	s := newService(t)
	for line, key := range [][2]int{{7, 1}, {7, 2}, {8, 1}} {
		s.log(moved(1, "load", lineOf("items.csv", line+2), whole("items").with(object{"row": object{"order_id": key[0], "n": key[1]}})))
	}
	s.log(moved(2, "sum.sql", matched("items", object{"order_id": "id"}), whole("orders")))
	s.finds(s.ask("trace", rowOf("orders", 7)), "items order_id=7 > orders id=7 (derived)", "items.csv:2 > items order_id=7", "items.csv:3 > items order_id=7")
	s.finds(s.ask("why", rowOf("orders", 7)),
		"items n=1 order_id=7 > orders id=7 (derived)", "items.csv:2 > items n=1 order_id=7",
		"items n=2 order_id=7 > orders id=7 (derived)", "items.csv:3 > items n=2 order_id=7")
	s.finds(s.ask("impact", lineOf("items.csv", 3)), "items.csv:3 > items n=2 order_id=7", "items n=2 order_id=7 > orders id=7 (derived)")
}

func TestARowIsAskedForByOtherColumnsOnlyIfSomethingMatchesOnThem(t *testing.T) {
	s := shop(t)
	s.finds(s.ask("why", keyed("orders", "user_id", 2)), "orders.csv 2 > orders user_id=2 (coarser)")
	reply := s.call(http.MethodGet, "/v1/why", url.Values{"store": {text(keyed("orders", "code", 2))}}, "")
	s.equal("another column", reply.Code, http.StatusBadRequest)
}
