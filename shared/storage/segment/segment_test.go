package segment_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/segment"
	"etlog/shared/testing/must"
)

func parse(t testing.TB, text string) (txs []*lineage.Transaction) {
	t.Helper()
	for e := range new(lineage.Parser).Parse([]byte(text), 0) {
		if e.Err != nil {
			t.Fatalf("%s: %v", e.Text, e.Err)
		}
		txs = append(txs, new(e.Transaction))
	}
	slices.SortStableFunc(txs, func(a, b *lineage.Transaction) int { return cmp.Compare(a.Time, b.Time) })
	return txs
}

// awkward mixes all that a segment stores in a special way with what only looks like it.
func awkward(rng *rand.Rand, n int) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	atom := func() string {
		return pick(`0`, `7`, `"7"`, `"07"`, `-7`, `7.0`, `""`, `"\""`, `"a\nb"`, `true`, `18446744073709551615`, `18446744073709551616`,
			`"0b9f7c52-6a1e-4d38-9c44-5e2f8a7d1b60"`, `"0B9F7C52-6A1E-4D38-9C44-5E2F8A7D1B60"`, `"0b9f7c52-6a1e-4d38-9c44_5e2f8a7d1b60"`,
			fmt.Sprint(rng.Uint64()))
	}
	store := func() string {
		return "{" + pick(`"uri":"/a.csv","line":`+pick(`1`, `9`, `"1-4,7"`), `"uri":"redis://cache","key":[`+atom()+`,`+atom()+`]`,
			`"table":"t","row":{"id":`+atom()+`}`, `"table":"t","row":{"a":1,"b":2,"c":3,"d":`+atom()+`,"e":`+atom()+`}`,
			`"type":"queue","uri":"amqp://q","key":5`) + pick(``, ``, `,"value":`+atom(), `,"note":{"x":[1]}`) + "}"
	}
	var text strings.Builder
	for range n {
		fmt.Fprintf(&text, `{"timestamp":"%s",%s"script":{"uri":"%s"},"source":%s,"target":%s}`+"\n",
			pick("1701-01-01", "1969-12-31T23:59:59.5Z", "2024-03-04T02:00:00.000001Z", "2200-12-31T23:59:59.999999999Z"),
			pick(``, `"ordinal":9223372036854775807,`, `"ordinal":0,"started":"1700-01-01",`, `"trace":"x",`, `"run":"monday",`, `"run":7,`), pick("a.py", "b.py"),
			pick(`[]`, store(), "["+store()+","+store()+"]"), pick(store(), "["+store()+","+store()+"]"))
	}
	return text.String()
}

func TestDecodingGivesBackWhatWasEncoded(t *testing.T) {
	var decoder segment.Decoder
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		text := awkward(rng, 1+rng.IntN(40))
		txs := parse(t, text)
		encode := segment.Encode
		if seed%2 == 1 {
			encode = segment.EncodeMixed
		}
		id, data := encode(txs)
		decoded, err := decoder.Decode(id, data)
		if err != nil || len(decoded) != len(txs) {
			t.Fatalf("seed %d: %d of %d transactions, %v", seed, len(decoded), len(txs), err)
		}
		for i, want := range txs {
			got := &decoded[i]
			if string(got.AppendJSON(nil)) != string(want.AppendJSON(nil)) || got.Position() != want.Position() || !id.Has(got.Time) {
				t.Fatalf("seed %d, in %s:\n got %s\nwant %s", seed, id, got.AppendJSON(nil), want.AppendJSON(nil))
			}
		}
		again, _ := encode(parse(t, text))
		if again != id {
			t.Fatalf("seed %d: the same content is named %s and %s", seed, id, again)
		}
	}
}

func TestDamageAndUnknownVersionsAreNamed(t *testing.T) {
	id, data := segment.Encode(parse(t, awkward(rand.New(rand.NewPCG(1, 0)), 5)))
	other := id
	other.Hash++
	for want, c := range map[string]struct {
		id   segment.ID
		data []byte
	}{
		"format version 9":             {id, append([]byte{9}, data[1:]...)},
		id.String() + " is damaged":    {id, data[:len(data)-1]},
		other.String() + " is damaged": {other, data},
	} {
		if _, err := new(segment.Decoder).Decode(c.id, c.data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(4) {
		_, data := segment.Encode(parse(f, awkward(rand.New(rand.NewPCG(seed, 0)), 3)))
		content, _ := pack.Segment.Expand(data)
		f.Add(content, false)
		_, data = segment.EncodeMixed(parse(f, awkward(rand.New(rand.NewPCG(seed, 0)), 3)))
		f.Add(must.Value(pack.Segment.Expand(data)), true)
	}
	f.Fuzz(func(t *testing.T, content []byte, mixed bool) {
		kind := pack.Segment.At(1)
		if mixed {
			kind = pack.Segment.At(2)
		}
		txs, _ := new(segment.Decoder).Decode(segment.ID{Hash: segment.HashOf(content)}, kind.Compress(content))
		for i := range txs {
			txs[i].Position()
			if len(txs[i].AppendJSON(nil)) == 0 || txs[i].Links() == nil {
				t.Errorf("transaction %d is empty", i)
			}
		}
	})
}
