package state_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"etlog/shared/formats/singer/state"
	"etlog/shared/testing/must"
)

func parse(t testing.TB, text string) state.State {
	t.Helper()
	s, err := state.Parse([]byte(text))
	must.Succeed(t, err)
	return s
}

// same compares JSON values, with numbers as their digits.
func same(t testing.TB, got state.State, want string) {
	t.Helper()
	var values [2]any
	for i, text := range []string{string(got.JSON()), want} {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		must.Succeed(t, decoder.Decode(&values[i]))
	}
	if diff := cmp.Diff(values[1], values[0]); diff != "" {
		t.Fatalf("got %s (-want +got):\n%s", got.JSON(), diff)
	}
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %q", err, words)
	}
}

const (
	mark = `"replication_key":"changed","replication_key_value":"2024-05-01T00:00:00Z"`
	flat = `{"bookmarks":{"stores":{` + mark + `,"quota":7},"aisles/store_id=12":{` + mark + `},"items/store_id=12/aisle_id=2024-03":{` + mark + `}}}`
	sdk  = `{"bookmarks":{"stores":{` + mark + `,"quota":7},"aisles":{"partitions":[{"context":{"store_id":12},` + mark + `}]},` +
		`"items":{"partitions":[{"context":{"store_id":12,"aisle_id":"2024-03"},` + mark + `}]}}}`
)

func TestCheck(t *testing.T) {
	for text, want := range map[string][]string{
		flat:                                     nil,
		`{}`:                                     nil,
		`{"bookmarks":{"a":{"partitions":[ ]}}}`: nil,
		`{"currently_syncing":null,"bookmarks":{"db-table with space":{"lsn":1},"a/at=1.5:2":{}}}`: nil,
		`{"bookmarks":{"items":{"changed(store_id:12)":"2024-05-01"}}}`:                            nil,
		sdk:                               {`"aisles" lists partitions`, `"items" lists partitions`},
		`{"quota":7,` + flat[1:]:          {`"quota" is global state`},
		`{"currently_syncing":"a"}`:       {`"currently_syncing" is global state`},
		`{"bookmarks":[]}`:                {"must be an object"},
		`{"bookmarks":{"a/id=1":"2024"}}`: {`stream "a", partition id=1: a bookmark must be an object`},
		`{"bookmarks":{"a":{"replication_key":1,"replication_key_value":[]}}}`: {"replication_key must", "replication_key_value must"},
	} {
		got := parse(t, text).Check()
		if len(got) != len(want) {
			t.Fatalf("%s: got %q, want %q", text, got, want)
		}
		for i := range got {
			fails(t, errors.New(got[i]), want[i])
		}
	}
}

func convertsBothWays(t testing.TB, nested, want string) {
	t.Helper()
	s, err := parse(t, nested).Flat()
	must.Succeed(t, err)
	if got := string(s.JSON()); want != "" && got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	s, err = parse(t, string(s.JSON())).SDK()
	must.Succeed(t, err)
	same(t, s, nested)
}

func TestConvert(t *testing.T) {
	convertsBothWays(t, sdk, flat)
	for context, key := range map[string]string{
		`{"id":143}`:                  "id=143",
		`{"id":"143"}`:                "id=%22143%22",
		`{"id":"0143"}`:               "id=0143",
		`{"id":18446744073709551617}`: "id=18446744073709551617",
		`{"z":1.50,"a":null,"m":""}`:  "z=1.50/a=null/m=",
		`{"a/b":"x=y/100% z+"}`:       "a%2Fb=x%3Dy%2F100%25%20z%2B",
		`{"on":"true","ids":[1,2]}`:   "on=%22true%22/ids=%5B1%2C2%5D",
	} {
		convertsBothWays(t, `{"x":1,"bookmarks":{"s":{"own":1,"partitions":[{"context":`+context+`,"n":1}]}}}`,
			`{"x":1,"bookmarks":{"s":{"own":1},"s/`+key+`":{"n":1}}}`)
	}
}

