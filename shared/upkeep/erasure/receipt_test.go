package erasure_test

import (
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep/erasure"
)

func TestTheReceiptNamesWhatNoSearchFinds(t *testing.T) {
	db := tabletest.SQLite(t)
	const line = `{"dataset":"s3://lake/in/a.csv","line":3}`
	log(t, db, tx(line, row(users, "1"), `,"timestamp":1600000000`), tx(`{"dataset":"s3://lake/in"}`, `{"dataset":"`+mart+`"}`))
	expire(t, db, 1650000000)
	log(t, db, tx(`{"dataset":"s3://lake/in/a.csv","bytes":"0-9"}`, row(report, "1")))
	receipt := forget(t, db, true, line)
	expect(t, "stops", stopsOf(t, receipt), []string{
		users + ": the detail of this hop has expired",
		mart + ": it was read together with other records",
	})
	expect(t, "unmatched", receipt.Unmatched, []erasure.Addressing{{Dataset: "s3://lake/in/a.csv", Records: "bytes"}})
}

func TestDownstreamTakesOnlyExactHops(t *testing.T) {
	db := tabletest.SQLite(t)
	lines := func(file, ranges string) string {
		return `{"dataset":"s3://out/` + file + `","type":"text","line":"` + ranges + `"}`
	}
	log(t, db,
		tx(row(users, "38"), row(mart, "c38")), tx(row(users, "39"), row(mart, "c39")),
		tx(row(mart, "c38"), lines("a.txt", "3")), tx(lines("a.txt", "3"), row(users, "38")), // a loop
		tx(lines("a.txt", "1-4"), row(report, "sum")),
		tx(row(mart, "c38"), lines("b.txt", "1-100")),
		tx(row(mart, "c38"), `{"dataset":"s3://out/c.txt"}`),
		tx(`{"dataset":"`+mart+`"}`, row("postgres://x:5432/d.public.d", "1")),
	)
	receipt := forget(t, db, true, row(users, "38"))
	expect(t, "stops", stopsOf(t, receipt), []string{
		report + ": it was read together with other records",
		"postgres://x:5432/d.public.d: the hop does not say which records it read",
		"s3://out/b.txt: the hop does not say which records it wrote",
		"s3://out/c.txt: the hop does not say which records it wrote",
	})
	expect(t, "subjects, removed and rewritten", []int{receipt.Subjects, receipt.Removed, receipt.Rewritten}, []int{3, 5, 1})
	expect(t, "sources of the sum", ask(t, db, etlog.Sources, row(report, "sum")),
		[]string{`{"type":"text","dataset":"s3://out/a.txt","line":"1-2,4","exact":true}`})
	expect(t, "writes of the neighbor", len(ask(t, db, etlog.History, row(mart, "c39"))), 1)
}

func TestTheReceiptNamesAHopThatWasLoggedMeanwhile(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, tx("", row(users, "38")))
	plan, err := prepare(t, db, true, row(users, "38"))
	must.Succeed(t, err)
	log(t, db, tx(row(users, "38"), row(mart, "c38")))
	must.Succeed(t, plan.Erase(t.Context()))
	expect(t, "stops", stopsOf(t, plan.Receipt), []string{mart + ": the hop was not listed when the erasure began"})
}
