// Package journal stores transactions and finds them again.
//
// Segments are the truth. Three things derive from them, for each side of each dataset: references,
// which order segments by time; the record index, which says which segments hold a key; and flows,
// which sum up what one script version moved between two datasets.
//
// A write stores index blocks, then segments, then references and flows. So the index lists every stored
// segment, and erasure needs no scan. A segment that only the index lists may never have been stored.
//
// Every write either puts bytes that its content determines, or merges into an item that only grows.
// So a write may be repeated, in part or in other company, and the worst result is a duplicate, which readers drop.
//
// Small writes of many jobs wait in an inbox, which every search reads too, until they fill segments of their own.
//
// Erasure and expiry amend a segment under its old name, by a conditional write, after they have
// taken what it loses out of all that derives from it.
//
// Transactions that may be taken back, as those of a run that is still being reported, are stored as a RunRevision.
package journal

import (
	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

var bothSides = [...]lineage.Side{lineage.Source, lineage.Target}

// A datasetSide is a dataset as a source or as a target.
type datasetSide struct {
	side    lineage.Side
	dataset string
}

func (d datasetSide) keyspace() keyspace { return keyspaceOf(d.side, d.dataset) }

// A keyspace is where all that is known about a datasetSide is stored.
type keyspace struct {
	table   table.Name
	dataset string // its digest
}

func keyspaceOf(side lineage.Side, dataset string) keyspace {
	return keyspace{tableOf(side), table.Digest(dataset)}
}

func tableOf(side lineage.Side) table.Name {
	if side == lineage.Source {
		return table.Sources
	}
	return table.Targets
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

func (s keyspace) all(partition string) table.Range { return s.between(partition, "", "") }

// A segment's partition is this and its name.
var segments = pack.Segment.Partition

func (p Pointer) blob(data []byte) table.Blob {
	return table.Blob{Table: table.Targets, Partition: segments + p.Name(), Data: data}
}
