package lineage_test

import (
	"strings"
	"testing"

	"etlog/shared/lineage"
)

// Ids are computed on every read, so a change here makes stored transactions into new ones.
func TestGoldenID(t *testing.T) {
	text := tx(`{"uri":"s3://landing/users.csv","header":"id,email","line":5}`, `{"uri":"postgres://db/app","table":"users","row":{"id":38},"value":1}`,
		`"timestamp":"2013-08-13T05:43:03.32344"`, `"action":"update"`, `"columns":{"email":[2]}`, `"note":"x"`)
	if got, want := parse(t, text).ID().String(), "1c97294d4130deb9aa568c90a3e7472b"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

const twoTables = `[{"table":"a"},{"table":"b"}]`

// Each group spells one transaction, which differs from all the others.
var spellings = [][]string{
	{
		into(table), into("[" + table + "]"), into("[" + table + "," + table + "]"), into(table, `"id":"mine"`, `"action":null`, `"columns":{}`),
		into(table, `"timestamp":1700000000`), into(table, `"timestamp":"2023-11-14 23:13:20.000+01:00"`),
		"\ufeff{ \"Targets\": {\"dataset\":\"t\", \"type\":\"Relational.\"},\r\n\t\"sources\": [], \"script\": {\"uri\":\"lo\\u0061d\"} }",
	},
	{into(table, `"timestamp":1700000000.000000001`)},
	{into(table, `"started":1700000000`)},
	{into(table, `"ordinal":0`), into(table, `"ordinal":"0"`)},
	{into(table, `"action":"a"`)},
	{into(table, `"run":"a"`)},
	{into(table, `"x":{"a":1,"b":"/"}`), into(table, `"x":{"b":"\/","a":1}`)},
	{into(table, `"x":{"a":1.0,"b":"/"}`)},
	{into(table, `"token":"a"`), into(table, `"token":"b"`)},
	{strings.Replace(into(table), `"load"`, `"load","version":"1"`, 1), strings.Replace(into(table), `"load"`, `"load","version":1`, 1)},
	{tx(table, table)},
	{tx(twoTables, table), tx(`[{"table":"b"},{"table":"a"}]`, table)},
	{tx(`{"table":"a"}`, `[{"table":"b"},`+table+`]`)},
	{
		into(`{"uri":"postgres://etl:one@db/app","table":"t","row":{"a":1,"b":"x"},"column":"c"}`),
		into(`{"uri":"jdbc:postgresql://DB:5432?password=two","database":"app","schema":"public","table":"t","row":{"b":"x","a":"1"},"column":["c"]}`),
	},
	{into(`{"table":"t","row":{"a":1}}`)},
	{into(`{"table":"t","row":{"a":1.5}}`)},
	{into(`{"table":"t","row":{"b":1}}`)},
	{into(`{"table":"t","row":{"token":"a"}}`)},
	{into(`{"table":"t","row":{"token":"b"}}`)},
	{into(`{"table":"t","value":1}`)},
	{into(`{"table":"t","value":"1"}`)},
	{into(in("f", `"line":1,"column":23`)), into(in("f", `"line":"1-1","column":"23","delimiter":","`))},
	{into(in("f", `"line":12,"column":3`))},
	{into(in("f", `"line":12,"column":3,"delimiter":";"`))},
	{into(in("f", `"header":1,"sheet":23`))},
	{into(in("f", `"header":12,"sheet":3`))},
	{into(in("f", `"line":"1-3"`)), into(in("f", `"line":"3,1,2"`)), into(in("f", `"line":[1,"2-3"]`))},
	{into(in("f", `"header":"a,b","column":2`)), into(in("f", `"header":["a","b"],"column":"b"`)), into(in("f", `"header":"a, b\n","column":"b,2"`))},
	{into(in("f", `"header":"a,b","column":1`))},
	{into(in("hive://h/d.t", `"column":["b","A"]`)), into(in("hive://h/D.T", `"column":["B","a"]`))},
	{tx(in("f", `"line":1`), table, `"columns":{"x":[4,5]}`), tx(in("f", `"line":1`), table, `"columns":{"x":["5",{"source":0,"column":4}]}`)},
	{tx(in("f", `"line":1`), table, `"columns":{"x":[4],"y":[5]}`)},
	{tx(in("f", `"line":1`), table, `"columns":{"x":[5],"y":[4]}`)},
	{tx(twoTables, table, `"columns":{"x":{"source":0,"column":"c"}}`), tx(`[{"table":"b"},{"table":"a"}]`, table, `"columns":{"x":{"source":1,"column":"c"}}`)},
	{tx(twoTables, table, `"columns":{"x":{"source":1,"column":"c"}}`)},
}

func TestIDsFollowMeaning(t *testing.T) {
	seen := map[lineage.ID]string{}
	for _, group := range spellings {
		id := parse(t, group[0]).ID()
		if other, ok := seen[id]; ok {
			t.Errorf("one id for\n%s and\n%s", group[0], other)
		}
		seen[id] = group[0]
		for _, text := range group {
			transaction := parse(t, text)
			if checkRoundTrips(t, transaction); transaction.ID() != id {
				t.Errorf("two ids for\n%s and\n%s", group[0], text)
			}
		}
	}
}

func TestPositionsOrderHistory(t *testing.T) {
	previous := lineage.Never.Before()
	for _, text := range []string{
		into(table, `"timestamp":"1969-01-01"`), into(table), into(`{"table":"t","row":{"id":9}}`), into(`{"table":"t","row":{"id":10}}`),
		into(table, `"ordinal":0`), into(table, `"ordinal":1`), into(table, `"timestamp":"2024-01-01"`),
	} {
		p := parse(t, text).Position()
		if previous.Compare(p) >= 0 || string(previous.Append(nil)) >= string(p.Append(nil)) || lineage.PositionFrom(p.Append(nil)) != p {
			t.Errorf("%s is out of order", text)
		}
		previous = p
	}
}
