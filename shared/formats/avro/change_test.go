package avro_test

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"etlog/shared/formats/avro"
	"etlog/shared/formats/rows"
)

func TestEachChangeTypeBecomesItsAction(t *testing.T) {
	var orders []any
	for _, code := range []any{"I", "U", "D", "A", "X", "T", "R", "B", "P", "UPSERT", "update", nil, "Q", "I"} {
		orders = append(orders, order(object{"__change_type": code, "OrderNo": 1}))
	}
	l := readWith(t, container(t, orderSchema(t), orders...), rows.Job{}, avro.Input{})
	equal(t, l.values("action"), strings.Fields(`"insert" "update" "delete" "upsert" "delete" "truncate" "replace" "before-image" "archive" "upsert" "update" "upsert" "insert"`)...)
	equal(t, l.rejects, `13: __change_type "Q" is not one of I, U, D, A, X, T, R, B and P`)
}

func fullOrder() object {
	extension := func(path string) []any { return []any{object{"__path": path, "__value": "private"}} }
	return order(object{
		"__change_type": "U", "__change_time": time.UnixMilli(1700000000123), "__source_system": "ERP", "__source_rowid": "AAB7", "__source_transaction": "981",
		"__extension": extension(`"buyer"."title"`), "OrderNo": int64(math.MaxInt64), "Buyer": "private",
		"__audit": object{"__transformresult": "WARN", "__details": []any{object{"__transformationname": "trim", "__transformresult": "WARN", "__transformresult_quality": nil}}},
		"Lines":   []any{object{"Item": "a", "__extension": extension("color")}, object{"Item": "b", "__extension": extension("color")}},
	})
}

func TestAChangeRecordFillsTheTransaction(t *testing.T) {
	l := read(t, container(t, orderSchema(t), fullOrder(), fullOrder()))
	const row = `"row":{"Order-No":9223372036854775807}`
	for member, want := range map[string]string{
		"timestamp":  `"2023-11-14T22:13:20.123Z"`,
		"run":        `"981"`,
		"source":     `{"dataset":"ERP/ORDERS","type":"document","rowid":"AAB7",` + row + `}`,
		"target":     `{"dataset":"ORDERS","type":"document",` + row + `}`,
		"columns":    `{"Buyer":"Buyer","Lines/Item":"Lines/Item","Order-No":"Order-No","TOTAL$":"TOTAL$"}`,
		"audit":      `{"__transformresult":"WARN","__details":[{"__transformationname":"trim","__transformresult":"WARN"}]}`,
		"extensions": `["\"buyer\".\"title\"","Lines/color"]`,
	} {
		equal(t, l.values(member), want, want)
	}
	equal(t, l.values("column_types"),
		`[{"name":"Order-No","type":"LONG"},{"name":"Buyer","type":"NVARCHAR(40)"},{"name":"TOTAL$","type":"decimal(12,2)"},{"name":"Lines/Item","type":"VARCHAR(10)"}]`, "")
	if text := fmt.Sprintf("%s", l.transactions); strings.Contains(text, "private") {
		t.Errorf("a value is logged: %s", text)
	}
}

func TestFlagsWinAndWhatTheyReplaceStaysVisible(t *testing.T) {
	job := rows.Job{Source: name(t, "postgres://db/erp.public.orders"), Target: name(t, "postgres://dw/dw.[[ .__source_system | lower ]].[[ .Buyer ]]"), Run: "nightly"}
	l := readWith(t, container(t, orderSchema(t), fullOrder()), job, avro.Input{File: "/in.avro"})
	const row = `"row":{"Order-No":9223372036854775807}}`
	equal(t, l.values("source"), `{"dataset":"postgres://db/erp.public.orders","type":"document","rowid":"AAB7",`+row)
	equal(t, l.values("target"), `{"dataset":"postgres://dw/dw.erp.private","type":"document",`+row)
	equal(t, append(l.values("run"), append(l.values("source_system"), l.values("source_transaction")...)...), `"nightly"`, `"ERP"`, `"981"`)
}

func TestATruncationIsAWriteOfTheDataset(t *testing.T) {
	l := read(t, container(t, orderSchema(t),
		order(object{"__change_type": "T", "OrderNo": 0, "__truncate": object{"REGION": "EU"}, "__change_time": time.UnixMilli(0)}), order(object{"OrderNo": 1})))
	equal(t, l.keys(t), "", `{"Order-No":1}`)
	equal(t, l.values("truncate"), `{"REGION":"EU"}`, "")
	equal(t, l.values("timestamp"), `"1970-01-01T00:00:01Z"`, `"1970-01-01T00:00:01Z"`) // 0 and null are the job's time
	equal(t, l.warnings)
}

func TestKeys(t *testing.T) {
	fields := []string{
		`{"name":"a","type":"int"}`, `{"name":"FirstName","type":["null","string"],"__originalname":"First-Name"}`, `{"name":"b_x0024","type":"int"}`,
		`{"name":"at","type":["null",{"type":"record","name":"Place","fields":[{"name":"city","type":"string"},{"name":"zip","type":"string"}]}]}`,
	}
	value := object{"a": 0, "FirstName": "x", "b_x0024": 2, "at": object{"city": "c", "zip": "038"}}
	for _, c := range []struct{ properties, key, want string }{
		{`"pks":["a","First-Name"],`, "", `{"First-Name":"x","a":0}`},
		{`"pks":{"py/set":["b_x0024"]},`, "", `{"b$":2}`},
		{`"pks":["a"],`, "FirstName", `{"First-Name":"x"}`},
		{`"pks":null,`, "", ""},
		{"", "A", `{"a":0}`},
		{"", "at.zip", `{"at/zip":"038"}`},
		{"", "at/zip b$", `{"at/zip":"038","b$":2}`},
	} {
		var key []string
		if c.key != "" {
			key = strings.Fields(c.key)
		}
		equal(t, read(t, container(t, record(c.properties, fields...), value), key...).keys(t), c.want)
	}

	value["at"] = nil
	l := read(t, container(t, record("", fields...), value), "at/zip")
	equal(t, append(l.keys(t), l.warnings...), "", `the key column "at/zip" is null or missing, so such records are logged at dataset level`)
	l = readWith(t, container(t, record("", fields...), value), rows.Job{Key: []string{"id"}}, avro.Input{})
	equal(t, []string{fmt.Sprint(l.err)}, `--key names "id", but the columns of T are a, First-Name, b$, at/city, at/zip`)
}

