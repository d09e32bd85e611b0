package query

import (
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// mostUnfoldedRecords is how many like records one write may read before they become one node.
const mostUnfoldedRecords = 10

// A fold is what becomes one node: the questions about a subject, or about many like ones.
type fold struct {
	claim     // its store is the node's
	questions []*question
	subjects  int
	files     int
	members   []*subject
}

// fold returns the nodes to show for the inputs of a group.
func (b *whyGraph) fold(inputs []*input) []*fold {
	var singles []*fold
	bySubject := map[*subject]*fold{}
	for _, in := range inputs {
		for _, asked := range in.questions {
			for _, q := range asked.answers() {
				c := in.claim
				c.store, c.LookedUp = q.subject.Store, c.LookedUp || asked.lookedUp
				f := bySubject[q.subject]
				if f == nil {
					f = &fold{claim: c, subjects: 1, members: []*subject{q.subject}}
					bySubject[q.subject], singles = f, append(singles, f)
				}
				f.merge(c)
				f.questions = append(f.questions, q)
			}
		}
	}
	if b.Expand {
		return singles
	}
	return foldLike(foldLike(singles, fileLikeness, foldFiles), recordLikeness, foldRecords)
}

// A likeness is equal for subjects that may share a node.
type likeness struct {
	place, fields string
	indirect      bool
}

func fieldsOf(store lineage.Store) string {
	return identityOf(lineage.Store{Place: store.Columns().In("")})
}

func fileLikeness(f *fold) (_ likeness, foldable bool) {
	directories := directoriesOf(f.store.Dataset)
	if directories == nil {
		return likeness{}, false
	}
	return likeness{directories[len(directories)-1], fieldsOf(f.store), f.indirect}, true
}

func recordLikeness(f *fold) (_ likeness, foldable bool) {
	if f.subjects > 1 || f.store.Address == lineage.Whole {
		return likeness{}, false
	}
	// All but the record must be equal: lines of another sheet or revision are other lines.
	first := f.store
	first.Record = strings.Repeat("1\n", strings.Count(first.Addressing(), `","`)) + "1"
	return likeness{identityOf(first), "", f.indirect}, true
}

// foldLike replaces each set of like folds by the one that join makes of it, if any. The order stays.
func foldLike(folds []*fold, likenessOf func(*fold) (likeness, bool), join func([]*fold) *fold) (kept []*fold) {
	if len(folds) <= mostUnfoldedRecords {
		return folds
	}
	var sets [][]*fold
	setOf := map[likeness]int{}
	for _, f := range folds {
		like, foldable := likenessOf(f)
		i, known := setOf[like]
		if !known || !foldable {
			i, sets = len(sets), append(sets, nil)
			setOf[like] = i
		}
		sets[i] = append(sets[i], f)
	}
	for _, set := range sets {
		joined := join(set)
		if joined != nil {
			set = []*fold{joined}
		}
		kept = append(kept, set...)
	}
	return kept
}

// joinFolds returns one fold for several. It is only as exact as the least of them.
func joinFolds(folds []*fold) *fold {
	joined := &fold{claim: folds[0].claim}
	for _, f := range folds {
		joined.questions, joined.members = append(joined.questions, f.questions...), append(joined.members, f.members...)
		joined.match, joined.coarser = min(joined.match, f.match), joined.coarser || f.coarser
		joined.Derived, joined.LookedUp = joined.Derived || f.Derived, joined.LookedUp || f.LookedUp
	}
	joined.subjects = len(joined.members)
	return joined
}

func foldRecords(folds []*fold) *fold {
	if len(folds) <= mostUnfoldedRecords {
		return nil
	}
	joined := joinFolds(folds)
	stores := make([]lineage.Store, len(folds))
	for i, f := range folds {
		stores[i] = f.store
	}
	store, joins := lineage.JoinRecords(stores)
	if !joins {
		store = lineage.Store{Place: stores[0].Columns()}
	}
	joined.store = store
	return joined
}

// foldFiles folds many files into the deepest directory that holds them all.
func foldFiles(folds []*fold) *fold {
	files := map[string]bool{}
	for _, f := range folds {
		files[f.store.Dataset] = true
	}
	if len(files) <= mostUnfolded {
		return nil
	}
	directories := directoriesOf(folds[0].store.Dataset)
	for file := range files {
		for len(directories) > 1 && !liesIn(file, directories[0]) {
			directories = directories[1:]
		}
	}
	joined := joinFolds(folds)
	joined.store = lineage.Store{Place: joined.store.Columns().In(directories[0])}
	joined.files = len(files)
	return joined
}

// id is that of the fold's store, if that says all that it holds.
func (f *fold) id() string {
	if f.subjects == 1 || f.store.HasRecords() {
		return idOf(f.store, identityOf(f.store))
	}
	var identities strings.Builder
	for _, s := range f.members {
		identities.WriteString(s.identity)
	}
	return f.store.Dataset + "#" + table.Digest(identities.String())
}

func (f *fold) node(id string) Node {
	n := Node{ID: id, Store: storeJSON(f.store), Files: f.files}
	folded := &Folded{Records: f.store.RecordCount()}
	if f.subjects > 1 && !f.store.HasRecords() {
		for _, s := range f.members {
			folded.Records += s.RecordCount()
			if s.HasRecords() && len(folded.First) < mostUnfoldedRecords {
				folded.First = append(folded.First, storeJSON(s.Store))
			}
		}
	}
	if folded.Records > mostUnfoldedRecords {
		n.Folded = folded
	}
	return n
}

// sumByScript joins the groups of the subjects of a folded node.
func sumByScript(groups []*writeGroup) (sums []*writeGroup) {
	type key struct {
		script   scriptKey
		hop      lineage.Hop
		noWrites bool
		maybe    bool
	}
	byKey, seen := map[key]*writeGroup{}, map[*writeGroup]bool{}
	for _, g := range groups {
		if seen[g] {
			continue
		}
		seen[g] = true
		k := key{keyOfScript(g.script), g.hop, g.writes == nil, g.maybe}
		if byKey[k] == nil {
			byKey[k] = &writeGroup{script: g.script, hop: g.hop, first: g.first, last: g.last, exact: true, maybe: g.maybe}
			sums = append(sums, byKey[k])
		}
		byKey[k].add(g)
	}
	for _, g := range sums {
		g.writes = distinctWrites(g.writes)
		switch {
		case len(g.writes) < 2:
		case g.writes[0].store.HasRecords() || g.writes[0].store.Dataset != g.writes[1].store.Dataset:
			g.sum = ofParts
		default:
			g.sum = ofRuns
		}
	}
	return sums
}

func (g *writeGroup) add(other *writeGroup) {
	if other.last > g.last {
		g.script, g.last = other.script, other.last
	}
	g.first, g.writes = min(g.first, other.first), append(g.writes, other.writes...)
	g.exact, g.partial = g.exact && other.exact, g.partial || other.partial
	for _, in := range other.inputs {
		own := g.input(in.claim)
		own.questions = append(own.questions, in.questions...)
	}
}
