// Package journal stores transactions and finds them again.
//
// Segments are the truth. Three things derive from them, for each side of each dataset: references,
// which order segments by time; the record index, which says which segments hold a key; and flows,
// which sum up what one script version moved between two datasets.
//
// Segments are written before anything that points to them. Every write either puts bytes that
// its content determines, or merges into an item that only grows. So a write may be repeated, in
// part or in other company, and the worst result is a duplicate, which readers drop.
//
// Erasure and expiry amend a segment under its old name, by a conditional write, after they have
// taken what it loses out of all that derives from it.
//
// Transactions that may be taken back, as those of a run that is still being reported, are stored as an RunRevision.
package journal

import (
	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A keyspace holds what is known about one side of one dataset.
type keyspace struct {
	table   table.Name
	dataset string // its digest
}

func keyspaceOf(side lineage.Side, dataset string) keyspace {
	return keyspace{[...]table.Name{lineage.Source: table.Sources, lineage.Target: table.Targets}[side], table.Digest(dataset)}
}

// The partitions of a keyspace.
var (
	references    = pack.Reference.Partition
	index         = pack.IndexBlock.Partition
	flows         = pack.Flow.Partition
	runReferences = pack.RunReference.Partition
)

func (s keyspace) key(partition, sort string) table.Key {
	return table.Key{Table: s.table, Partition: partition + s.dataset, Sort: sort}
}

func (s keyspace) between(partition, from, to string) table.Range {
	return table.Range{Table: s.table, Partition: partition + s.dataset, From: from, To: to}
}

// A segment's partition is this and its name.
var segments = pack.Segment.Partition

func (p Pointer) blob(data []byte) table.Blob {
	return table.Blob{Table: table.Targets, Partition: segments + p.Name(), Data: data}
}