func TestConflictsNameTheStreamAndPartition(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1,"a":2}`:                                                  `"a" occurs twice`,
		`{"a/x=1/y=2":{},"a/y=2/x=1":{}}`:                                `stream "a", partition y=2/x=1 occurs twice`,
		`{"a/x=1":{},"a":{"partitions":[{"context":{"x":1}}]}}`:          `stream "a", partition x=1 occurs twice`,
		`{"a":{"partitions":[{"context":{"x":1}},{"context":{"x":1}}]}}`: `stream "a", partition x=1 occurs twice`,
		`{"a":{"partitions":[{"n":1}]}}`:                                 `stream "a": partition 1 has no context`,
		`{"a/x=1":{"context":1}}`:                                        `stream "a", partition x=1 must be an object without`,
		`{"a":5,"a/x=1":{}}`:                                             `stream "a", partition x=1 has no place`,
	} {
		s, err := state.Parse([]byte(`{"bookmarks":` + text + `}`))
		if err == nil {
			s, err = s.Flat()
		}
		if err == nil {
			_, err = s.SDK()
		}
		fails(t, err, want)
	}
}

func TestMerge(t *testing.T) {
	merge := func(lastWins bool, texts ...string) (state.State, []string, error) {
		var parts []state.Part
		for i, text := range texts {
			parts = append(parts, state.Part{Name: fmt.Sprint("file", i), State: parse(t, text)})
		}
		return state.Merge(parts, lastWins)
	}
	s, notes, err := merge(false, `{"bookmarks":{"a":{"lsn":1,"xmin":4},"b":{"lsn":1}}}`, `{"bookmarks":{"a":{"lsn":2}}}`)
	must.Succeed(t, err)
	same(t, s, `{"bookmarks":{"a":{"lsn":2},"b":{"lsn":1}}}`)
	fails(t, errors.New(fmt.Sprint(notes)), `file1 replaces stream "a" of file0`)

	one, other := `{"bookmarks":{"a/x=1/y=2":{"n":1}}}`, `{"bookmarks":{"a":{"partitions":[{"context":{"y":2,"x":1},"n":2}]}}}`
	_, _, err = merge(false, one, other)
	fails(t, err, `stream "a", partition y=2/x=1 is {"n":1} in file0, but {"n":2} in file1`)
	s, _, err = merge(true, one, other)
	must.Succeed(t, err)
	same(t, s, other)

	_, _, err = merge(false, `{"lsn":1}`, `{"lsn":2}`)
	fails(t, err, `the top-level key "lsn"`)
	_, _, err = merge(true, other, `{"bookmarks":{"a":5}}`)
	fails(t, err, "has no place")
	s, _, err = merge(false, `{"currently_syncing":"a","bookmarks":{"a":{"x":1,"y":2}}}`, `{"currently_syncing":null,"bookmarks":{"a":{"y":2,"x":1}}}`)
	must.Succeed(t, err)
	same(t, s, `{"currently_syncing":null,"bookmarks":{"a":{"x":1,"y":2}}}`)
}

func survivesSplitting(t testing.TB, text string) {
	t.Helper()
	same(t, parse(t, text), text)
	parts := parse(t, text).Split()
	rand.New(rand.NewPCG(1, uint64(len(text)))).Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	for i, part := range parts {
		if parts[i].State = parse(t, string(part.State.JSON())); len(parts[i].State.Streams()) > 1 {
			t.Fatalf("the part %s has several streams", part.State.JSON())
		}
	}
	merged, notes, err := state.Merge(parts, false)
	if err != nil || notes != nil {
		t.Fatal(err, notes)
	}
	same(t, merged, text)
}

func TestSplittingThenMergingChangesNothing(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[r.IntN(len(from))] }
		some := func(item func(i int) string) string {
			items := make([]string, r.IntN(5))
			for i := range items {
				items[i] = item(i)
			}
			return strings.Join(items, ",")
		}
		value := func() string {
			return pick(`1.10`, `"143"`, `143`, `null`, `"a/b=c"`, `"\u00e9<"`, `{"k":[1,{}]}`, `9007199254740993`, `""`)
		}
		streams := some(func(i int) string {
			list := some(func(j int) string {
				return fmt.Sprintf(`{"at":%s,"context":{"p":%s,"j":%d}}`, value(), value(), j)
			})
			return fmt.Sprintf(`"%s%d":%s`, pick("s", "db-t ü", "a/b", "50%"), i,
				pick(`{}`, value(), `{"partitions":[`+list+`]}`, `{"partitions":[`+list+`],"at":`+value()+`}`))
		})
		text := `{` + pick(``, `"currently_syncing":null,`, `"lsn":`+value()+`,`) + pick(`"bookmarks"`, `"bookmarks"`, `"opaque"`) + `:{` + streams + `}}`
		survivesSplitting(t, text)
		convertsBothWays(t, text, "")
		s, err := parse(t, text).Flat()
		must.Succeed(t, err)
		survivesSplitting(t, string(s.JSON()))
	}
}

func read(text string) (got []string) {
	for s, err := range state.Read(strings.NewReader(text)) {
		if skipped, ok := errors.AsType[*state.Skipped](err); !ok {
			got = append(got, string(s.JSON()))
		} else if skipped.Cause != nil {
			got = append(got, fmt.Sprint("broken ", skipped.Line))
		}
	}
	return got
}

func TestRead(t *testing.T) {
	const a = `{"a":1}`
	for text, want := range map[string][]string{
		"":                                  nil,
		"\r\n  " + a + " \r\n\n":            {a},
		a + a:                               {a, a},
		"INFO {x}\n42\nnull\n" + a:          {a},
		`{"type":"state","value":{"a":1}}`:  {a},
		`{"type":"STATE","value":3}`:        {"broken 1"},
		`{"type":"full","value":3}`:         {`{"type":"full","value":3}`},
		`{"type":"RECORD","stream":"s"}`:    nil,
		`{"level":"info","message":"done"}`: nil,
		`{"a":"\ud800\u00e9}","b":1.0E+2}`:  {`{"a":"\ud800\u00e9}","b":1.0E+2}`},
		"{\n  \"a\": [\n    {}\n  ]\n}\n":   {`{"a":[{}]}`},
		"{\n\"a\": [\n{\n}\n]\n}\n":         {`{"a":[{}]}`},
		"{\n  \"a\": \"x\n    " + a + "\n":  {"broken 1"},
		"[\n  " + a + "\n]":                 nil,
		a + "\n" + `{"a":2`:                 {a, "broken 2"},
		`{"a":` + "\n" + a:                  {"broken 1", a},
		`{"a":"x` + "\n" + a:                {"broken 1", a},
		"{'a': 2}\n" + a + " is done\n" + a: {"broken 1", "broken 2", a},
		"{\"a\":\"\xe9\"}":                  {"broken 1"},
		`{"a":` + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + "}": {"broken 1"},
	} {
		if diff := cmp.Diff(want, read(text)); diff != "" {
			t.Errorf("%.100q (-want +got):\n%s", text, diff)
		}
	}
}

func TestAStateCutOffAnywhereIsNoState(t *testing.T) {
	var indented bytes.Buffer
	must.Succeed(t, json.Indent(&indented, []byte(sdk), "", "  "))
	for _, text := range []string{sdk, indented.String()} {
		for n := 1; n < len(text); n++ {
			if got := read(flat + "\n" + text[:n]); !cmp.Equal(got, []string{flat, "broken 2"}) {
				t.Fatalf("cut after %d bytes: %q", n, got)
			}
		}
	}
}

// Real files are checked where they lie beside the checkout.
func TestSamples(t *testing.T) {
	paths, _ := filepath.Glob("../../../../../shared/data/singer/*/*")
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeDir != 0 {
			continue
		}
		text, err := os.ReadFile(path)
		must.Succeed(t, err)
		for s, err := range state.Read(bytes.NewReader(text)) {
			if err == nil {
				survivesSplitting(t, string(s.JSON()))
				convertsBothWays(t, string(s.JSON()), "")
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{flat, sdk, `{"type":"STATE","value":{"bookmarks":{"a":{"partitions":[]},"a/b=%22":3}}}`, "{\n \"a\":1}{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := state.Parse([]byte(text)); err == nil {
			survivesSplitting(t, text)
		}
		var run state.Run
		for s, err := range state.Read(strings.NewReader(text)) {
			if err != nil {
				continue
			}
			s.Check()
			run.Add(s)
			body, err := json.Marshal(run.Take())
			must.Succeed(t, err)
			_, err = state.ParseUpdate(body)
			must.Succeed(t, err)
			for _, convert := range []func() (state.State, error){s.Flat, s.SDK} {
				if converted, err := convert(); err == nil {
					parse(t, string(converted.JSON()))
				}
			}
		}
	})
}

func FuzzKey(f *testing.F) {
	f.Add("orders", "id", "143")
	f.Add("a/b%2F", "k=/", `"x" `)
	f.Fuzz(func(t *testing.T, stream, name, value string) {
		context, err := json.Marshal(map[string]string{name: value})
		must.Succeed(t, err)
		if !utf8.ValidString(stream) {
			return
		}
		nested := state.Entry{Name: stream, Context: context}
		if flat := (state.Entry{Name: nested.Key()}); flat.ID() != nested.ID() || flat.Stream() != stream {
			t.Fatalf("%s becomes %q, which is %s", nested.ID(), flat.Name, flat.ID())
		}
	})
}
