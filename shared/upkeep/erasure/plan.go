package erasure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/tombstone"
)

// A Plan is an erasure that has been worked out, and has changed nothing yet.
type Plan struct {
	Receipt
	db      table.DB
	request Request
	// key is that of the pseudonyms. Until Erase has the log's own, any will do.
	key      tombstone.Key
	subjects *subject.Set
	// asked holds the subjects of the request, and origin the one of those that each other subject descends from.
	asked  []*subject.Subject
	origin map[*subject.Subject]*subject.Subject
	// unknown holds the subjects of the request that match nothing.
	unknown map[*subject.Subject]bool
	names   names
	// pending holds the keys of the items that keep the subjects until the erasure is complete.
	pending []table.Key

	resolved map[string]resolution
	// searchDamage holds the damaged segments that may name a subject, and damage all.
	searchDamage, damage journal.DamageList
	// allStored means that the index lists the subjects in no segment that a failed writer never stored.
	allStored bool

	countedSegments map[string]bool
	countedIDs      map[lineage.ID]bool
	stops           map[stopKey]bool
	// derived holds the hops from dataset to dataset that matched_on has carried the subjects across.
	derived map[[2]string]bool
}

func newPlan(db table.DB, request Request) *Plan {
	p := &Plan{
		Receipt: Receipt{Forgotten: []query.Store{}, Stopped: []Stop{}},
		db:      table.Consistent(db), request: request, key: tombstone.NewKey(),
		origin: map[*subject.Subject]*subject.Subject{}, unknown: map[*subject.Subject]bool{}, resolved: map[string]resolution{},
		countedSegments: map[string]bool{}, countedIDs: map[lineage.ID]bool{}, stops: map[stopKey]bool{}, derived: map[[2]string]bool{},
	}
	p.subjects = subject.NewSet(func(key string) string { return p.key.Pseudonym(key) })
	return p
}

// Check refuses a request that Prepare would refuse at once: one that is invalid, names an unknown dataset, or is ambiguous.
func Check(ctx context.Context, db table.DB, request Request) error {
	p := newPlan(db, request)
	return p.addAsked(p.damage.Skip(ctx))
}

// Prepare finds what a request would erase, and takes over the subjects of any erasure that was cut off.
func Prepare(ctx context.Context, db table.DB, request Request) (*Plan, error) {
	if err := ingest.StoreDeferred(ctx, db); err != nil {
		return nil, err
	}
	p := newPlan(db, request)
	ctx = p.damage.Skip(ctx)
	for _, step := range []func(context.Context) error{p.addAsked, p.addUnfinished, p.addDownstream, p.findNames, p.survey, p.findUnknown} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p.describe()
	return p, nil
}

// PrepareToErase is Prepare for a caller that holds the lease. It also finds what a failed writer has left unlisted.
func PrepareToErase(ctx context.Context, db table.DB, request Request) (*Plan, error) {
	var damage journal.DamageList
	if err := journal.PrepareErasure(damage.Skip(ctx), db); err != nil {
		return nil, err
	}
	p, err := Prepare(ctx, db, request)
	if err == nil {
		p.damage.Add(damage.Names()...)
		p.describe()
	}
	return p, err
}

func (p *Plan) addAsked(ctx context.Context) error {
	if err := p.request.Validate(); err != nil {
		return err
	}
	for _, region := range p.request.Regions {
		s, err := p.newSubject(ctx, region.AtRevision(region.Revision), subject.During(p.request.window()))
		if err == nil {
			err = p.checkKnown(ctx, region.Dataset)
		}
		if err != nil {
			return err
		}
		if s.Period == subject.Always {
			s.NameKeys = subject.NameKeysOf(s, true)
		}
		if p.subjects.Add(s) {
			p.asked = append(p.asked, s)
		}
	}
	return p.checkUnambiguous(ctx)
}

// A resolution is what the catalog knows of a name.
type resolution struct {
	main string
	// logged holds the names that lie inside it.
	logged []string
	// unknown is a *query.Unknown if it was never logged.
	unknown error
}

