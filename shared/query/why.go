package query

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Why works in three steps:
//
//  1. A question asks which writes of a store some reading saw (lastwrite.go, by the rules in replace.go).
//  2. Those writes are grouped (writegroup.go). Each source of a group is a question of the next level,
//     with the times at which the group read it.
//  3. The questions become a graph, in which like records are folded into one node (whygraph.go).

// WhyOptions shape the answer of Why.
type WhyOptions struct {
	// Depth is the most hops from the start, or 0 for any number.
	Depth int
	Slack time.Duration
	// Expand gives every record a node of its own.
	Expand bool
}

// Why explains the selection by its last write, then each source by the writes that this one saw,
// and so on. The window, script and version choose the first write only.
func Why(ctx context.Context, db table.DB, sel Selection, options WhyOptions) (Graph, error) {
	return ask(ctx, db, sel, func(s *scope) (Graph, error) {
		y := &whySearch{view: s.view, WhyOptions: options, subjects: map[string]*subject{}}
		first, err := y.begin(ctx, s)
		if err == nil {
			err = y.follow(ctx, first)
		}
		if err != nil {
			return Graph{}, err
		}
		return y.graph(ctx, first)
	})
}

// A whySearch is Why under way.
type whySearch struct {
	*view
	WhyOptions
	subjects map[string]*subject // by identity
	reason   string              // why the answer is cut
}

// A subject is a store that the search has reached.
type subject struct {
	lineage.Store
	spellings
	identity  string
	questions map[questionKey]*question
	// groups holds each group of writes once, however many questions find it.
	groups map[groupKey]*writeGroup
	// allEarlier is the question that stands for the rest of a loop.
	allEarlier *question
}

// A question asks which writes of a subject, in one of its spellings, were seen by some readings.
type question struct {
	subject  *subject
	store    lineage.Store
	readings *readings
	slack    time.Duration
	// filter has the window, script and version. Only the first questions have one.
	filter Selection
	parent *question

	// restated replaces the question, if its rows turned out to be logged by another key.
	restated []*question
	lookedUp bool
	finding
}

type questionKey struct {
	place    *lineage.Place
	first    reading
	last     lineage.Time
	readings int
}

// asOf returns the reading of a person who asks about a moment.
func asOf(moment lineage.Time) *readings {
	rs := new(readings)
	rs.read(reading{work{ordinal: lineage.NoOrdinal}, moment, moment})
	return rs
}

// begin answers the first question. A write that is dated in the future must not stay the last one until then.
func (y *whySearch) begin(ctx context.Context, s *scope) (*question, error) {
	const furthestZone = 24 * time.Hour
	answerAsOf := func(moment lineage.Time) (*question, error) {
		q, _ := y.question(y.asLogged(s.Region.Store), asOf(moment), 0, nil)
		q.filter = s.Selection
		return q, y.answerAll(ctx, []*question{q})
	}
	q, err := answerAsOf(s.Window.Until.Add(-1))
	horizon := lineage.TimeOf(y.began.Add(furthestZone))
	inFuture := func(g *writeGroup) bool { return g.last > horizon }
	if err != nil || s.Window.Until != lineage.Forever || !slices.ContainsFunc(q.groups, inFuture) {
		return q, err
	}
	present, err := answerAsOf(horizon)
	if err != nil || len(present.groups) == 0 {
		return q, err
	}
	for _, g := range q.groups {
		if inFuture(g) {
			present.perhaps = append(present.perhaps, g)
			present.notes = []string{"A write is dated in the future, so it is not taken for the last one."}
		}
	}
	return present, nil
}

// follow goes level by level from an answered question.
func (y *whySearch) follow(ctx context.Context, first *question) error {
	level := first.answers()
	for depth := 1; len(level) > 0; depth++ {
		var next []*question
		for _, q := range level {
			next = append(next, y.askSources(q, depth)...)
		}
		if err := y.answerAll(ctx, next); err != nil {
			return err
		}
		level = nil
		for _, q := range next {
			level = append(level, q.answers()...)
		}
	}
	return nil
}

// answers returns the questions that hold this one's answer.
func (q *question) answers() []*question {
	if q.restated != nil {
		return q.restated
	}
	return []*question{q}
}

// askSources returns the new questions that the sources of an answer raise.
func (y *whySearch) askSources(q *question, depth int) (next []*question) {
	for i, found := range q.groups {
		known := q.subject.groups[found.key]
		if known != nil {
			q.groups[i] = known
			continue
		}
		q.subject.groups[found.key] = found
		if len(found.inputs) > 0 && (y.Depth > 0 && depth > y.Depth || depth > MaxNodes) {
			found.inputs = nil
			y.truncate(pastDepth(depth - 1))
		}
		for _, in := range found.sortedInputs() {
			next = append(next, y.askInput(q, found, in)...)
		}
	}
	return next
}

func (y *whySearch) askInput(q *question, g *writeGroup, in *input) (fresh []*question) {
	for _, store := range in.spellings {
		if len(y.subjects) >= maxReached && store.HasRecords() { // the trail goes on by columns
			store, in.coarser = lineage.Store{Place: store.Columns()}, true
		}
		if g.includesEarlierRuns() && identityOf(store) == q.subject.identity {
			in.questions = append(in.questions, q) // the job reads its own target
			continue
		}
		source, isNew := y.question(store, &in.readings, in.slack, q)
		in.questions = append(in.questions, source)
		if isNew {
			fresh = append(fresh, source)
		}
	}
	return fresh
}

