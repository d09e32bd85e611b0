package erasure_test

import (
	"strings"
	"testing"

	"etlog/shared/ingest/ingesttest"
	"etlog/shared/lineage"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep/archive"
)

// storeAsItIs writes a transaction as a release would have that saw no secret in it.
func storeAsItIs(t *testing.T, db table.DB, job, source, target, rest string) {
	t.Helper()
	var parser lineage.Parser
	places := []*lineage.Place{must.Value(parser.Place([]byte(source))), must.Value(parser.Place([]byte(target)))}
	must.Succeed(t, journal.Write(t.Context(), db, []lineage.Transaction{{
		Form: must.Value(lineage.NewForm(must.Value(parser.Job([]byte(job))), places, 1)),
		Time: timeAt(0), Started: lineage.Never, Ordinal: lineage.NoOrdinal, Run: "r",
		Details: []lineage.Detail{{}, {Record: "1"}}, Rest: rest,
	}}))
}

func TestReindexRemovesTheSecretsThatAreStored(t *testing.T) {
	const (
		api    = `{"type":"file","dataset":"https://api.example.com/u?key=HUNTER2"}`
		plain  = `{"type":"file","dataset":"s3://b/in.csv"}`
		target = `{"type":"relational","dataset":"` + users + `","row":{"id":1}}`
	)
	db, want := tabletest.SQLite(t), tabletest.SQLite(t)
	for _, c := range []struct{ script, source, rest string }{
		{`{"uri":"a"}`, api, ""},
		{`{"uri":"https://git.example.com/b?key=HUNTER2","version":"1"}`, plain, ""},
		{`{"code":"MASTER_KEY='HUNTER2' --` + strings.Repeat("-", 500) + `"}`, plain, ""},
		{`{"uri":"c"}`, plain, `,"http":{"cookie":"HUNTER2"}`},
		{`{"uri":"d","code":"WHERE code = 'DE'"}`, plain, `,"sort_key":"id"`},
	} {
		storeAsItIs(t, db, `{"script":`+c.script+`}`, c.source, target, c.rest)
		log(t, want, `{"script":`+c.script+`,"source":`+c.source+`,"target":`+target+c.rest+at(0, "r")+`}`)
	}
	must.Value(alias.Add(t.Context(), db, "https://api.example.com/u?key=HUNTER2", "s3://b/mirror"))
	must.Succeed(t, catalog.KeepRejects(t.Context(), db, []catalog.Reject{{Text: `{"auth":["bob","HUNTER2"]}`}, {Text: `redis-cli -a HUNTER2 {`}}))

	done := must.Value(archive.Reindex(t.Context(), db))
	expect(t, "items with secrets", done.Secrets, 7)
	expectGone(t, db, "HUNTER2")
	must.Value(alias.Add(t.Context(), want, "https://api.example.com/u", "s3://b/mirror"))
	for _, question := range []string{"history", "sources", "trace"} {
		expect(t, question, get(t, db, question, target), get(t, want, question, target))
	}
	expect(t, "rejects", len(ingesttest.Rejects(t, db)), 2)
	expect(t, "items with secrets the second time", must.Value(archive.Reindex(t.Context(), db)).Secrets, 0)
}

func TestReindexReadsTheSQLThatIsStored(t *testing.T) {
	const (
		script = `{"code":"INSERT INTO app.public.users (id, name) SELECT id, buyer FROM app.public.orders"}`
		source = `{"type":"relational","dataset":"` + orders + `"}`
		target = `{"type":"relational","dataset":"` + users + `","row":{"id":1}}`
	)
	db, want := tabletest.SQLite(t), tabletest.SQLite(t)
	storeAsItIs(t, db, `{"script":`+script+`}`, source, target, "")
	log(t, want, `{"script":`+script+`,"source":`+source+`,"target":`+target+at(0, "r")+`}`)
	for _, read := range []int{1, 0} {
		expect(t, "transactions whose SQL was read", must.Value(archive.Reindex(t.Context(), db)).FromSQL, read)
	}
	for _, question := range []string{"history", "sources", "trace"} {
		const name = `{"dataset":"` + users + `","column":"name"}`
		expect(t, question, get(t, db, question, name), get(t, want, question, name))
	}
}
