package erasure

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// Stop is a hop from a subject to a store that is not forgotten.
type Stop struct {
	From   string      `json:"from"`
	To     query.Store `json:"to"`
	Reason string      `json:"reason"`

	toDataset string
}

// The reasons for a Stop.
const (
	notAsked       = "it was not asked to go downstream"
	sharedSource   = "it was read together with other records"
	sharedTarget   = "other records fed it too, so it only loses its link to the subject"
	unclearRead    = "it may have read what the record held before or after the subject"
	unnamedSources = "the hop does not say which records it read"
	unnamedTargets = "the hop does not say which records it wrote"
	expired        = "the detail of this hop has expired"
	unlisted       = "the hop was not listed when the erasure began"
)

type stopKey struct{ from, to, reason string }

func (p *Plan) stop(from string, target lineage.Store, reason string) {
	key := stopKey{from, target.Dataset, reason}
	if !p.stops[key] {
		p.stops[key] = true
		p.Stopped = append(p.Stopped, Stop{from, target.WholeRecord().AppendJSON(nil), reason, target.Dataset})
	}
}

// noteHops lists the targets that a transaction fed from a subject, and that stay. An exact hop gets the given reason.
func (p *Plan) noteHops(t *lineage.Transaction, exact string) {
	from, obstacle := p.reads(t)
	if from == "" {
		return
	}
	for k := t.Sources; k < len(t.Places); k++ {
		target := t.Store(k)
		if p.subjects.Covers(t, k) || !target.HasRecords() && p.derived[[2]string{from, target.Dataset}] {
			continue
		}
		reason := exact
		if !target.Discrete() {
			reason = unnamedTargets
		}
		p.stop(from, target, cmp.Or(obstacle, reason))
	}
}

// reads returns the dataset of a subject that a transaction may have read. Unless a source
// holds only subjects' records, it also says why the hop is not exact.
func (p *Plan) reads(t *lineage.Transaction) (dataset, obstacle string) {
	for i, place := range t.On(lineage.Source) {
		if !p.subjects.Touches(place.Dataset) || t.IsSummary() {
			continue
		}
		rest, named := p.subjects.Strip(t, i)
		switch {
		case !place.HasRecords():
			dataset, obstacle = place.Dataset, unnamedSources
		case named != nil && rest == "":
			return place.Dataset, ""
		case named != nil:
			dataset, obstacle = place.Dataset, sharedSource
		case p.subjects.Meets(t.Store(i), lineage.Window{Since: t.Start(), Until: t.Time.Add(query.DefaultSlack)}):
			dataset, obstacle = place.Dataset, unclearRead
		}
	}
	return dataset, obstacle
}

// noteBlindSpots lists what no search for a subject finds: reads of the directories that hold it,
// hops whose detail has expired, and records that are named in other ways.
func (p *Plan) noteBlindSpots(ctx context.Context) error {
	names := p.subjects.Datasets()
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
			if !p.subjects.Touches(directory) {
				reasons[directory] = sharedSource
			}
		}
		entry := cmp.Or(resolver.Entry(name), new(catalog.Dataset))
		if !entry.ExpiredBefore.IsZero() {
			reasons[name] = expired
		}
		for _, records := range entry.Records {
			if !p.subjects.Searches(name, records) {
				p.Unmatched = append(p.Unmatched, Addressing{name, records})
			}
		}
	}
	return journal.NewReader(p.db).Flows(ctx, lineage.Source, slices.Collect(maps.Keys(reasons)), "", func(f *journal.Flow) (bool, error) {
		from, to := f.Datasets[lineage.Source], lineage.DatasetOf(f.Datasets[lineage.Target], f.Types[lineage.Target])
		blind := reasons[from] != expired || f.Window.Since < lineage.TimeOf(resolver.Entry(from).ExpiredBefore)
		if blind && !p.subjects.Erases(to.Dataset) {
			p.stop(from, lineage.Store{Place: to}, reasons[from])
		}
		return true, nil
	})
}