// question returns the question about a store and some readings, and whether it is new.
func (y *whySearch) question(store lineage.Store, rs *readings, slack time.Duration, parent *question) (_ *question, isNew bool) {
	subject := y.subjectOf(store)
	store, _ = subject.spell(store)
	_, last := rs.bounds()
	inLoop := parent.passes(subject) >= maxRounds
	if inLoop {
		q := subject.allEarlier
		if q != nil && q.end() >= last {
			return q, false
		}
		rs = new(readings)
		rs.read(reading{work{ordinal: lineage.NoOrdinal}, lineage.Never, last})
		slack = 0
	}
	key := questionKey{store.Place, rs.intervals[0].item, last, len(rs.intervals)}
	q := subject.questions[key]
	if q != nil {
		return q, false
	}
	q = &question{subject: subject, store: store, readings: rs, slack: slack, filter: Selection{Window: lineage.Always}, parent: parent}
	subject.questions[key] = q
	if inLoop {
		subject.allEarlier = q
	}
	return q, true
}

// maxRounds is how often a loop of jobs is followed run by run. All its earlier runs are then asked about at once.
const maxRounds = 3

// passes counts the questions about a subject from this one back to the first.
func (q *question) passes(s *subject) (count int) {
	for ; q != nil; q = q.parent {
		if q.subject == s {
			count++
		}
	}
	return count
}

func (y *whySearch) subjectOf(store lineage.Store) *subject {
	store.Rest = ""
	identity := identityOf(store)
	s := y.subjects[identity]
	if s == nil {
		s = &subject{Store: store, identity: identity, questions: map[questionKey]*question{}, groups: map[groupKey]*writeGroup{}}
		y.subjects[identity] = s
	}
	s.Store = plainer(s.Store, store)
	return s
}

func (q *question) end() lineage.Time {
	_, end := q.readings.bounds()
	return end
}

func (y *whySearch) truncate(reason string) {
	if y.reason == "" || IsPastDepth(y.reason) {
		y.reason = reason
	}
}

// answerAll answers questions side by side, with one search for those that name the records of a dataset alike.
func (y *whySearch) answerAll(ctx context.Context, questions []*question) error {
	names := map[string]bool{}
	for _, q := range questions {
		names[q.store.Dataset] = true
	}
	if err := y.resolver.Load(ctx, slices.Sorted(maps.Keys(names)), true); err != nil {
		return err
	}
	questions, err := y.restate(ctx, questions)
	if err != nil {
		return err
	}
	batches := map[[2]string][]*question{}
	for _, q := range questions {
		key := [2]string{q.store.Dataset, q.store.Addressing()}
		batches[key] = append(batches[key], q)
	}
	var finders []*writeFinder
	reads, readsCtx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for _, batch := range batches {
		f := y.newWriteFinder(batch)
		finders = append(finders, f)
		reads.Go(func() error { return f.answer(readsCtx) })
	}
	err = reads.Wait()
	if slices.ContainsFunc(finders, func(f *writeFinder) bool { return f.timedOut }) {
		y.truncate(outOfTime)
	}
	var byKey []*question
	for _, q := range questions {
		byKey = append(byKey, y.restateAs(q, q.rows)...)
	}
	if err != nil || byKey == nil {
		return err
	}
	return y.answerAll(ctx, byKey)
}

// restateAs asks about some stores in place of a question's own, and returns the questions that are new.
func (y *whySearch) restateAs(q *question, stores []lineage.Store) (fresh []*question) {
	for _, store := range stores {
		keyed, isNew := y.question(store, q.readings, q.slack, q.parent)
		q.restated = append(q.restated, keyed)
		if isNew {
			keyed.filter = q.filter
			fresh = append(fresh, keyed)
		}
	}
	return fresh
}

// restate asks for rows by the key that they were logged by, where that can be known. It returns the questions to answer.
func (y *whySearch) restate(ctx context.Context, questions []*question) (open []*question, err error) {
	scopes := map[string]*scope{}
	for _, q := range questions {
		y.lookups.noteRead(q.store.Dataset, q.end())
		if scopes[q.store.Dataset] == nil {
			scopes[q.store.Dataset] = y.scope(Selection{Region: q.store.Region()})
		}
		stores, lookedUp := scopes[q.store.Dataset].byLoggedKeys(q.store)
		if len(stores) == 0 {
			q.notes = append(q.notes, noSuchRow)
			// Unless the table has changed since, there was none then either.
			changed, err := y.writtenAfter(ctx, q.store.Dataset, q.end())
			if err != nil {
				return nil, err
			}
			if !changed {
				continue
			}
		}
		if len(stores) == 0 || len(stores) == 1 && stores[0] == q.store {
			open = append(open, q)
			continue
		}
		q.lookedUp = lookedUp
		open = append(open, y.restateAs(q, stores)...)
	}
	return open, nil
}

const noSuchRow = "No row has these values now."
