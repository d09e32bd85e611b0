package query

import (
	"slices"
	"time"

	"etlog/shared/lineage"
)

// Expiry says that an answer lacks what retention has taken.
type Expiry struct {
	ExpiredBefore time.Time `json:"expired_before,omitzero" required:"false" doc:"Record detail older than this has expired, and is missing from the answer."`
}

// expiry tells of the records that some loaded datasets have lost in the question's window.
func (v *view) expiry(datasets ...string) (e Expiry) {
	for _, dataset := range datasets {
		for _, name := range slices.Concat(v.resolver.Overlapping(dataset)) {
			entry := v.resolver.Entry(name)
			if entry != nil && entry.ExpiredBefore.After(e.ExpiredBefore) && lineage.TimeOf(entry.ExpiredBefore) > v.since {
				e.ExpiredBefore = entry.ExpiredBefore
			}
		}
	}
	return e
}

// withRecords lists the datasets whose records are in the graph.
func (d *graphBuilder) withRecords() (datasets []string) {
	for _, n := range d.order {
		if n.HasRecords() {
			datasets = append(datasets, n.Dataset)
		}
	}
	slices.Sort(datasets)
	return slices.Compact(datasets)
}
