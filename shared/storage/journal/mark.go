package journal

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// A nodeRef is one node of one keyspace's index.
type nodeRef struct {
	keyspace
	node trie.Node
}

func (p nodeRef) String() string {
	return string(p.table) + " " + p.dataset + " " + string(p.node) + " "
}

func nodeRefOf(sort string) nodeRef {
	parts := append(strings.Split(sort, " "), "", "")
	return nodeRef{keyspace{table.Name(parts[0]), parts[1]}, trie.Node(parts[2])}
}

// nodeOf returns the node of a block.
func nodeOf(block table.Key) nodeRef {
	return nodeRef{keyspace{block.Table, strings.TrimPrefix(block.Partition, index)}, blockKey(block.Sort).node()}
}

// A note is a mark, which asks to check a node's size, or a retirement, which lists replaced blocks to delete after the grace.
type note struct {
	At     time.Time `json:"at"`
	Blocks []string  `json:"blocks,omitempty"`
	// Segment is the partition of a superseded RunRevision's segment.
	Segment string `json:"segment,omitempty"`
}

func (p nodeRef) note(kind pack.Kind, id string, n note) table.Item {
	n.At = time.Now().UTC()
	data, _ := kind.Marshal(n) // it holds only a time and keys
	return table.Item{Key: table.Key{Table: table.Catalog, Partition: kind.Partition, Sort: p.String() + id}, Data: data}
}

// markEvery is how many bytes land on a node between two marks, on average.
const markEvery = trie.MaxNode / 6

// appendBlock appends a block's item, which is named by its content so that a write can be repeated.
func (s keyspace) appendBlock(items []table.Item, b *trie.Block) []table.Item {
	data := b.Encode()
	return s.appendMarked(items, b, s.block(b, data, table.Digest(string(data))))
}

// appendCopy is appendBlock for entries that other blocks have. Its name is new, so that nothing
// which deletes a block of like content can take it along, and its maker alone may take it back.
func (s keyspace) appendCopy(items []table.Item, b *trie.Block) []table.Item {
	return s.appendMarked(items, b, s.block(b, b.Encode(), table.Digest(rand.Text())))
}

// appendMarked now and then puts a mark on its node before a block. Writers do not know how
// large a node is, so a block's name decides, with a chance that grows with its size.
func (s keyspace) appendMarked(items []table.Item, b *trie.Block, item table.Item) []table.Item {
	if !b.Final && xxhash.Sum64String(item.Sort)%markEvery < uint64(item.Size()) {
		items = append(items, nodeRef{s, b.Node}.note(pack.Mark, table.Digest(item.Sort), note{}))
	}
	return append(items, item)
}

func (p nodeRef) keys(blocks []string) []table.Key {
	keys := make([]table.Key, len(blocks))
	for i, sort := range blocks {
		keys[i] = p.key(index, sort)
	}
	return keys
}
