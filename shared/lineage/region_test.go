package lineage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"etlog/shared/lineage"
)

const header = `"header":"id,name,2024,email",`

var matches = []struct {
	asked, logged string
	want          lineage.Match
}{
	{``, `"line":3,"column":1`, lineage.Inside},
	{`"line":3`, `"line":"3"`, lineage.Inside},
	{`"line":3`, `"line":"1-4"`, lineage.Overlaps},
	{`"line":"1-2,3-9"`, `"line":"2-4,9"`, lineage.Inside},
	{`"line":5`, `"line":"1-4,6"`, lineage.Apart},
	{`"line":3,"column":2`, ``, lineage.Overlaps},
	{`"line":3`, `"bytes":0`, lineage.Overlaps},
	{`"bytes":"0-7"`, `"bytes":7`, lineage.Inside},
	{`"bytes":"0-7"`, `"bytes":8`, lineage.Apart},
	{`"line":1,"chars":0`, `"line":1,"chars":"0-3"`, lineage.Overlaps},
	{`"line":1,"chars":4`, `"line":1,"chars":"0-3"`, lineage.Apart},
	{`"line":1,"column":9`, `"line":1,"chars":3`, lineage.Overlaps},
	{`"row":{"a":38,"b":"x"}`, `"row":{"b":"\u0078","a":"38"}`, lineage.Inside},
	{`"row":{"id":38}`, `"row":{"id":"038"}`, lineage.Apart},
	{`"row":{"id":38}`, `"row":{"id":38.0}`, lineage.Inside},
	{`"row":{"id":9007199254740993}`, `"row":{"id":9007199254740992}`, lineage.Apart},
	{`"row":{"id":38}`, `"row":{"ID":38}`, lineage.Apart},
	{`"row":{"id":38},"column":"a"`, `"row":{"id":38}`, lineage.Overlaps},
	{`"column":"a"`, `"column":["a","b"]`, lineage.Overlaps},
	{`"column":"a"`, `"column":"A"`, lineage.Apart},
	{`"column":"a"`, `"table":"t","column":"a/b"`, lineage.Apart},
	{`"column":"a,b"`, `"table":"t","column":"a,b"`, lineage.Inside},
	{`"column":"email"`, header + `"column":4`, lineage.Inside},
	{`"column":"4"`, header + `"column":"email"`, lineage.Inside},
	{`"column":"email"`, header + `"column":"1-9"`, lineage.Overlaps},
	{`"column":"id,name"`, header + `"column":"1-2"`, lineage.Inside},
	{`"column":"name"`, header + `"column":4`, lineage.Apart},
	{`"column":3`, header + `"column":2024`, lineage.Inside},
	{`"column":"b c"`, `"delimiter":";","header":"\ufeffa; \"b c\"\r\n","column":2`, lineage.Inside},
	{`"column":"email"`, `"header":true,"column":4`, lineage.Apart},
	{header + `"column":4`, `"header":"email,id","column":1`, lineage.Inside},
	{`"sheet":"2024","row":7`, `"sheet":2024,"row":7`, lineage.Inside},
	{`"sheet":"a","row":7`, `"sheet":"b","row":7`, lineage.Apart},
	{`"sheet":"a"`, `"row":7`, lineage.Overlaps},
	{`"row":7`, `"sheet":"a"`, lineage.Overlaps},
	{`"path":"a"`, `"path":"a/0/city"`, lineage.Inside},
	{`"path":"a/0/city"`, `"path":"/a"`, lineage.Overlaps},
	{`"path":["a","a-b","a/b"]`, `"path":"a/c"`, lineage.Inside},
	{`"path":"a"`, `"path":["ab","a-b"]`, lineage.Apart},
	{`"column":"a"`, `"path":"a/b"`, lineage.Inside},
	{`"key":["a",38]`, `"key":"38"`, lineage.Inside},
	{`"key":"a"`, `"key":["a","b"]`, lineage.Overlaps},
	{`"key":"a"`, `"key":"A"`, lineage.Apart},
}

func in(dataset, members string) string {
	return strings.TrimSuffix(`{"dataset":"`+dataset+`",`+members, ",") + "}"
}

func region(t testing.TB, text string) *lineage.Region {
	t.Helper()
	r, err := lineage.ParseRegion([]byte(text))
	if err != nil {
		t.Fatalf("%.300s: %v", text, err)
	}
	return r
}

