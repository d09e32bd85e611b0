package lineage_test

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"etlog/shared/lineage"
)

// checkParser holds a parser that has seen other input against a fresh one, and what it accepts against the round trips.
func checkParser(t *testing.T, used *lineage.Parser, text string) {
	t.Helper()
	got, want := entries(used, text), entries(new(lineage.Parser), text)
	if !slices.EqualFunc(got, want, func(a, b lineage.Entry) bool { return outcome(a) == outcome(b) }) {
		t.Fatalf("a used parser reads %s differently", text)
	}
	for _, e := range got {
		if e.Err != nil {
			lineage.Redact(e.Text)
			continue
		}
		checkRoundTrips(t, &e.Transaction)
		for i, place := range e.Places {
			if s := e.Store(i); !place.Fits(s.Record) || len(s.AppendExtents(nil)) == 0 || s.Region().Match(s) != lineage.Inside {
				t.Errorf("%s does not hold itself", s)
			}
		}
		if len(e.Links()) == 0 {
			t.Errorf("%s has no links", text)
		}
	}
}

func TestRandomTransactions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from string, most int) (picked []string) {
		all := strings.Fields(from)
		for range random.IntN(most + 1) {
			picked = append(picked, all[random.IntN(len(all))])
		}
		return picked
	}
	store := func() string {
		uri := []string{"s3://b/a.csv", "postgres://u:p@db/app", "snowflake://a/d.t", "mongodb://m/d", "x"}[random.IntN(5)]
		return `{` + strings.Join(append(pick(`"type":"delimited" "type":"relational" "type":"x" "table":"t" "name":"n" "collection":"c"
			"row":{"a":1} "row":{"B":"x","a":2} "row":{} "row":3 "row":null "line":1 "line":"2-4" "line":null "line":"" "bytes":0 "key":"" "key":[2,1]
			"column":2 "column":"a,b" "column":["b",1] "column":null "header":"a,b" "header":true "delimiter":";" "sheet":1 "path":"a/b"
			"chars":"0-3" "value":1.50 "value":{"token":1} "x":[]`, 4), `"uri":"`+uri+`"`), ",") + `}`
	}
	var used lineage.Parser
	for range 5_000 {
		source := []string{"[]", store(), store(), "[" + store() + "," + store() + "]"}[random.IntN(4)]
		checkParser(t, &used, tx(source, store(), pick(`"timestamp":1 "started":"2024-01-31" "ordinal":2 "run":"r" "run":null "action":"" "y":"pwd=1"
			"columns":{"a":[1]} "columns":{"b":[{"source":1,"column":"a"}]} "columns":null`, 2)...))
	}
}

func FuzzParser(f *testing.F) {
	seeds := slices.Concat(slices.Concat(spellings...), slices.Collect(maps.Values(samples(f))))
	for _, text := range normalForms {
		seeds = append(seeds, into(text))
	}
	for _, c := range faults {
		seeds = append(seeds, c.text)
	}
	for _, text := range seeds {
		f.Add(text)
	}
	var used lineage.Parser
	f.Fuzz(func(t *testing.T, text string) { checkParser(t, &used, text) })
}

func TestAKnownFormAllocatesOnlyItsRecords(t *testing.T) {
	const n = 1000
	for _, timestamp := range []string{`"2024-01-31T09:30:00.%06[1]dZ"`, `1706693400%06[1]d`} {
		data := []byte(list(n, tx(`{"uri":"/a.csv","line":1%[1]d,"column":4}`, `{"table":"t","row":{"id":1%[1]d}}`, `"timestamp":`+timestamp)))
		var p lineage.Parser
		allocations := testing.AllocsPerRun(3, func() {
			for e := range p.Parse(data, received) {
				if e.Err != nil {
					t.Fatal(e.Err)
				}
			}
		})
		if allocations > 2.1*n {
			t.Errorf("%v allocations for %d transactions of two records at %s", allocations, n, timestamp)
		}
	}
}

func TestTheManualsJSONBlocksAreTransactions(t *testing.T) {
	for _, page := range []string{"transactions", "lookups"} {
		blocks := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(readFile(t, "../../docs/"+page+".md"), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no examples", page)
		}
		for _, block := range blocks {
			for _, e := range entries(new(lineage.Parser), block[1]) {
				if e.Err != nil {
					t.Fatalf("%s: %v", block[1], e.Err)
				}
				checkRoundTrips(t, &e.Transaction)
			}
		}
	}
}
