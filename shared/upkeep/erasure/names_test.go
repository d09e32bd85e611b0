package erasure_test

import (
	"fmt"
	"strings"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

const documents = "mongodb://mongo:27017/shop.people"

func document(id, path string) string {
	return fmt.Sprintf(`{"dataset":%q,"row":{"id":%q},"path":%q}`, documents, id, path)
}

func TestAKeyLeavesTheNamesOfDatasetsAndFields(t *testing.T) {
	for _, key := range []string{"alice.north", "alicenorth", secret} {
		t.Run(key, func(t *testing.T) {
			db := tabletest.SQLite(t)
			own, other := `{"dataset":"s3://ex/u/`+key+`.json"}`, `{"dataset":"s3://ex/u/`+key+`wood.json"}`
			log(t, db,
				tx(row(users, key), own), tx(row(orders, "1"), own), tx(own, row(report, "1")), tx(row(orders, "2"), other),
				tx(row(users, "bob"), document("bob", "friends/"+key)), tx("", document("eve", "blocked/"+key+"/since"), at(1, "")),
				tx(document("eve", "blocked/"+key), row(mart, "eve")),
				`{"eventType":"COMPLETE","run":{"runId":"r"},"job":{"namespace":"n","name":"j"},`+
					`"inputs":[{"namespace":"s3://ex","name":"u/`+key+`.json"}],"outputs":[{"namespace":"s3://ex","name":"all"}]}`,
			)
			must.Value(alias.Add(t.Context(), db, "/mnt/u/"+key+".json", "s3://ex/u/"+key+".json"))
			receipt := forget(t, db, false, row(users, key))
			expect(t, "renamed", receipt.Renamed, []string{"s3://ex/u/" + key + ".json"})
			for _, text := range []string{key + ".json", key + `"`, key + "/"} {
				expectGone(t, db, text)
			}
			reached := get(t, db, "trace", row(orders, "1"), "direction", "down")
			if !strings.Contains(reached, report) || !strings.Contains(reached, "s3://ex/all") || !strings.Contains(reached, "s3://ex/u/forgotten_") {
				t.Errorf("the order's lineage no longer runs through the file: %s", reached)
			}
			expect(t, "writes of the others", []int{
				len(ask(t, db, etlog.History, other)), len(ask(t, db, etlog.History, document("bob", "friends"))), len(ask(t, db, etlog.Targets, document("eve", "blocked"))),
			}, []int{1, 1, 1})
		})
	}
}

func TestAKeyLeavesColumnsAndTheirTypes(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, tx(row(users, secret), row(mart, "1")),
		tx(row(orders, "1"), row(report, "1"), `,"columns":{"`+secret+`":["n"]},"column_types":[{"name":"`+secret+`","type":"INT"}]`))
	forget(t, db, false, row(users, secret))
	expectGone(t, db, secret)
	expect(t, "targets of the order", len(ask(t, db, etlog.Targets, row(orders, "1"))), 1)
}

func TestNamesKeepWhatOnlyLooksLikeAKey(t *testing.T) {
	for _, key := range []string{"38", "2024-01-31", "marketing"} {
		db := tabletest.SQLite(t)
		others := []string{
			tx(`{"dataset":"s3://lake/`+key+`/part-0.csv","line":2}`, `{"dataset":"postgres://dw/dw.marketing.t","column":"`+key+`"}`),
			tx("", document("bob", key+"/a")),
		}
		log(t, db, append(others, tx("", row(users, key)))...)
		forget(t, db, false, row(users, key))
		expectTransactions(t, db, others...)
	}
}
