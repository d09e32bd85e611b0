package etlog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

const (
	// maxStores is how many records of a write get a store each in one transaction.
	maxStores = 1_000
	// rangesPerStore keeps a store of packed lines well below maxRecordBytes.
	rangesPerStore = 10_000
	// entryBytes is the size of an entry of `columns`, without its field.
	entryBytes = 40
)

// packedLines is text such as "2,5-9".
type packedLines string

func (packedLines) record() {}

// divide shares out the records that made one among as many transactions as they need.
func (f *form) divide(from Many, w *Write) (parts []Record) {
	groups := from
	if len(f.sources) == 1 {
		groups = Many{from}
	}
	if len(groups) != len(f.sources) {
		return []Record{from} // which is rejected
	}
	var part Many
	var size, count int
	var scratch encoder
	for source, group := range groups {
		entries := f.columnsOf(w).bytesPerStore(source)
		for _, record := range pack(group) {
			scratch.text = scratch.text[:0]
			scratch.open(&f.sources[source], record)
			cost := len(scratch.text) + entries
			if part == nil || size+cost > maxRecordBytes || count == maxStores {
				part, size, count = slices.Repeat(Many{Many{}}, len(groups)), 0, 0
				parts = append(parts, part)
			}
			part[source] = append(part[source].(Many), record)
			size += cost
			count++
		}
	}
	if parts == nil {
		return []Record{from}
	}
	if len(f.sources) == 1 {
		for i := range parts {
			parts[i] = parts[i].(Many)[0]
		}
	}
	return parts
}

// bytesPerStore returns what the columns grow by with each store of a source.
func (c Columns) bytesPerStore(source int) (bytes int) {
	for _, inputs := range c {
		for _, input := range inputs {
			field, _ := input.(Field)
			if field.Source == source {
				bytes += len(fmt.Sprint(input)) + entryBytes
			}
		}
	}
	return bytes
}

// pack joins the lines among many records into ranges, and leaves the others as they are.
func pack(group Record) (packed Many) {
	records, isMany := group.(Many)
	if !isMany {
		return Many{group}
	}
	if len(records) <= maxStores {
		return records
	}
	var ranges []Lines
	for _, record := range records {
		switch r := record.(type) {
		case Line:
			ranges = append(ranges, Lines{int64(r), int64(r)})
		case Lines:
			ranges = append(ranges, r)
		default:
			packed = append(packed, record)
		}
	}
	for some := range slices.Chunk(joined(ranges), rangesPerStore) {
		var text []byte
		for _, r := range some {
			text = strconv.AppendInt(append(text, ','), r.First, 10)
			if r.Last != r.First {
				text = strconv.AppendInt(append(text, '-'), r.Last, 10)
			}
		}
		packed = append(packed, packedLines(text[1:]))
	}
	return packed
}

func joined(ranges []Lines) (joined []Lines) {
	slices.SortFunc(ranges, func(a, b Lines) int { return cmp.Compare(a.First, b.First) })
	for _, r := range ranges {
		last := len(joined) - 1
		if last >= 0 && r.First <= joined[last].Last+1 {
			joined[last].Last = max(joined[last].Last, r.Last)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}
