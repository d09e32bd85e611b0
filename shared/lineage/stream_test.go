package lineage_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"etlog/shared/lineage"
	"etlog/shared/lineage/jsonstream"
)

// In these streams G is a good transaction. Each entry is g if it is accepted, and x if not.
var streams = map[string]string{
	"":                                     "",
	"[]":                                   "",
	"G":                                    "g",
	"GG G":                                 "ggg",
	"\ufeffG\r\n\r\n\ufeffG\rG\n":          "ggg",
	"[G,G]\n[G]\nG":                        "gggg",
	"[\n  G,\n  G,\n]\n":                   "gg",
	"[1,G,null,[G],\"a\",G]":               "xgxxxg",
	"[G,{\"a\":NaN},NaN,G]":                "gxxg",
	"[G,{\"a\":" + nested(20_000) + "},G]": "gxg",
	"{x}{y}G":                              "xxg",
	"[G,G":                                 "ggx",
	"[G,{\"a":                              "gx",
	"[G\nG]":                               "gxg",
	"[G,{\"a\n[G,G]":                       "gxgg",
	"G\n{\"a\":\nG\nG":                     "gxgg",
	"G\n{\"a\":[\nG\n":                     "gxg",
	"{\"a\":\"b\n  G\n":                    "xg",
	"{broken\n\"text\"\n42\nG":             "xxxg",
	"id,name\n1,Ann\n2024-01-31 done\nG":   "xxxg",
	"[INFO] start\nG\n[09:30:00,1] x\nG":   "xgxg",
	"{\n  \"a: {\n  },\n  \"b\": [\n    {\"c\": 1}\n  ]\n}\nG": "xg",
	"[\n  {\n    \"a\": x\n  },\n  G\n]":                       "xg",
	"[{\n  \"a\": x\n}, {\n  \"a\": y\n}, G]":                  "xxg",
}

func expand(stream string) string { return strings.ReplaceAll(stream, "G", into(table)) }

func verdicts(text string) string {
	var all []byte
	for _, e := range entries(new(lineage.Parser), text) {
		all = append(all, map[bool]byte{true: 'g', false: 'x'}[e.Err == nil])
	}
	return string(all)
}

func TestABrokenValueCostsOnlyItself(t *testing.T) {
	for stream, want := range streams {
		if got := verdicts(expand(stream)); got != want {
			t.Errorf("%.80q: got %s, want %s", stream, got, want)
		}
	}
}

func TestManyBrokenValues(t *testing.T) {
	const n = 50_000
	for _, unit := range []string{"{x}", "{\"a\":\n", "{\"a\":[\n", "[x]\n", "x\n"} {
		if got := verdicts(strings.Repeat(unit, n) + expand("\nG\nG")); got != strings.Repeat("x", n)+"gg" {
			t.Errorf("many %q gave %d entries, the last %s", unit, len(got), got[max(0, len(got)-5):])
		}
	}
}

// numbered renders the entries of data, each behind its line.
func numbered(data []byte, lines int) (all []string) {
	for _, e := range entries(new(lineage.Parser), string(data)) {
		all = append(all, fmt.Sprint(lines+1+new(jsonstream.LineCounter).Count(data[:e.Offset]), " ", outcome(e)))
	}
	return all
}

// checkChunks reads text in chunks, and again from the end of each, and compares that to reading it whole.
func checkChunks(t *testing.T, text string, size int) {
	t.Helper()
	want := numbered([]byte(text), 0)
	starts := map[jsonstream.Mark]int{}
	read := func(from jsonstream.Mark, done int) {
		var got []string
		for chunk, err := range lineage.Chunks(iotest.HalfReader(strings.NewReader(text[from.Offset:])), from, size) {
			if err != nil {
				t.Fatal(err)
			}
			if from == (jsonstream.Mark{}) && chunk.Start != from {
				starts[chunk.Start] = len(got)
			}
			got = append(got, numbered(chunk.Data, chunk.Start.Lines)...)
		}
		if !slices.Equal(got, want[done:]) {
			t.Fatalf("%q in chunks of %d from %+v:\n got %q\nwant %q", text, size, from, got, want[done:])
		}
	}
	read(jsonstream.Mark{}, 0)
	for from, done := range starts {
		read(from, done)
	}
}

func TestChunksAgreeWithTheWhole(t *testing.T) {
	for stream := range streams {
		for size := range 40 {
			checkChunks(t, expand(stream), size*size/4)
		}
	}
	pieces := []string{"G", "G", "{}", "{", "}", "[", "]", ",", ",", "\n", "\n", "\r\n", "\r", " ", "  ", `"a":`, `"`, `\`, "1", "x", "null", "\ufeff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		var stream string
		for range random.IntN(24) {
			stream += pieces[random.IntN(len(pieces))]
		}
		checkChunks(t, expand(stream), 1+random.IntN(1<<random.IntN(8)))
	}
}

func TestChunksStayNearTheirSize(t *testing.T) {
	for _, stream := range []string{strings.Repeat("G\n", 500), "[" + strings.Repeat("G,", 500) + "G]", strings.Repeat("[G]\n", 500), strings.Repeat("G\r", 500)} {
		for chunk, err := range lineage.Chunks(strings.NewReader(expand(stream)), jsonstream.Mark{}, 1000) {
			if err != nil || len(chunk.Data) > 1000+len("[]") {
				t.Fatalf("%.20q: a chunk of %d bytes, %v", stream, len(chunk.Data), err)
			}
		}
	}
}

func TestChunksReportFailures(t *testing.T) {
	for want, tail := range map[string]io.Reader{
		"unexpected EOF":  iotest.ErrReader(io.ErrUnexpectedEOF),
		"more than 16 MB": strings.NewReader(strings.Repeat("a", 2*jsonstream.MaxValue)),
	} {
		var got string
		var failure error
		for chunk, err := range lineage.Chunks(io.MultiReader(strings.NewReader(expand("G\nG\n{\"a\":\"")), tail), jsonstream.Mark{}, 1<<20) {
			got, failure = got+verdicts(string(chunk.Data)), errors.Join(failure, err)
		}
		if got != "gg" || failure == nil || !strings.Contains(failure.Error(), want) {
			t.Errorf("got %s and %v, want gg and %s", got, failure, want)
		}
	}
}

func FuzzChunks(f *testing.F) {
	for stream := range streams {
		if len(stream) < 100 {
			f.Add(stream, uint8(7))
		}
	}
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		checkChunks(t, expand(stream[:min(len(stream), 200)]), int(size))
	})
}
