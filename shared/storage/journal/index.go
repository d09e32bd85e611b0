package journal

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// A block's sort key is its node, its latest second, whether it is final, and its name.
// The separator sorts before any digit, so keys list the trie in order, each node before its children.
const separator = "#"

const (
	secondDigits = 10
	firstSecond  = -1 << (4*secondDigits - 1)
)

func secondKey(t lineage.Time) string {
	return fmt.Sprintf("%0*x", secondDigits, int64(t/lineage.Time(time.Second))-firstSecond)
}

func (s keyspace) block(b *trie.Block, data []byte, name string) table.Item {
	state := "+"
	if b.Final {
		state = "="
	}
	return table.Item{Key: s.key(index, string(b.Node)+separator+secondKey(b.Until())+state+name), Data: data}
}

// blockKey is a block's sort key.
type blockKey string

func (k blockKey) node() trie.Node {
	node, _, _ := strings.Cut(string(k), separator)
	return trie.Node(node)
}

func (k blockKey) until() lineage.Time {
	if k.isPastPointer() {
		return lineage.Forever
	}
	seconds, _ := strconv.ParseInt(string(k[len(k.node())+1:][:secondDigits]), 16, 64)
	return lineage.Time(seconds+firstSecond) * lineage.Time(time.Second)
}

func (k blockKey) final() bool { return k[len(k.node())+1+secondDigits] == '=' }

// decodeBlock adds an item's entries to b. It has none if all were removed, or if it points to a past.
func decodeBlock(b *trie.Block, item table.Item) error {
	if len(item.Data) == 0 {
		return nil
	}
	if blockKey(item.Sort).isPastPointer() {
		_, err := pastPointerOf(item)
		return err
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

// The parts of the record index that may list some keys.
type indexParts struct {
	// above holds the nodes on the paths of the extents' first keys, whose blocks are in order of time.
	above []trie.Node
	// along holds all nodes from the first key of an extent to its last.
	along []table.Range
}

func (s keyspace) indexParts(extents []lineage.Extent, vacant places) (parts indexParts) {
	for _, e := range extents {
		parts.above = append(parts.above, trie.Nodes(e.Key)...)
		if e.Last > e.N {
			parts.along = append(parts.along, s.between(index, trie.Path(e.Key), trie.Path(e.End())))
		}
	}
	slices.Sort(parts.above)
	parts.above = slices.DeleteFunc(slices.Compact(parts.above), func(node trie.Node) bool { return vacant&placeOf(node) != 0 })
	return parts
}

// entries visits the entries that touch some disjoint extents, for the segments that meet a window.
func (s keyspace) entries(ctx context.Context, r table.Reader, extents []lineage.Extent, window lineage.Window, visit func(segment.ID, trie.Entry)) error {
	var block trie.Block
	parts := s.indexParts(extents, 0)
	ranges := parts.along
	for _, node := range parts.above {
		ranges = append(ranges, s.node(node, window.Since))
	}
	var pasts []table.Range
	search := Search{Window: window}
	open := func(item table.Item) (bool, error) {
		behind, err := search.pastBehind(item)
		if behind != nil {
			pasts = append(pasts, behind.blocks)
		}
		block.Reset()
		err = cmp.Or(err, decodeBlock(&block, item))
		for _, e := range block.Entries {
			id := block.Segments[e.Segment]
			if window.Meets(id.Window) && len(trie.Touching(extents, e.Extent)) > 0 {
				visit(id, e)
			}
		}
		return true, err
	}
	if err := table.Each(ctx, r, ranges, open); err != nil {
		return err
	}
	return table.Each(ctx, r, pasts, open)
}

// indexCandidates returns the candidates for a keyspace's segments that hold any of the search's extents.
func (w *walk) indexCandidates(s keyspace, vacant places) (candidates []candidate) {
	parts := s.indexParts(w.Extents, vacant)
	for _, r := range parts.along {
		candidates = append(candidates, candidate{bound: w.start(), rest: &r, open: w.openBlock})
	}
	for _, node := range parts.above {
		candidates = append(candidates, w.nodeCandidate(s.node(node, w.Window.Since), lineage.Forever, blocksAtOnce))
	}
	return candidates
}

// The first page of a node, newest first. The blocks of a past are larger.
const blocksAtOnce, pastBlocksAtOnce = 32, 4

// nodeCandidate leads to the segments of a node's blocks, of which none ends after a time.
func (w *walk) nodeCandidate(blocks table.Range, until lineage.Time, atOnce int) candidate {
	if !w.Descending {
		return candidate{bound: w.start(), rest: &blocks, open: w.openBlock}
	}
	blocks.Descending, blocks.Limit = true, atOnce
	open := func(item table.Item) (lineage.Position, error) {
		_, err := w.openBlock(item)
		return min(until, blockKey(item.Sort).until()).Before(), err
	}
	return candidate{bound: until.Before(), rest: &blocks, open: open}
}

func (w *walk) openBlock(item table.Item) (lineage.Position, error) {
	behind, err := w.pastBehind(item)
	if err != nil {
		return w.start(), err
	}
	if behind != nil {
		heap.Push(w, w.nodeCandidate(behind.blocks, behind.until, pastBlocksAtOnce))
	}
	space := nodeOf(item.Key).keyspace
	w.block.Reset()
	err = decodeBlock(&w.block, item)
	for _, e := range w.block.Entries {
		if w.touches(e.Extent) && !w.skips(e) {
			w.add(space.indexed(w.block.Segments[e.Segment]))
		}
	}
	return w.start(), err
}

// touches reports whether an extent shares a key with the search's, which are disjoint.
func (s *Search) touches(e lineage.Extent) bool { return len(trie.Touching(s.Extents, e)) > 0 }

func (s *Search) skips(e trie.Entry) bool { return s.SkipRepeats && e.Repeated }