func TestRegionMatches(t *testing.T) {
	for _, c := range matches {
		got := region(t, in("d", c.asked)).Match(store(t, in("d", c.logged)))
		if got != c.want {
			t.Errorf("asking %s of %s: got %d, want %d", c.asked, c.logged, got, c.want)
		}
	}
}

func TestCaseFollowsTheSystem(t *testing.T) {
	const warehouse = "snowflake://acme/DW.RAW.T"
	asked := region(t, in(warehouse, `"row":{"A":1,"b":2},"column":"EMAIL"`))
	const members = `"row":{"a":1,"B":2},"column":"email"`
	moved := store(t, in("elsewhere", members))
	moved.Place = moved.In(warehouse)
	for _, logged := range []lineage.Store{store(t, in(warehouse, members)), moved} {
		if asked.Match(logged) != lineage.Inside {
			t.Errorf("%s does not match", logged)
		}
	}
}

func TestParseRegionNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                         "store is not valid JSON: unexpected EOF",
		` `:                         "store is not valid JSON: unexpected EOF",
		`{} x`:                      "store is not valid JSON: invalid character",
		`{"uri":"\ud800"}`:          "store is not valid JSON: invalid surrogate pair",
		`{"uri":"a","uri":"b"}`:     "store is not valid JSON: duplicate",
		`[]`:                        "store must be an object",
		`{"line":1}`:                "store names no dataset",
		in("d", `"line":0`):         "line counts from 1",
		in("d", `"key":1,"line":1`): "line does not go with the other keys",
	} {
		if _, err := lineage.ParseRegion([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

// links renders each link as its stores' fields, behind their datasets.
func links(transaction *lineage.Transaction) (all []string) {
	for _, link := range transaction.Links() {
		var sides [2][]string
		for side, ends := range link.Ends {
			for _, e := range ends {
				s := transaction.At(e)
				_, fields, _ := strings.Cut(strings.NewReplacer(`"path":`, "§", `"column":`, "§", `"`, "", "}", "").Replace(s.String()), "§")
				sides[side] = append(sides[side], strings.TrimSuffix(s.Dataset+"."+fields, "."))
			}
		}
		arrow := map[bool]string{false: ">", true: "~"}[link.Loose]
		all = append(all, fmt.Sprint(sides[0], arrow, sides[1]))
	}
	return all
}

func TestLinks(t *testing.T) {
	const a, b, file = `{"table":"a"}`, `{"table":"b"}`, `{"name":"f","line":5}`
	for text, want := range map[string][]string{
		tx("["+a+","+b+"]", "["+table+","+a+"]"):                                                {"[a b]>[t a]"},
		tx(file, table, `"columns":{"email":[4],"name":["first","last"],"now":[]}`):             {"[f.4]>[t.email]", "[f.first f.last]>[t.name]", "[]>[t.now]"},
		tx("["+a+","+b+"]", table, `"columns":{"x":[{"source":1,"column":"y"}]}`):               {"[b.y]>[t.x]", "[a]~[t]"},
		tx(a, `[{"table":"t","column":"x"},{"table":"t","column":"z"}]`, `"columns":{"x":"y"}`): {"[a.y]>[t.x]", "[a]>[t.z]"},
		tx(a, `{"name":"d","path":"p"}`, `"columns":{"p/q":"y","r":"z"}`):                       {"[a.y]>[d.p/q]"},
		tx(`{"table":"a","column":"y","value":1}`, table, `"columns":{"x":"y"}`):                {"[a.y,value:1]>[t.x]"},
	} {
		transaction := parse(t, text)
		checkRoundTrips(t, transaction)
		got := links(transaction)
		if !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func FuzzParseRegion(f *testing.F) {
	for _, c := range matches {
		f.Add(in("d", c.asked), in("d", c.logged))
	}
	f.Fuzz(func(t *testing.T, one, other string) {
		a, errA := lineage.ParseRegion([]byte(one))
		b, errB := lineage.ParseRegion([]byte(other))
		if errA != nil || errB != nil {
			return
		}
		if a.Match(a.Store) != lineage.Inside {
			t.Errorf("%s is not inside itself", one)
		}
		if (a.Match(b.Store) == lineage.Apart) != (b.Match(a.Store) == lineage.Apart) {
			t.Errorf("%s and %s overlap one way only", one, other)
		}
	})
}
