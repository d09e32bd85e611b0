// Package trie is the shape of the record index, which says which segments hold which keys.
// It does no I/O.
//
// Every key has a path of hex digits, and paths order as keys do. A block of entries sits at a node,
// a prefix of all its keys' paths, so a key's entries are found at the nodes along its path, and in their pasts.
package trie

import (
	"fmt"
	"math/bits"
	"strconv"

	"etlog/shared/lineage"
)

// Node is a prefix of paths.
type Node string

const (
	hashDigits = lineage.HashBits / 4
	// A hash has nodes for its first digits only: 16 million leaves are plenty, and each level
	// costs every question a read.
	lastHashNode = 1 + 6
	// The integer of a composite key follows the class, the hash and its own length.
	firstCompositeNode = 1 + hashDigits + 1
)

// Path returns a key's class, its hash if it has one, then the length and the digits of its integer.
// It is never a node itself.
func Path(k lineage.Key) string {
	digits := digitsOf(k.N)
	if k.Group < lineage.Hashed {
		return fmt.Sprintf("%x%x%0*x", k.Group, digits-1, digits, k.N)
	}
	return fmt.Sprintf("%x%0*x%x%0*x", lineage.Integer+1, hashDigits, k.Group-lineage.Hashed, digits-1, digits, k.N)
}

func digitsOf(n uint64) int { return (bits.Len64(n|1) + 3) / 4 }

// Nodes lists the nodes on a key's path, from the top.
func Nodes(k lineage.Key) (nodes []Node) {
	path := Node(Path(k))
	for n := range depth(k, k) {
		if k.Group < lineage.Hashed || n < lastHashNode || n+1 >= firstCompositeNode {
			nodes = append(nodes, path[:n+1])
		}
	}
	return nodes
}

// leafKeys is how many integers a leaf holds. No split can part those.
const leafKeys = 16

// Leaf returns the integers of a leaf, and false for any other node.
func (n Node) Leaf() (keys lineage.Extent, ok bool) {
	if len(n) < 2 {
		return keys, false
	}
	head, err := strconv.ParseUint(string(n[:2]), 16, 8)
	group, digits := head>>4, int(head&0xf)
	if err != nil || group > lineage.Integer || len(n) != 2+digits {
		return keys, false
	}
	first, err := strconv.ParseUint(string(n[2:])+"0", 16, 64)
	return lineage.Extent{Key: lineage.Key{Group: group, N: first}, Last: first + leafKeys - 1}, err == nil
}

// depth returns the length of the deepest node above two keys of one class, the lesser first.
func depth(first, last lineage.Key) int {
	switch {
	case first.Group == lineage.NoRecord:
		return 1
	case first.Group < lineage.Hashed:
		return 1 + integerDepth(first.N, last.N)
	case first.Group != last.Group || first.N == 0 || integerDepth(first.N, last.N) == 0:
		return min(lastHashNode, 1+hashDigits-(bits.Len64(first.Group^last.Group)+3)/4)
	}
	return 1 + hashDigits + integerDepth(first.N, last.N)
}

// integerDepth counts the length and the digits that two integers share, short of the last digit:
// a leaf holds 16 integers.
func integerDepth(a, b uint64) int {
	if digitsOf(a) != digitsOf(b) {
		return 0
	}
	return 1 + digitsOf(a) - digitsOf(a^b)
}

// cover returns the deepest node above sorted entries of one class.
func cover(entries []Entry) Node {
	first, last := entries[0].Key, entries[0].End()
	for i := range entries {
		end := entries[i].End()
		if end.Compare(last) > 0 {
			last = end
		}
	}
	return Node(Path(first)[:depth(first, last)])
}
