package journal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// A block's sort key is its node, its latest second, whether it is final, and its digest.
// The separator sorts before any digit, so keys list the trie in order, each node before its children.
const separator = "#"

const (
	secondDigits = 10
	firstSecond  = -1 << (4*secondDigits - 1)
)

func secondKey(t lineage.Time) string {
	return fmt.Sprintf("%0*x", secondDigits, int64(t/lineage.Time(time.Second))-firstSecond)
}

func (s keyspace) block(b *trie.Block) table.Item {
	data, state := b.Encode(), "+"
	if b.Final {
		state = "="
	}
	return table.Item{Key: s.key(index, string(b.Node)+separator+secondKey(b.Until())+state+table.Digest(string(data))), Data: data}
}

// blockKey is a block's sort key.
type blockKey string

func (k blockKey) node() trie.Node {
	node, _, _ := strings.Cut(string(k), separator)
	return trie.Node(node)
}

func (k blockKey) until() lineage.Time {
	seconds, _ := strconv.ParseInt(string(k[len(k.node())+1:][:secondDigits]), 16, 64)
	return lineage.Time(seconds+firstSecond) * lineage.Time(time.Second)
}

func (k blockKey) final() bool { return k[len(k.node())+1+secondDigits] == '=' }

// decodeBlock adds an item's entries to b. It has none if all were struck.
func decodeBlock(b *trie.Block, item table.Item) error {
	if len(item.Data) == 0 {
		return nil
	}
	if err := b.Decode(item.Data); err != nil {
		return unreadable("index block "+item.Sort, err)
	}
	return nil
}

// node selects the blocks of one node that reach a time.
func (s keyspace) node(node trie.Node, since lineage.Time) table.Range {
	prefix := string(node) + separator
	return s.between(index, prefix+secondKey(since), prefix+table.End)
}

// indexCandidates returns the candidates to a keyspace's segments that hold any of the search's extents.
func (w *walk) indexCandidates(s keyspace) (candidates []candidate) {
	var block trie.Block
	open := func(item table.Item) (lineage.Position, error) {
		block.Reset()
		err := decodeBlock(&block, item)
		for _, e := range block.Entries {
			if w.touches(e.Extent) {
				w.add(pointerTo(block.Segments[e.Segment]))
			}
		}
		return w.start(), err
	}
	openNewest := func(item table.Item) (lineage.Position, error) {
		_, err := open(item)
		return blockKey(item.Sort).until().Before(), err
	}

	var nodes []trie.Node
	for _, e := range w.Extents {
		nodes = append(nodes, trie.Nodes(e.Key)...)
		if e.Last > e.N {
			r := s.between(index, trie.Path(e.Key), trie.Path(e.End()))
			candidates = append(candidates, candidate{bound: w.start(), rest: &r, open: open})
		}
	}
	slices.Sort(nodes)
	for _, node := range slices.Compact(nodes) {
		r := s.node(node, w.Window.Since)
		l := candidate{bound: w.start(), rest: &r, open: open}
		if w.Descending {
			r.Descending, r.Limit, l.open = true, 32, openNewest
		}
		candidates = append(candidates, l)
	}
	return candidates
}

// touches reports whether an extent shares a key with the search's, which are sorted and apart.
func (s *Search) touches(e lineage.Extent) bool {
	i, _ := slices.BinarySearchFunc(s.Extents, e.Key, func(x lineage.Extent, k lineage.Key) int { return x.End().Compare(k) })
	return i < len(s.Extents) && s.Extents[i].Compare(e.End()) <= 0
}

// disjoint sorts extents and joins those that overlap.
func disjoint(extents []lineage.Extent) []lineage.Extent {
	slices.SortFunc(extents, func(a, b lineage.Extent) int { return a.Compare(b.Key) })
	joined := extents[:0]
	for _, e := range extents {
		if last := len(joined) - 1; last >= 0 && e.Compare(joined[last].End()) <= 0 {
			joined[last].Last = max(joined[last].Last, e.Last)
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}