func TestKeysReadAsPeopleTypeThem(t *testing.T) {
	logical := func(base, name string) string { return fmt.Sprintf(`{"type":"%s","logicalType":"%s"}`, base, name) }
	moment := time.Date(1969, 7, 20, 20, 17, 40, 123456789, time.UTC)
	huge, _ := new(big.Rat).SetString("-123456789012345678901234567890.05")
	for _, c := range []struct {
		avro  string
		value any
		want  string
	}{
		{`"long"`, int64(math.MinInt64), "-9223372036854775808"},
		{`"boolean"`, false, "false"},
		{`"float"`, float32(1.2), "1.2"},
		{`"double"`, 3.0, "3.0"},
		{`"double"`, math.Inf(1), `"+Inf"`},
		{`"bytes"`, []byte("AB-1"), `"AB-1"`},
		{`"bytes"`, []byte{0x00, 0xff}, `"0x00ff"`},
		{`"bytes"`, []byte("0x"), `"0x3078"`},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, "B", `"B"`},
		{`["int","string"]`, "7", `"7"`},
		{`{"type":"bytes","logicalType":"decimal","precision":5,"scale":0}`, big.NewRat(0x3a7d, 1), "14973"},
		{`{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`, big.NewRat(25, 2), "12.50"},
		{`{"type":"bytes","logicalType":"decimal","precision":5,"scale":3}`, big.NewRat(-1, 1000), "-0.001"},
		{`{"type":"fixed","name":"F","size":32,"logicalType":"decimal","precision":76,"scale":2}`, huge, "-123456789012345678901234567890.05"},
		{logical("bytes", "big-decimal"), big.NewRat(5, 4), "1.25"},
		{logical("int", "date"), moment, `"1969-07-20"`},
		{logical("int", "time-millis"), 90 * time.Minute, `"01:30:00"`},
		{logical("long", "time-micros"), time.Hour + time.Microsecond, `"01:00:00.000001"`},
		{logical("long", "timestamp-millis"), moment, `"1969-07-20T20:17:40.123Z"`},
		{logical("long", "timestamp-micros"), moment, `"1969-07-20T20:17:40.123456Z"`},
		{logical("long", "local-timestamp-nanos"), moment, `"1969-07-20T20:17:40.123456789"`},
		{logical("string", "uuid"), "FE7BC30B-4CE8-4C5E-B67C-2234A2D38E66", `"fe7bc30b-4ce8-4c5e-b67c-2234a2d38e66"`},
		{`{"type":"fixed","name":"F","size":16,"logicalType":"uuid"}`, [16]byte{0: 0xfe, 15: 1}, `"fe000000-0000-0000-0000-000000000001"`},
		{`{"type":"fixed","name":"F","size":12,"logicalType":"duration"}`, [12]byte{0: 1, 4: 2}, `"P1M2D"`},
		{logical("string", "NVARCHAR"), "Zoë", `"Zoë"`},
		{logical("int", "INT"), 7, "7"},
		{logical("string", "date"), "soon", `"soon"`},
	} {
		schema := record("", `{"name":"k","type":`+c.avro+`}`)
		equal(t, read(t, container(t, schema, object{"k": c.value}), "k").keys(t), `{"k":`+c.want+`}`)
	}
}

func TestPlainFiles(t *testing.T) {
	list := record(`"namespace":"n",`, `{"name":"a_x0024","type":{"type":"map","values":"long"}}`, `{"name":"next","type":["null","T"]}`)
	data := container(t, list, object{"a_x0024": object{"k": 1}, "next": object{"a_x0024": object{}, "next": nil}})
	l := read(t, data)
	equal(t, append(l.values("source"), l.values("column_types")...),
		`{"dataset":"/in.avro","type":"document"}`, `[{"name":"a_x0024","type":"map<long>"},{"name":"next","type":"record"}]`)

	l = readWith(t, data, rows.Job{}, avro.Input{File: "/in.avro", Standalone: true})
	equal(t, append(l.values("source"), l.values("target")...), "[]", `{"dataset":"/in.avro","type":"document"}`)

	equal(t, read(t, header(list, "")).keys(t))
	equal(t, read(t, container(t, `"int"`, 1, 2)).keys(t), "", "")
	equal(t, read(t, container(t, `["null",`+record("", `{"name":"id","type":"int"}`)+"]", nil, object{"id": 4}), "id").keys(t), "", `{"id":4}`)
}

func TestASchemaThatDoublesAtEachLevelHasItsTopColumns(t *testing.T) {
	inner := `{"type":"record","name":"R0","fields":[{"name":"v","type":"null"}]}`
	for i := range 60 {
		inner = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":"R%d"}]}`, i+1, inner, i)
	}
	equal(t, read(t, append(header(inner, ""), block(1, nil)...)).values("columns"), `{"a":"a","b":"b"}`)
}
