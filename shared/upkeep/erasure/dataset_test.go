package erasure_test

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestADatasetLeavesTransactionsAndOpenLineageRunsAlike(t *testing.T) {
	event := func(run int, kind, inputs, outputs string) string {
		return fmt.Sprintf(`{"eventType":%q,"eventTime":"2024-03-04T02:0%d:00Z","run":{"runId":"run-%d"},"job":{"namespace":"n","name":"j%[3]d"},`+
			`"inputs":[%s],"outputs":[%s]}`, kind, len(kind), run, inputs, outputs)
	}
	named := func(name string) string { return `{"namespace":"s3://lake","name":"` + name + `"}` }
	gone, other := named("patient-7f3a"), named("other")
	logAll := func(db table.DB, gone, comma string) {
		log(t, db, event(1, "START", gone+comma+other, named("joined")))
		log(t, db, event(1, "COMPLETE", gone+comma+other, named("joined")))
		log(t, db, event(2, "COMPLETE", other, gone+comma+named("copy")))
		log(t, db, tx(`{"dataset":"s3://lake/other"}`, row(mart, "2")))
	}
	db, never := tabletest.SQLite(t), tabletest.SQLite(t)
	logAll(db, gone, ",")
	logAll(never, "", "")
	log(t, db, tx(`{"dataset":"s3://lake/patient-7f3a/part-0.csv","line":2}`, row(mart, "1"), `,"run":"mine"`))

	forget(t, db, false, `{"dataset":"s3://lake/patient-7f3a"}`)
	expectGone(t, db, "patient-7f3a")
	expect(t, "export", logged(t, db), logged(t, never))
	for _, list := range []etlog.List{etlog.Targets, etlog.History, etlog.Sources} {
		for _, store := range []string{`{"dataset":"s3://lake"}`, `{"dataset":"` + mart + `"}`} {
			expect(t, string(list), ask(t, db, list, store), ask(t, never, list, store))
		}
	}
	expect(t, "datasets", ask(t, db, etlog.Datasets, ""), ask(t, never, etlog.Datasets, ""))
	expect(t, "runs", ask(t, db, etlog.Runs, ""), ask(t, never, etlog.Runs, ""))

	expect(t, "removed by a second erasure", forget(t, db, false, `{"dataset":"s3://lake/patient-7f3a"}`).Removed, 0)
	_, err := prepare(t, db, false, `{"dataset":"s3://lake/othre"}`)
	if unknown, ok := errors.AsType[*query.Unknown](err); !ok || !slices.Contains(unknown.Near, "s3://lake/other") {
		t.Errorf("a mistyped dataset gave %v", err)
	}
}

func TestADatasetLeavesTheCodeOfTheRunsThatNameIt(t *testing.T) {
	query := "select * from patients_7f3a --" + strings.Repeat("-", 400) // long code is stored apart, and shared
	event := func(run, host, inputs string) string {
		return fmt.Sprintf(`{"eventType":"COMPLETE","run":{"runId":%q},"job":{"namespace":"n","name":"j","facets":{"sql":{"query":%q}}},`+
			`"inputs":[{"namespace":%q,"name":"app.public.patients_7f3a"}%s],"outputs":[{"namespace":%[3]q,"name":"app.public.%[1]s"}]}`,
			run, query, "postgres://"+host, inputs)
	}
	const gone = `{"dataset":"postgres://db/app.public.patients_7f3a"}`
	db := tabletest.SQLite(t)
	log(t, db, event("joined", "db", `,{"namespace":"s3://lake","name":"other"}`), event("copied", "db", ""))
	forget(t, db, false, gone)
	expectGone(t, db, "patients_7f3a")

	log(t, db, event("again", "db", ""), event("elsewhere", "staging", ""))
	forget(t, db, false, gone)
	code := map[string]string{}
	for _, run := range ingesttest.Ask[catalog.Run](t, db, etlog.Runs, url.Values{}) {
		code[run.Name] = run.Script.Code
	}
	family, err := catalog.Family(t.Context(), db, "copied")
	must.Succeed(t, err)
	expect(t, "targets of a run whose only input is gone", family[0].Targets, nil)
	masked := strings.Replace(query, "patients_7f3a", "[forgotten]", 1)
	expect(t, "code", code, map[string]string{"joined": masked, "copied": masked, "again": masked, "elsewhere": query})
}

func TestADatasetLeavesTheLineageThatWasReadFromSQL(t *testing.T) {
	statement := `{"script":{"code":"INSERT INTO users (id, name) SELECT o.id, c.name FROM orders_7f3a o JOIN countries c USING (code)"},` +
		`"source":{"dataset":"` + orders + `_7f3a"},"target":{"dataset":"` + users + `"}}`
	db := tabletest.SQLite(t)
	log(t, db, statement)
	forget(t, db, false, `{"dataset":"`+orders+`_7f3a"}`)
	log(t, db, statement)
	expectGone(t, db, "orders_7f3a")
	history := ask(t, db, etlog.History, `{"dataset":"`+users+`"}`)
	if len(history) != 1 || !strings.Contains(history[0], `"dataset":"postgres://db:5432/app.public.countries"`) {
		t.Errorf("history: %v", history)
	}
}
