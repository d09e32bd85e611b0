package trie

import (
	"cmp"
	"iter"
	"slices"

	"etlog/shared/storage/segment"
)

// MaxNode is the most that Max returns.
const MaxNode = 24 << 10

// Max returns the stored size past which the node is split. A page of records reads several leaves, so those stay small.
func (n Node) Max() int {
	const maxLeaf = 4 << 10
	if _, isLeaf := n.Leaf(); isLeaf {
		return maxLeaf
	}
	return MaxNode
}

// finalEntries keeps a final block within one write unit. Such blocks are cut by time, so that
// the latest write of a key is found without reading its whole past.
const finalEntries = 48

// Split rearranges the decoded blocks of a node. Each entry moves to a deeper node, or into a final block,
// which may be of a past. Only a leaf's latest entries stay, in one block.
func (b *Block) Split() []Block {
	s := splitter{segments: slices.Clone(b.Segments)}
	slices.SortFunc(s.segments, segment.ID.Compare)
	s.segments = slices.Compact(s.segments)
	s.renumber = make([]int32, len(b.Segments))
	for i, id := range b.Segments {
		n, _ := slices.BinarySearchFunc(s.segments, id, segment.ID.Compare)
		s.renumber[i] = int32(n)
	}
	for i := range b.Entries {
		b.Entries[i].Segment = s.renumber[b.Entries[i].Segment]
	}
	clear(s.renumber)
	var repeated []Entry
	others := slices.DeleteFunc(slices.Compact(sorted(b.Entries)), func(e Entry) bool {
		if e.Repeated {
			repeated = append(repeated, e)
		}
		return e.Repeated
	})
	s.splitRepeated(b.Node, repeated)
	s.split(b.Node, others)
	return s.blocks
}

type splitter struct {
	segments []segment.ID
	renumber []int32 // scratch, zero between uses
	blocks   []Block
}

func (s *splitter) split(node Node, entries []Entry) {
	var staying []Entry
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		stays := depth(e.Key, e.End()) <= len(node)
		if stays {
			staying = append(staying, e)
		}
		return stays
	})
	for child := range runs(entries, func(first, e Entry) bool { return depth(first.Key, e.End()) > len(node) }) {
		if deeper := cover(child); s.size(child) > deeper.Max() {
			s.split(deeper, child)
		} else {
			s.emit(deeper, child, false)
		}
	}

	slices.SortStableFunc(staying, func(a, b Entry) int {
		return cmp.Compare(s.segments[a.Segment].Until, s.segments[b.Segment].Until)
	})
	if _, isLeaf := node.Leaf(); isLeaf {
		staying = s.splitLeaf(node, staying)
	}
	s.emitFinal(node, staying)
}

// emitFinal takes entries in order of time.
func (s *splitter) emitFinal(node Node, entries []Entry) {
	for part := range slices.Chunk(entries, finalEntries) {
		slices.SortFunc(part, compareEntries)
		s.emit(node, part, true)
	}
}

// size estimates the encoded size of entries.
func (s *splitter) size(entries []Entry) int {
	const perEntry, perSegment = 5, 10
	if len(entries)*perEntry > MaxNode {
		return len(entries) * perEntry
	}
	return len(entries)*perEntry + len(s.used(entries))*perSegment
}

// used lists the segments that entries refer to.
func (s *splitter) used(entries []Entry) (used []int32) {
	for _, e := range entries {
		if s.renumber[e.Segment] == 0 {
			s.renumber[e.Segment] = 1
			used = append(used, e.Segment)
		}
	}
	for _, n := range used {
		s.renumber[n] = 0
	}
	return used
}

func (s *splitter) emit(node Node, entries []Entry, final bool) {
	used := s.used(entries)
	slices.Sort(used)
	block := Block{Node: node, Final: final, Segments: make([]segment.ID, len(used)), Entries: entries}
	for i, n := range used {
		block.Segments[i], s.renumber[n] = s.segments[n], int32(i)
	}
	for i := range entries {
		entries[i].Segment = s.renumber[entries[i].Segment]
	}
	for _, n := range used {
		s.renumber[n] = 0
	}
	s.blocks = append(s.blocks, block)
}

// runs cuts sorted entries into the stretches that belong with their first entry.
func runs(entries []Entry, together func(first, e Entry) bool) iter.Seq[[]Entry] {
	return func(yield func([]Entry) bool) {
		for len(entries) > 0 {
			n, _ := slices.BinarySearchFunc(entries[1:], entries[0], func(e, first Entry) int {
				if together(first, e) {
					return -1
				}
				return 1
			})
			n++
			if !yield(entries[:n:n]) {
				return
			}
			entries = entries[n:]
		}
	}
}
