package trie_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/trie"
)

// randomKey draws from few hashes and from integers of every length, so that keys share paths.
func randomKey(rng *rand.Rand) lineage.Key {
	n := rng.Uint64() >> rng.IntN(65)
	switch rng.IntN(8) {
	case 0:
		return lineage.Key{}
	case 1:
		return lineage.Key{Group: lineage.Negative, N: -(n>>1 + 1)}
	case 2:
		return lineage.Key{Group: lineage.Hashed | rng.Uint64N(lineage.Hashed)}
	case 3:
		return lineage.Key{Group: lineage.Hashed | rng.Uint64N(3)<<(4*rng.IntN(10)), N: n % 40}
	}
	return lineage.Key{Group: lineage.Integer, N: n}
}

func TestPathsOrderLikeKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		a, b := randomKey(rng), randomKey(rng)
		if strings.Compare(trie.Path(a), trie.Path(b)) != a.Compare(b) {
			t.Fatalf("%v and %v order unlike %s and %s", a, b, trie.Path(a), trie.Path(b))
		}
	}
}

func TestNodes(t *testing.T) {
	for key, want := range map[lineage.Key][]trie.Node{
		{}:                                     {"0"},
		{Group: lineage.Integer, N: 5}:         {"2", "20"},
		{Group: lineage.Integer, N: 0xabc}:     {"2", "22", "22a", "22ab"},
		{Group: lineage.Hashed | 0x0123456789}: {"3", "30", "301", "3012", "30123", "301234", "3012345"},
		{Group: lineage.Hashed | 0x0123456789, N: 0x1f}: {"3", "30", "301", "3012", "30123", "301234", "3012345", "301234567891", "3012345678911"},
	} {
		got := trie.Nodes(key)
		if !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", key, got, want)
		}
	}
}

type holding struct {
	lineage.Extent
	id segment.ID
}

// An index is a trie in memory, which holds its blocks encoded.
type index map[trie.Node][][]byte

func (x index) put(blocks []trie.Block) {
	for _, b := range blocks {
		x[b.Node] = append(x[b.Node], b.Encode())
	}
}

func (x index) read(t *testing.T, node trie.Node) *trie.Block {
	b := &trie.Block{Node: node}
	for _, data := range x[node] {
		if err := b.Decode(data); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func TestEveryKeyIsFoundOnItsPathBeforeAndAfterSplitting(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	x := index{}
	var all []holding
	for i := range 40 {
		id := segment.ID{Window: lineage.Around(lineage.Time(i-20)*1e9, 30e9, time.Second), Hash: rng.Uint64()}
		var extents []lineage.Extent
		for range 1 << rng.IntN(12) {
			key := randomKey(rng)
			e := lineage.Extent{Key: key, Last: key.N}
			if key.Group == lineage.Integer && key.N < math.MaxInt64/2 && rng.IntN(20) == 0 {
				e.Last += rng.Uint64N(1 << rng.IntN(20))
			}
			extents, all = append(extents, e), append(all, holding{e, id})
		}
		x.put(trie.Blocks(id, extents))
	}

	for round := range 4 {
		decoded := map[trie.Node]*trie.Block{}
		for node := range x {
			decoded[node] = x.read(t, node)
		}
		for range 300 {
			h := all[rng.IntN(len(all))]
			key := lineage.Key{Group: h.Group, N: h.N + rng.Uint64N(h.Last-h.N+1)}
			got, want := map[segment.ID]bool{}, map[segment.ID]bool{}
			holds := func(e lineage.Extent) bool { return e.Group == key.Group && e.N <= key.N && key.N <= e.Last }
			for _, node := range trie.Nodes(key) {
				for _, b := range []*trie.Block{decoded[node], decoded[node.Past()]} {
					for i := 0; b != nil && i < len(b.Entries); i++ {
						if holds(b.Entries[i].Extent) {
							got[b.Segments[b.Entries[i].Segment]] = true
						}
					}
				}
			}
			for _, h := range all {
				if holds(h.Extent) {
					want[h.id] = true
				}
			}
			if !maps.Equal(got, want) {
				t.Fatalf("round %d: %v is found in %d segments, but lies in %d", round, key, len(got), len(want))
			}
		}

		next := index{}
		for node, b := range decoded {
			if node.IsPast() {
				next[node] = append(next[node], x[node]...)
				continue
			}
			_, isLeaf := node.Leaf()
			children := b.Split()
			for _, child := range children {
				place := child.Node.Owner()
				if !strings.HasPrefix(string(place), string(node)) || place == node && !child.Final && !isLeaf {
					t.Fatalf("splitting %s leaves a block at %s that is not final", node, child.Node)
				}
			}
			next.put(children)
		}
		x = next
	}
}

func TestALeafIsTheLastNodeOfItsIntegers(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for range 2000 {
		key := randomKey(rng)
		nodes := trie.Nodes(key)
		for i, node := range nodes {
			keys, isLeaf := node.Leaf()
			want := i == len(nodes)-1 && (key.Group == lineage.Integer || key.Group == lineage.Negative)
			if isLeaf != want || isLeaf && (keys.Group != key.Group || keys.N != key.N&^15 || keys.Last != key.N|15) {
				t.Fatalf("%s, on the path of %v, is a leaf: %v, of %v", node, key, isLeaf, keys)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, b := range trie.Blocks(segment.ID{}, []lineage.Extent{{Key: lineage.Key{Group: lineage.Integer, N: 1}, Last: 9}, {Key: lineage.Key{Group: lineage.Hashed}}}) {
		f.Add(b.Encode())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var b trie.Block
		if b.Decode(data) != nil {
			return
		}
		for _, e := range b.Entries {
			if int(e.Segment) >= len(b.Segments) {
				t.Fatalf("an entry refers to segment %d of %d", e.Segment, len(b.Segments))
			}
		}
	})
}

func TestBlocksListJustTheKeysOfTheirSegment(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for range 300 {
		first, width := rng.Uint64N(3)*1000, uint64(1)<<rng.IntN(20)
		var extents []lineage.Extent
		want := map[trie.Entry]bool{}
		for range 1 + rng.IntN(200) {
			e := lineage.Point(lineage.Key{Group: lineage.Integer, N: first + rng.Uint64N(width)})
			e.Last += rng.Uint64N(3) * rng.Uint64N(2)
			extents = append(extents, e)
			want[trie.Entry{Extent: e, Range: e.Last > e.N}] = true
		}
		block := trie.Blocks(segment.ID{}, slices.Clone(extents))[0]
		got := map[trie.Entry]bool{}
		for _, e := range block.Entries {
			for n := e.N; !e.Range && n <= e.Last; n++ {
				got[trie.Entry{Extent: lineage.Point(lineage.Key{Group: e.Group, N: n})}] = true
			}
			if e.Range {
				got[e] = true
			}
		}
		if !maps.Equal(got, want) || !slices.IsSortedFunc(block.Entries, func(a, b trie.Entry) int { return a.Compare(b.Key) }) {
			t.Fatalf("%v became %v", extents, block.Entries)
		}

		others := trie.Disjoint([]lineage.Extent{lineage.Point(randomKey(rng)), {Key: extents[0].Key, Last: extents[0].Last + 9}})
		all := slices.Clone(others)
		for _, e := range block.Entries {
			all = append(all, e.Extent)
		}
		if got, want := block.AppendUnion(nil, others), trie.Disjoint(all); !slices.Equal(got, want) {
			t.Fatalf("the union is %v, not %v", got, want)
		}
	}
}
