package journal

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// A batch sorts transactions by their forms and their target datasets.
type batch struct {
	// uses holds the forms whose flows and catalog entries are to be merged.
	uses   map[*lineage.Form]*formUse
	groups map[string]*group
	// members holds all transactions in the order in which they came.
	members []member
	// vacant is set once all that the batch stores is known.
	vacant func(dataset string) catalog.Vacancy
}

// A group holds the transactions with the same target datasets, which share segments.
type group struct {
	members []member
	count   int // of the members, before it has them
	// waits says that the group goes to the inbox.
	waits bool
}

type member struct {
	position lineage.Position
	index    int // in the batch
	tx       *lineage.Transaction
	use      *formUse
}

func (m member) size() int { return m.use.size + m.tx.DetailSize() }

func newBatch(txs []lineage.Transaction) *batch {
	b := &batch{uses: map[*lineage.Form]*formUse{}, groups: map[string]*group{}, members: make([]member, len(txs))}
	var u *formUse
	for i := range txs {
		t := &txs[i]
		if u == nil || u.Form != t.Form {
			u = b.useOf(t)
		}
		u.add(t)
		u.group.count++
		b.members[i] = member{t.Position(), i, t, u}
	}
	b.fillGroups()
	return b
}

// fillGroups gives each group its members, in one allocation for all.
func (b *batch) fillGroups() {
	if len(b.groups) == 1 {
		b.members[0].use.group.members = b.members
		return
	}
	room := make([]member, len(b.members))
	for _, g := range b.groups {
		g.members, room = room[:0:g.count], room[g.count:]
	}
	for _, m := range b.members {
		m.use.group.members = append(m.use.group.members, m)
	}
}

func (b *batch) useOf(t *lineage.Transaction) *formUse {
	if u, ok := b.uses[t.Form]; ok {
		return u
	}
	name := t.Places[t.Sources].Dataset
	if len(t.On(lineage.Target)) > 1 {
		name = strings.Join(datasetsOn(t.Form, lineage.Target), "\xff")
	}
	g := b.groups[name]
	if g == nil {
		g = new(group)
		b.groups[name] = g
	}
	u := &formUse{Form: t.Form, first: t.Time, last: t.Time, started: t.Time, size: t.Size(), group: g, copies: true, summaries: true}
	b.uses[t.Form] = u
	return u
}

// datasetsOn returns the distinct datasets on one side of a form, in order.
func datasetsOn(f *lineage.Form, side lineage.Side) []string {
	places := f.On(side)
	names := make([]string, len(places))
	for i, p := range places {
		names[i] = p.Dataset
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// all returns the batch's transactions as one group.
func (b *batch) all() *group { return &group{members: b.members} }

// includeInSummaries makes the summaries cover some transactions that are in none of the batch's groups.
func (b *batch) includeInSummaries(members []member, runs *catalog.RunBatch) {
	for _, m := range members {
		b.uses[m.tx.Form] = m.use
	}
	for _, part := range partsOf(transactionsOf(members)) {
		runs.Set(part, 0)
	}
}

func transactionsOf(members []member) []*lineage.Transaction {
	txs := make([]*lineage.Transaction, len(members))
	for i, m := range members {
		txs[i] = m.tx
	}
	return txs
}

// flows returns one flow for each pair of datasets, script version and hop.
func (b *batch) flows() iter.Seq[*Flow] {
	all, maker := map[[5]string]*Flow{}, flowMakers.Get().(*flowMaker)
	defer flowMakers.Put(maker)
	for _, u := range b.uses {
		for f := range maker.flowsOf(u) {
			if earlier := all[f.identity()]; earlier != nil {
				earlier.widen(f)
			} else {
				all[f.identity()] = f
			}
		}
	}
	for _, f := range all {
		f.pack()
	}
	return maps.Values(all)
}

// summaries returns the changes to flows and to the catalog.
func (b *batch) summaries(runs *catalog.RunBatch) table.Changes {
	listing := catalog.Listing{Vacant: b.vacant}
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

// hash covers all that a question can tell of the form, but for how it names records.
func (u *formUse) hash() uint64 {
	if u.linkHash != 0 {
		return u.linkHash
	}
	text := []byte(u.Script.URI + "\xff" + u.Script.Version + "\xff" + string(u.Hop))
	for i, p := range u.Places {
		isSource := byte(0)
		if i < u.Sources {
			isSource = 1
		}
		text = lineage.Store{Place: p.Columns()}.AppendJSON(append(text, isSource))
		if p.Revision != "" || p.MatchedOn != nil {
			text = append(text, p.Encode()...)
		}
	}
	u.linkHash = xxhash.Sum64(append(text, u.Mapping()...))
	return u.linkHash
}

func (g *group) sorted() []member {
	byPosition := func(a, b member) int { return cmp.Or(a.position.Compare(b.position), a.index-b.index) }
	if !slices.IsSortedFunc(g.members, byPosition) {
		slices.SortFunc(g.members, byPosition)
	}
	return g.members
}

// A segment ends at whichever comes first.
const (
	segmentLength = 1000
	segmentBytes  = 1 << 20
	// Reading a segment costs by its forms, and a backfill may have a script version for each transaction.
	segmentVersions = 64
)

// Rows that pack to less than a byte each cost less than the items that point to them, so their segments are longer.
const regularLength = 4 * segmentLength

// segments cuts a group into segments of about equal length.
func (g *group) segments(yield func(packed) bool) {
	rest := g.sorted()
	regular := len(rest) > segmentLength
	for tried := !regular; len(rest) > 0; tried = true {
		length := segmentLength
		if regular && tried {
			length = regularLength
		}
		members, uses := cut(rest, length)
		id, data := segment.Encode(transactionsOf(members))
		regular = regular && len(data) <= len(members)
		if regular && !tried || !regular && len(members) > segmentLength {
			continue // with the other length
		}
		s := describe(members, uses)
		s.ID, s.data = id, data
		if !yield(s) {
			return
		}
		rest = rest[len(members):]
	}
}

// cut returns the first of the equal parts that some members need, with its forms. It ends early once it is full.
func cut(members []member, longest int) ([]member, map[*formUse]bool) {
	parts := (len(members) + longest - 1) / longest
	members = members[:(len(members)+parts-1)/parts]
	uses, bytes := map[*formUse]bool{}, segmentBytes
	var (
		versions []string
		previous *formUse
	)
	for i, m := range members {
		isNew := m.use != previous && !uses[m.use]
		if isNew && !slices.Contains(versions, m.use.Script.Version) {
			versions = append(versions, m.use.Script.Version)
		}
		if bytes <= 0 || len(versions) > segmentVersions {
			return members[:i], uses
		}
		bytes -= m.tx.DetailSize()
		if isNew {
			uses[m.use] = true
			bytes -= m.use.size
		}
		previous = m.use
	}
	return members, uses
}
