package journal

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// A segment ends at whichever comes first.
const (
	segmentLength = 1000
	segmentBytes  = 1 << 20
)

// Write stores transactions durably. If it fails, some may be stored in part: write them again.
func Write(ctx context.Context, db table.DB, txs []lineage.Transaction) error {
	var (
		b        = newBatch(txs)
		blobs    []table.Blob
		pointers []table.Item
		runs     catalog.RunBatch
	)
	for _, g := range b.groups {
		for s := range g.segments {
			s.enterRuns(&runs)
			blobs, pointers = append(blobs, s.blob(s.data)), s.appendPointers(pointers)
		}
	}
	if err := table.PutBlobs(ctx, db, blobs); err != nil || len(txs) == 0 {
		return err
	}
	// Whatever depends on the input stays on the caller's goroutine, where a panic can be caught.
	var put errgroup.Group
	put.Go(func() error { return db.Put(ctx, pointers) })
	return cmp.Or(mergeFlows(ctx, db, b.summaries(&runs), nil), put.Wait())
}

type batch struct {
	uses   map[*lineage.Form]*formUse
	groups map[string]*group
}

func newBatch(txs []lineage.Transaction) *batch {
	b := &batch{uses: map[*lineage.Form]*formUse{}, groups: map[string]*group{}}
	for i := range txs {
		b.add(&txs[i])
	}
	return b
}

// all returns the batch's transactions as one group.
func (b *batch) all() *group {
	all := new(group)
	for _, name := range slices.Sorted(maps.Keys(b.groups)) {
		all.members = append(all.members, b.groups[name].members...)
	}
	return all
}

// A group holds the transactions with the same target datasets, which share segments.
type group struct{ members []member }

type member struct {
	position lineage.Position
	tx       *lineage.Transaction
	use      *formUse
}

func (b *batch) add(t *lineage.Transaction) {
	u := b.uses[t.Form]
	if u == nil {
		name := strings.Join(slices.Sorted(maps.Keys(typesOf(t.On(lineage.Target)))), "\xff")
		if b.groups[name] == nil {
			b.groups[name] = new(group)
		}
		u = &formUse{Form: t.Form, first: t.Time, last: t.Time, started: t.Time, group: b.groups[name], linkHash: linkHashOf(t.Form)}
		b.uses[t.Form] = u
	}
	u.add(t)
	u.group.members = append(u.group.members, member{t.Position(), t, u})
}

// flows returns one flow for each pair of datasets, script version and hop.
func (b *batch) flows() iter.Seq[*Flow] {
	merged := map[[5]string]*Flow{}
	for _, u := range b.uses {
		for _, f := range u.flows() {
			id := [...]string{f.Datasets[lineage.Source], f.Datasets[lineage.Target], f.Script.URI, f.Script.Version, string(f.Hop)}
			if f.tidy(); merged[id] == nil {
				merged[id] = f
			} else {
				merged[id].widen(f)
			}
		}
	}
	return maps.Values(merged)
}

// summaries returns the changes to flows and to the catalog.
func (b *batch) summaries(runs *catalog.RunBatch) table.Changes {
	var listing catalog.Listing
	for _, u := range b.uses {
		listing.Add(u.Form, u.expired)
	}
	changes := listing.Changes()
	runs.AddTo(changes)
	for f := range b.flows() {
		for side, dataset := range f.Datasets {
			if dataset != "" {
				changes[f.key(lineage.Side(side))] = f.mergeInto
			}
		}
	}
	return changes
}

// linkHashOf hashes all that a question about datasets or columns can tell of a form.
func linkHashOf(f *lineage.Form) uint64 {
	text := []byte(f.Script.URI + "\xff" + f.Script.Version + "\xff" + string(f.Hop))
	for i, p := range f.Places {
		text = lineage.Store{Place: p.Columns()}.AppendJSON(append(text, byte(min(1, max(0, f.Sources-i)))))
	}
	return xxhash.Sum64(append(text, f.Mapping()...))
}

func (g *group) sorted() []member {
	byPosition := func(a, b member) int { return a.position.Compare(b.position) }
	if !slices.IsSortedFunc(g.members, byPosition) {
		slices.SortStableFunc(g.members, byPosition)
	}
	return g.members
}

// segments cuts a group into segments of about equal length.
func (g *group) segments(yield func(packed) bool) {
	for rest := g.sorted(); len(rest) > 0; {
		left := (len(rest) + segmentLength - 1) / segmentLength
		length := (len(rest) + left - 1) / left
		uses := map[*formUse]bool{}
		n, size := 0, 0
		for ; n < length && size < segmentBytes; n++ {
			m := rest[n]
			if size += m.tx.DetailSize(); (n == 0 || m.use != rest[n-1].use) && !uses[m.use] {
				uses[m.use], size = true, size+m.use.Size()
			}
		}
		s := describe(rest[:n], uses)
		if s.ID, s.data = segment.Encode(s.txs); !yield(s) {
			return
		}
		rest = rest[n:]
	}
}
