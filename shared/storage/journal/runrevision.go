package journal

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// RunRevision is what is known of a run at one moment: transactions that share a timestamp and name no
// records. Publishing it takes back the run's earlier editions.
//
// Each dataset that it touches has one reference for the run, which the highest revision holds.
// Its flows list it as a member.
type RunRevision struct {
	run      string // the digest of the run's identity
	ledger   RevisionState
	txs      []lineage.Transaction
	segments []packed
	flows    map[route]*Flow
}

// A route names the flow of editions: its source, its target, and the digest of all else but its times.
type route [3]string

func (r route) key(side lineage.Side) table.Key {
	return keyspaceOf(side, r[side]).key(flows, table.Ordered(r[side.Other()], r[2]))
}

// RevisionState is what must be kept of a run's editions. It has to be stored before an edition is published.
type RevisionState struct {
	// Revision counts the editions. Digest tells the last from any other.
	Revision int64  `json:"revision"`
	Digest   string `json:"digest"`
	// Routes holds those of all editions, since a slow writer may publish an old one at any time.
	Routes []route `json:"routes,omitempty"`
}

// Touches reports whether any of the run's editions named a dataset.
func (l *RevisionState) Touches(datasets func(name string) bool) bool {
	return slices.ContainsFunc(l.Routes, func(r route) bool { return r.touches(datasets) })
}

func (r route) touches(datasets func(string) bool) bool {
	return datasets(r[lineage.Source]) || datasets(r[lineage.Target])
}

// Drop takes erased datasets out of the ledger, and returns the flows that it had with them.
func (l *RevisionState) Drop(erased func(name string) bool) (flows []table.Key) {
	l.Routes = slices.DeleteFunc(l.Routes, func(r route) bool {
		if !r.touches(erased) {
			return false
		}
		for h := range r.sides {
			flows = append(flows, r.key(h.side))
		}
		return true
	})
	return flows
}

// NewRunRevision enters transactions in a run's ledger. They get a new revision if they differ from the
// last ones, or if the remark does.
func NewRunRevision(run string, ledger *RevisionState, txs []lineage.Transaction, remark string) *RunRevision {
	e := &RunRevision{run: table.Digest(run), txs: txs, flows: map[route]*Flow{}}
	b, content := newBatch(txs), []string{remark}
	for s := range b.all().segments {
		e.segments, content = append(e.segments, s), append(content, s.String())
	}
	for f := range b.flows() {
		f.encode() // which settles whether it keeps its edges
		parts := []string{f.Script.URI, f.Script.Version, f.Script.Language, string(f.Hop), string(f.Types[0]), string(f.Types[1]), strconv.FormatBool(f.Overflow)}
		for _, edge := range f.edges {
			parts = append(parts, edge[:]...)
		}
		e.flows[route{f.Datasets[0], f.Datasets[1], table.Digest(parts...)}] = f
	}

	if digest := table.Digest(content...); digest != ledger.Digest {
		routes := slices.AppendSeq(slices.Clone(ledger.Routes), maps.Keys(e.flows))
		slices.SortFunc(routes, func(a, b route) int { return slices.Compare(a[:], b[:]) })
		*ledger = RevisionState{ledger.Revision + 1, digest, slices.Compact(routes)}
	}
	e.ledger = *ledger
	for i := range e.segments {
		e.segments[i].revision = editionSuffix(e.run, ledger.Revision)
	}
	return e
}

func editionSuffix(run string, revision int64) string { return fmt.Sprintf(".%s.%d", run, revision) }

