package trie

import (
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
)

// Each node has a past, for entries that few questions need: those that are repeated, and in a leaf all but the latest
// two of each key. Every key in a past also has an entry outside it, of a segment that ends no earlier.

// Pasts starts the names of all pasts. Those sort after the nodes, and lie on no path.
const Pasts Node = "p"

// Past returns the node's past.
func (n Node) Past() Node { return Pasts + n }

// IsPast tells a past from a node of the trie.
func (n Node) IsPast() bool { return strings.HasPrefix(string(n), string(Pasts)) }

// Owner returns the node of a past, and any other node itself.
func (n Node) Owner() Node { return Node(strings.TrimPrefix(string(n), string(Pasts))) }

// splitRepeated places repeated entries as it would any, but in the past of each node. It must come first.
func (s *splitter) splitRepeated(node Node, entries []Entry) {
	s.split(node, entries)
	for i := range s.blocks {
		s.blocks[i].Node, s.blocks[i].Final = s.blocks[i].Node.Owner().Past(), true
	}
}

// splitLeaf takes a leaf's entries in order of time, and returns those that become final in the leaf itself.
// Two of each key stay, since a page of its last write must tell if there is another.
func (s *splitter) splitLeaf(leaf Node, entries []Entry) (ranges []Entry) {
	var (
		latest, past []Entry
		once, twice  uint32 // a bit for each key that later entries list so often
	)
	for _, e := range slices.Backward(entries) {
		keys := (uint32(1)<<(e.Last-e.N+1) - 1) << (e.N % leafKeys)
		switch {
		case e.Range:
			ranges = append(ranges, e)
		case keys&^twice == 0:
			past = append(past, e)
		default:
			latest = append(latest, e)
			twice |= once & keys
			once |= keys
		}
	}
	slices.Reverse(past)
	s.emitFinal(leaf.Past(), past)
	if latest != nil {
		s.emit(leaf, sorted(latest), false)
	}
	slices.Reverse(ranges)
	return ranges
}

// Recall leaves a block of a past with its entries for some keys, as a block of the node itself. It reports whether any is left.
func (b *Block) Recall(of func(segment.ID) Keys) bool {
	for i := range b.Entries {
		b.Entries[i].Repeated = true
	}
	b.Unrepeat(of) // which cuts the entries at those keys
	b.Node = b.Node.Owner()
	b.keep(slices.DeleteFunc(b.Entries, func(e Entry) bool { return e.Repeated }))
	return len(b.Entries) > 0
}

// UnrepeatedUntil is Until for the entries that are not repeated.
func (b *Block) UnrepeatedUntil() lineage.Time {
	until := lineage.Never
	for _, e := range b.Entries {
		if !e.Repeated {
			until = max(until, b.Segments[e.Segment].Until)
		}
	}
	return until
}
