package erasure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// Receipt says what an erasure takes, and what it leaves.
type Receipt struct {
	// Forgotten lists the first subjects, and Subjects counts them all.
	Forgotten []query.Store `json:"forgotten"`
	Subjects  int           `json:"subjects"`
	// Resumed counts those of an earlier erasure that was cut off.
	Resumed   int `json:"resumed,omitzero"`
	Removed   int `json:"removed"`   // transactions
	Rewritten int `json:"rewritten"` // transactions
	Rejects   int `json:"rejects"`
	// Stopped holds one hop for each pair of datasets and reason.
	Stopped []Stop `json:"stopped"`
	// Unmatched lists the other ways in which the subjects' datasets name records. Any of those may be a subject too.
	Unmatched []Addressing `json:"unmatched,omitempty"`
}

// Stop is a hop from a subject to a store that is not forgotten.
type Stop struct {
	From   string      `json:"from"`
	To     query.Store `json:"to"`
	Reason string      `json:"reason"`
}

// Addressing is one way to name the records of a dataset, such as `line` or `row("id")`.
type Addressing struct {
	Dataset string `json:"dataset"`
	Records string `json:"records"`
}

// The reasons for a Stop.
const (
	notAsked       = "it was not asked to go downstream"
	sharedSource   = "it was read together with other records"
	unnamedSources = "the hop does not say which records it read"
	unnamedTargets = "the hop does not say which records it wrote"
	expired        = "the detail of this hop has expired"
	unlisted       = "the hop was not listed when the erasure began"
)

const listed = 1000

func (p *Plan) stop(from string, target lineage.Store, reason string) {
	key := [...]string{from, target.Dataset, reason}
	if !p.stops[key] && !p.roster.covers(target) {
		p.stops[key] = true
		p.Stopped = append(p.Stopped, Stop{from, target.WholeRecord().AppendJSON(nil), reason})
	}
}

// noteHops lists the targets that transactions fed from a subject, and that stay. An exact hop gets the given reason.
func (p *Plan) noteHops(txs []lineage.Transaction, exact string) {
	for i := range txs {
		t := &txs[i]
		from, obstacle := p.reads(t)
		for k := t.Sources; k < len(t.Places) && from != ""; k++ {
			reason := exact
			if !t.Store(k).Discrete() {
				reason = unnamedTargets
			}
			p.stop(from, t.Store(k), cmp.Or(obstacle, reason))
		}
	}
}

// noteBlindSpots lists what no search for a subject finds: reads of the directories that hold it,
// hops whose detail has expired, and records that are named in other ways.
func (p *Plan) noteBlindSpots(ctx context.Context) error {
	names := slices.Sorted(maps.Keys(p.roster.datasets))
	resolver, _, err := catalog.Lookup(ctx, p.db, "", "")
	if err == nil {
		err = resolver.Load(ctx, names, true)
	}
	if err != nil {
		return err
	}
	reasons := map[string]string{}
	for _, name := range names {
		_, holding := resolver.Overlapping(name)
		for _, directory := range holding {
			if p.roster.datasets[directory] == nil {
				reasons[directory] = sharedSource
			}
		}
		entry := cmp.Or(resolver.Entry(name), new(catalog.Dataset))
		if !entry.ExpiredBefore.IsZero() {
			reasons[name] = expired
		}
		asked := p.roster.datasets[name].addressings
		for _, records := range entry.Records {
			if !asked[""] && !asked[strings.ToLower(records)] {
				p.Unmatched = append(p.Unmatched, Addressing{name, records})
			}
		}
	}
	return journal.NewReader(p.db).Flows(ctx, lineage.Source, slices.Collect(maps.Keys(reasons)), "", func(f *journal.Flow) (bool, error) {
		from, to := f.Datasets[lineage.Source], lineage.DatasetOf(f.Datasets[lineage.Target], f.Types[lineage.Target])
		if reasons[from] != expired || f.Window.Since < lineage.TimeOf(resolver.Entry(from).ExpiredBefore) {
			p.stop(from, lineage.Store{Place: to}, reasons[from])
		}
		return true, nil
	})
}

// count adds a segment to the receipt, and reports whether it names a subject.
// A transaction that is stored twice counts once, as far as a million ids reach.
func (p *Plan) count(txs []lineage.Transaction) (named bool) {
	for i := range txs {
		_, v := p.roster.judge(txs[i])
		if v == untouched {
			continue
		}
		named = true
		id := txs[i].ID()
		if p.counted[id] {
			continue
		}
		if len(p.counted) < 1<<20 {
			p.counted[id] = true
		}
		if v == removed {
			p.Removed++
		} else {
			p.Rewritten++
		}
	}
	return named
}

func (p *Plan) describe() {
	p.Subjects = len(p.roster.all)
	for _, s := range p.roster.all[:min(listed, p.Subjects)] {
		p.Forgotten = append(p.Forgotten, s.AppendJSON(nil))
	}
	p.sortStops()
}

func (p *Plan) sortStops() {
	slices.SortFunc(p.Stopped, func(a, b Stop) int {
		return cmp.Or(cmp.Compare(a.From, b.From), slices.Compare(a.To, b.To), cmp.Compare(a.Reason, b.Reason))
	})
}