// Publish makes editions visible in place of their runs' earlier ones, and lists the runs
// in the same round trips. It writes only what is missing.
//
// A later edition may be published meanwhile, and then both can show in flows. So whoever publishes
// must read the ledger again afterwards, and publish again if it has moved on.
func Publish(ctx context.Context, db table.DB, list []*RunRevision, roll *catalog.RunBatch) error {
	var (
		listing    catalog.Listing
		blobs      []table.Blob
		superseded = map[string]bool{} // the partitions of segments
		changes    = table.Changes{}
		motions    = map[table.Key]motions{}
	)
	for _, e := range list {
		for i := range e.txs {
			listing.Add(e.txs[i].Form, time.Time{})
		}
		for _, s := range e.segments {
			blobs = append(blobs, s.blob(s.data))
		}
		for h, ref := range e.references() {
			changes[h.keyspace().key(runReferences, e.run)] = ref.replacing(superseded)
		}
		for _, r := range e.ledger.Routes {
			for h := range r.sides {
				key := r.key(h.side)
				motions[key] = append(motions[key], motion{e.run[:tagLength], e.ledger.Revision, e.flows[r]})
			}
		}
	}
	for key, list := range motions {
		changes[key] = list.apply
	}
	maps.Copy(changes, listing.Changes())
	roll.AddTo(changes)

	if err := putMissing(ctx, db, blobs); err != nil {
		return err
	}
	// Flows of editions shrink too, so a stale read cannot tell that one needs no change.
	if err := table.Merge(ctx, table.Consistent(db), changes); err != nil || len(superseded) == 0 {
		return err
	}
	var notes []table.Item
	for partition := range superseded {
		notes = append(notes, nodeRef{keyspace: keyspace{table: table.Targets}}.note(pack.Retirement, partition, note{Segment: partition}))
	}
	return db.Put(ctx, notes)
}

func putMissing(ctx context.Context, db table.DB, blobs []table.Blob) error {
	if len(blobs) == 0 {
		return nil
	}
	heads := make([]table.Key, len(blobs))
	for i, b := range blobs {
		heads[i] = b.Head()
	}
	stored, err := table.Find(ctx, db, heads, true)
	if err != nil {
		return err
	}
	return table.PutBlobs(ctx, db, slices.DeleteFunc(blobs, func(b table.Blob) bool { return stored[b.Head()].Data != nil }))
}

func (r route) sides(yield func(datasetSide) bool) {
	for _, side := range [...]lineage.Side{lineage.Source, lineage.Target} {
		if r[side] != "" && !yield(datasetSide{side, r[side]}) {
			return
		}
	}
}

// An editionReference lists the segments of a run's edition that touch one side of a dataset.
// Without any it is left out of the time index, and only keeps slower writers out.
type editionReference struct {
	revision int64
	pointers []Pointer
}

func (e *RunRevision) references() map[datasetSide]*editionReference {
	all := map[datasetSide]*editionReference{}
	for _, r := range e.ledger.Routes {
		for h := range r.sides {
			all[h] = &editionReference{revision: e.ledger.Revision}
		}
	}
	for _, s := range e.segments {
		for h := range s.extents {
			all[h].pointers = append(all[h].pointers, s.Pointer)
		}
	}
	return all
}

// replacing returns the change that stores the reference, and notes the segments of the one it replaces.
func (ref *editionReference) replacing(superseded map[string]bool) table.Change {
	return func(item *table.Item) (bool, error) {
		if item.Data != nil {
			stored, err := editionReferenceOf(*item)
			if err != nil || stored.revision >= ref.revision {
				return false, err
			}
			for _, p := range stored.pointers {
				superseded[p.blob(nil).Partition] = true
			}
		}
		item.Time, item.Data = "", binary.AppendUvarint(binary.AppendUvarint(pack.RunReference.Begin(96), uint64(ref.revision)), uint64(len(ref.pointers)))
		for _, p := range ref.pointers {
			item.Time, item.Data = timeKey(0, p.First), appendPointer(item.Data, p)
		}
		return true, nil
	}
}

func editionReferenceOf(item table.Item) (ref editionReference, err error) {
	content, err := pack.RunReference.Open(item.Data)
	if err == nil {
		r := pack.NewReader(content)
		ref.revision = int64(r.Uint())
		for range r.Count() {
			p := readPointer(&r)
			p.revision = editionSuffix(item.Sort, ref.revision)
			ref.pointers = append(ref.pointers, p)
		}
		err = r.Err()
	}
	if err != nil {
		return ref, unreadable("the reference to run "+item.Sort, err)
	}
	return ref, nil
}

// revisionCandidate returns the candidate to a keyspace's editions in the search's window. They concern every record.
func (w *walk) revisionCandidate(s keyspace) candidate {
	r := s.between(runReferences, timeKey(0, w.Window.Since.Before()), timeKey(0, w.Window.Until.Before()))
	r.ByTime, r.Descending, r.Limit = true, w.Descending, 16
	return candidate{bound: w.start(), rest: &r, open: func(item table.Item) (bound lineage.Position, err error) {
		ref, err := editionReferenceOf(item)
		for _, p := range ref.pointers {
			w.add(p)
			bound = p.First
		}
		return bound, err
	}}
}
