package openlineage_test

import (
	"fmt"
	"strings"
	"testing"
)

func query(text string) string { return queryOf("", text) }

func queryOf(integration, text string) string {
	return jobFacets(fmt.Sprintf(`"sql":{"query":%q},"jobType":{"integration":%q}`, text, integration))
}

func TestSQLThatIsUnderstoodOutranksColumnLineage(t *testing.T) {
	const model = "with u as (select * from s.users) select u.id, u.mail as email from u join other.plans p on p.id = u.plan"
	phantom := writesWith("s.contacts", columnLineage(column("email", field("u", "mail"))))
	inAnyOrder(t, []string{
		event("START", "1", 0, reads("s.users", "s.declared"), phantom, queryOf("DBT", model)), event("COMPLETE", "1", 1),
	}, func(l log) {
		equal(t, l.stores("sources", "s.contacts", "column", "email"), list("other.plans:id", "s.declared", "s.users:mail", "s.users:plan"))
		history := l.get("history", "dataset", full("s.contacts"))
		if !strings.Contains(history, `"matched_on":{"id":"id","mail":"email"`) {
			t.Error(history)
		}
	})
}

func TestAScriptGivesItsActionsAndFindsItsTablesInOtherSchemas(t *testing.T) {
	const schema = `"schema":{"fields":[{"name":"who"},{"name":"total"}]}`
	l := newLog(t).send(
		event("COMPLETE", "1", 0, reads("raw.orders"), writesWith("s.a", schema), query("truncate table a; insert into a select customer, cents from orders")),
		event("COMPLETE", "2", 0, reads("s.a", "s.fix"), writes("s.b"),
			query("insert into b (n) select total from a; update b join fix on fix.n = b.n set b.note = fix.note")),
	)
	equal(t, l.stores("sources", "s.a", "column", "total"), list("raw.orders:cents"))
	equal(t, list(l.history("s.a")[0].Action, l.history("s.b")[0].Action, l.history("s.b")[1].Action), list("overwrite", "insert", "update"))
}

func TestSQLWithoutSchemasServesWhereTheProducerToldOfNoColumns(t *testing.T) {
	const ambiguous = "insert into out (address) select mail from users join plans on true"
	for name, c := range map[string]struct {
		output, code string
		want         []string
	}{
		"a column of either table": {writes("s.out"), ambiguous, list("s.plans:mail", "s.users:mail")},
		"no list of columns":       {writes("s.out"), "insert into out select u.mail as address from users u, plans", list("s.users:mail")},
		"column lineage": {
			writesWith("s.out", columnLineage(column("address", field("s.users", "mail")))), ambiguous, list("s.plans", "s.users:mail"),
		},
		"a star into known columns": {
			writesWith("s.out", `"schema":{"fields":[{"name":"address"}]}`), "insert into out select * from users, plans", list("s.plans", "s.users"),
		},
	} {
		l := newLog(t).send(event("COMPLETE", "1", 0, reads("s.users", "s.plans"), c.output, query(c.code)))
		equal(t, append(l.stores("sources", "s.out", "column", "address"), name), append(c.want, name))
	}
}

func TestSQLThatIsNotTheWholeJobLeavesColumnLineageAlone(t *testing.T) {
	reported := writesWith("s.out", columnLineage(column("address", field("s.users", "mail"))))
	for name, facets := range map[string]string{
		"a procedure":         query("call rebuild()"),
		"a template":          query("insert into out (address) select {{ column }} from users"),
		"a view of the job's": queryOf("SPARK", "insert into out (address) select x from tmp.cleaned"),
		"a first step":        queryOf("SPARK", "select x as address from users"),
		"other columns":       query("select x from users"),
	} {
		l := newLog(t).send(event("COMPLETE", "1", 0, reads("s.users"), reported, facets))
		equal(t, append(l.stores("sources", "s.out", "column", "address"), name), list("s.users:mail", name))
		equal(t, l.datasets(), list("s.out", "s.users"))
	}
}
