// Package segment is the codec for segments: blocks of transactions, named by the content that they
// were written with. Only erasure and expiry amend one.
//
// A segment lists its forms once, then stores what varies column by column, each value as its
// difference from the one before. The transactions of one job pack to a few bytes each.
package segment

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
)

// ID names a segment. The window, in whole seconds, lets a reader pass over it unread, and confines
// the hash to telling apart the segments of one moment.
type ID struct {
	lineage.Window
	Hash uint64
}

const second = lineage.Time(time.Second)

func (id ID) String() string {
	return fmt.Sprintf("%x.%x.%016x", int64(id.Since/second), int64((id.Until-id.Since)/second), id.Hash)
}

// ParseID undoes String, and returns the text that follows.
func ParseID(text string) (id ID, rest string, err error) {
	var since, length lineage.Time
	_, err = fmt.Sscanf(text, "%x.%x.%16x", &since, &length, &id.Hash)
	id.Window = lineage.Window{Since: since * second, Until: (since + length) * second}
	if rest, ok := strings.CutPrefix(text, id.String()); ok && err == nil {
		return id, rest, nil
	}
	return id, "", fmt.Errorf("the name of segment %q %w", text, pack.ErrDamaged)
}

// amendment starts the content of a segment that has changed since it was named. No other starts with 0.
func (id ID) amendment() []byte { return binary.BigEndian.AppendUint64([]byte{0}, id.Hash) }

// Compare orders segments by their start.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Since, other.Since), cmp.Compare(id.Until, other.Until), cmp.Compare(id.Hash, other.Hash))
}

// Append encodes the id relative to the one before it in a list.
func (id ID) Append(dst []byte, previous ID) []byte {
	dst = binary.AppendVarint(dst, int64(id.Since/second-previous.Since/second))
	dst = binary.AppendUvarint(dst, uint64(id.Until/second-id.Since/second))
	return binary.BigEndian.AppendUint64(dst, id.Hash)
}

// ReadID undoes Append.
func ReadID(r *pack.Reader, previous ID) (id ID) {
	id.Since = previous.Since + lineage.Time(r.Int())*second
	id.Until = id.Since + lineage.Time(r.Uint())*second
	id.Hash = binary.BigEndian.Uint64(r.Take(8))
	return id
}

func hashOf(content []byte) uint64 {
	sum := sha256.Sum256(content)
	return binary.BigEndian.Uint64(sum[:])
}

// The layouts differ in how they refer to an entry of a dictionary.
const (
	// byIndex counts from the first entry.
	byIndex = 1
	// byAge counts back from the first that nothing has referred to yet, so entries that are used once take a run of zeros.
	byAge = 2
)

// A numbering turns the indexes of one dictionary into stored numbers, or back, in the order of their use.
type numbering struct {
	layout byte
	unused int
}

func (n *numbering) number(index int) uint64 {
	if n.layout == byIndex {
		return uint64(index)
	}
	age := n.unused - index
	n.unused = max(n.unused, index+1)
	return uint64(age)
}

// read returns an index that is less than size, unless the reader fails.
func (n *numbering) read(r *pack.Reader, size int) int {
	if n.layout == byIndex {
		return r.Below(size)
	}
	index := n.unused - r.Below(n.unused+1)
	if index >= size {
		r.Fail()
		return 0
	}
	n.unused = max(n.unused, index+1)
	return index
}

// The columns, in stored order.
const (
	formColumn = iota
	timeColumn
	startedColumn
	ordinalColumn
	kindColumn // how each atom of a record is stored
	sourceColumn
	targetColumn // the integers of each side's records
	lengthColumn
	textColumn
	uuidColumn
	columnCount
)

// The kinds of atoms.
const (
	same = iota // the whole record is the one before
	integer
	quotedInteger
	uuid
	text

	more = 8 // added if another atom follows
)

// A slot remembers the last store at one index of Details.
type slot struct {
	lineage.Detail
	integers [4]uint64 // by atom; the last one serves all further atoms
}

func (s *slot) integer(atom int) *uint64 { return &s.integers[min(atom, len(s.integers)-1)] }

type slots []slot

func (all *slots) at(i int) *slot {
	for i >= len(*all) {
		*all = append(*all, slot{})
	}
	return &(*all)[i]
}

func integerColumn(t *lineage.Transaction, store int) int {
	if store < t.Sources {
		return sourceColumn
	}
	return targetColumn
}

// uuidGroups are the stretches of hex digits in a quoted UUID.
var uuidGroups = [...]struct{ from, to int }{{1, 9}, {10, 14}, {15, 19}, {20, 24}, {25, 37}}

const quotedUUID = `"00000000-0000-0000-0000-000000000000"`