func (p *Plan) resolve(ctx context.Context, place *lineage.Place) (resolution, error) {
	if known, ok := p.resolved[place.Dataset]; ok {
		return known, nil
	}
	r := resolution{main: place.Dataset, logged: []string{place.Dataset}}
	logged, main, err := query.Resolve(ctx, p.db, lineage.Store{Place: place.Bare()}.Region())
	_, unknown := errors.AsType[*query.Unknown](err)
	switch {
	case unknown:
		r.unknown = err
	case err != nil:
		return r, err
	default:
		r.main = main.Dataset
	}
	if len(logged) > 0 { // or only a directory that holds it was logged
		r.logged = logged
	}
	p.resolved[place.Dataset] = r
	return r, nil
}

// newSubject makes one even of an unknown dataset, since a writer may have failed before it got to the catalog.
func (p *Plan) newSubject(ctx context.Context, store lineage.Store, period subject.Period) (*subject.Subject, error) {
	r, err := p.resolve(ctx, store.Place)
	if err != nil {
		return nil, err
	}
	store.Place = store.In(r.main)
	return &subject.Subject{Region: store.Region(), Names: slices.Clip(r.logged), Period: period}, nil
}

// checkKnown refuses a resolved dataset that was never logged, unless a reject speaks of it or it was forgotten before.
func (p *Plan) checkKnown(ctx context.Context, dataset string) error {
	r := p.resolved[dataset]
	if r.unknown == nil {
		return nil
	}
	known, err := wasForgotten(ctx, p.db, dataset)
	if err == nil && !known {
		err = catalog.WholeRejects(ctx, p.db, "", func(reject catalog.Reject) bool {
			known = strings.Contains(reject.Text, dataset+`"`)
			return !known
		})
	}
	if err != nil || !known {
		return cmp.Or(err, r.unknown)
	}
	r.unknown = nil
	p.resolved[dataset] = r
	return nil
}

// survey counts what names the subjects, and lists the hops that the erasure does not take.
func (p *Plan) survey(ctx context.Context) error {
	stays := notAsked
	if p.request.Downstream {
		stays = sharedTarget
	}
	_, err := p.searchAll(ctx, func(pointer journal.Pointer, txs []lineage.Transaction) {
		p.count(pointer, txs, nil)
		for i := range txs {
			p.noteHops(&txs[i], stays)
		}
	})
	if err != nil {
		return err
	}
	if _, _, err := p.findRejects(ctx); err != nil {
		return err
	}
	return p.noteBlindSpots(ctx)
}

// findUnknown finds the records of the request of which the log has no trace, and which were not forgotten before.
func (p *Plan) findUnknown(ctx context.Context) error {
	found := map[*subject.Subject]bool{}
	for _, s := range p.subjects.All() {
		if p.subjects.Found(s) {
			found[cmp.Or(p.origin[s], s)] = true
		}
	}
	missing := slices.DeleteFunc(slices.Clone(p.asked), func(s *subject.Subject) bool { return found[s] || !s.HasRecords() })
	if len(missing) == 0 {
		return nil
	}
	earlier, err := tombstone.Open(ctx, p.db, lineage.Never)
	if err != nil {
		return err
	}
	for _, s := range missing {
		if earlier != nil && earlier.Forgot(s.Region) {
			p.Repeated++
		} else {
			p.unknown[s] = true
		}
	}
	return nil
}

// taken returns the subjects without those that match nothing. A mistyped key may be somebody else's, so it gets no tombstone.
func (p *Plan) taken() []*subject.Subject {
	return slices.DeleteFunc(slices.Clone(p.subjects.All()), func(s *subject.Subject) bool { return p.unknown[cmp.Or(p.origin[s], s)] })
}

// findRejects returns what is left of the rejects that mention a subject, and the values that go. It counts those in the receipt.
func (p *Plan) findRejects(ctx context.Context) (changed []catalog.Reject, values []tombstone.RejectDigest, err error) {
	matcher := p.subjects.RejectMatcher()
	err = catalog.WholeRejects(ctx, p.db, "", func(r catalog.Reject) bool {
		message := r.Message
		if r.Count > 0 { // it speaks of the first value only
			message = ""
		}
		kept, dropped := r.Without(func(text string) bool { return r.Truncated || matcher.Mentions(message, text) })
		if dropped == nil {
			return true
		}
		kept.Message = p.subjects.Mask(kept.Message)
		changed = append(changed, kept)
		for _, text := range dropped {
			values = append(values, tombstone.DigestReject(text))
		}
		return true
	})
	p.Rejects = len(values)
	return changed, values, err
}
