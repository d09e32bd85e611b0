package erasure

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Status says how an erasure stands.
type Status string

// The statuses.
const (
	Queued Status = "queued"
	Done   Status = "done"
	// Partial is an erasure with records that match nothing, or that a damaged segment may still hold.
	Partial Status = "partial"
	// NotFound is one of which nothing matched.
	NotFound Status = "not_found"
	Refused  Status = "refused"
)

// A Record is the receipt of an erasure as the log keeps it: without any key, and without the name of a forgotten dataset.
type Record struct {
	ID         string    `json:"id"`
	Status     Status    `json:"status" enum:"queued,done,partial,not_found,refused"`
	Requested  time.Time `json:"requested"`
	Finished   time.Time `json:"finished,omitzero" required:"false"`
	Downstream bool      `json:"downstream"`
	Counts
	NotFound int          `json:"not_found,omitempty,omitzero" doc:"How many of the records that were asked for match nothing."`
	Datasets []string     `json:"datasets,omitempty" doc:"The first of those that lost records."`
	Stopped  []StoppedHop `json:"stopped,omitempty" doc:"The first of the hops that were not taken."`
	Damaged  []string     `json:"damaged,omitempty" doc:"The segments that could not be read."`
	Reason   string       `json:"reason,omitempty" doc:"Why it was refused."`
}

// StoppedHop is a Stop between two datasets.
type StoppedHop struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
}

// ErrNoRecord means that no erasure has the given id.
var ErrNoRecord = errors.New("no erasure has this id: `etlog erasures` lists them")

// NewRecord returns that of a request which has just been made. Ids order by time.
func NewRecord(request Request) Record {
	now := time.Now().UTC().Truncate(time.Millisecond)
	id := now.Format("20060102T150405.000Z") + "-" + strings.ToLower(rand.Text()[:6])
	return Record{ID: id, Status: Queued, Requested: now, Downstream: request.Downstream}
}

const forgottenName = "[forgotten]"

// Complete fills in a record from a plan that has been carried out.
func (p *Plan) Complete(r Record) Record {
	const most, longest = 100, 1000
	name := func(dataset string) string {
		if p.subjects.Erases(dataset) || slices.Contains(p.names.datasets, dataset) {
			return forgottenName
		}
		return table.ClipTo(dataset, longest)
	}
	r.Finished, r.Counts, r.NotFound = time.Now().UTC().Truncate(time.Millisecond), p.Counts, len(p.unknown)
	r.Damaged = p.Damaged[:min(most, len(p.Damaged))]
	switch {
	case len(p.unknown) == len(p.asked) && !p.Incomplete:
		r.Status = NotFound
	case len(p.unknown) > 0 || p.Incomplete:
		r.Status = Partial
	default:
		r.Status = Done
	}
	for _, s := range p.taken() {
		if len(r.Datasets) < most && !slices.Contains(r.Datasets, name(s.Dataset)) {
			r.Datasets = append(r.Datasets, name(s.Dataset))
		}
	}
	for _, stop := range p.Stopped[:min(most, len(p.Stopped))] {
		r.Stopped = append(r.Stopped, StoppedHop{name(stop.From), name(stop.toDataset), stop.Reason})
	}
	return r
}

func recordKey(id string) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.ErasureReceipt.Partition, Sort: id}
}

// Keep stores records in place of those with their ids.
func Keep(ctx context.Context, db table.DB, records ...Record) error {
	items := make([]table.Item, len(records))
	for i, r := range records {
		data, err := pack.ErasureReceipt.Marshal(r)
		if err != nil {
			return err
		}
		items[i] = table.Item{Key: recordKey(r.ID), Data: data}
	}
	return db.Put(ctx, items)
}

// FindRecord returns the record with an id that may come from a user.
func FindRecord(ctx context.Context, r table.Reader, id string) (Record, error) {
	items, err := r.Get(ctx, []table.Key{recordKey(table.Clip(strings.ToValidUTF8(id, "?")))}, true)
	if err != nil || len(items) == 0 {
		return Record{}, cmp.Or(err, ErrNoRecord)
	}
	return pack.Unmarshal[Record](pack.ErasureReceipt, items[0].Data)
}

// Records visits the records newest first, from behind an id until visit returns false.
func Records(ctx context.Context, r table.Reader, after string, visit func(Record) bool) error {
	all := table.Range{Table: table.Catalog, Partition: pack.ErasureReceipt.Partition, Descending: true, Consistent: true, Limit: 128}
	all.To = table.Clip(strings.ToValidUTF8(after, "?"))
	return table.Each(ctx, r, []table.Range{all}, func(item table.Item) (bool, error) {
		if item.Sort == after {
			return true, nil
		}
		record, err := pack.Unmarshal[Record](pack.ErasureReceipt, item.Data)
		return err == nil && visit(record), err
	})
}

// maskRecords takes the names of datasets that are gone out of the records of earlier erasures.
func maskRecords(ctx context.Context, db table.DB, gone map[string]bool) error {
	var changed []Record
	err := Records(ctx, db, "", func(r Record) bool {
		names := make([]*string, 0, len(r.Datasets)+2*len(r.Stopped))
		for i := range r.Datasets {
			names = append(names, &r.Datasets[i])
		}
		for i := range r.Stopped {
			names = append(names, &r.Stopped[i].From, &r.Stopped[i].To)
		}
		names = slices.DeleteFunc(names, func(name *string) bool { return !gone[*name] })
		for _, name := range names {
			*name = forgottenName
		}
		if len(names) > 0 {
			changed = append(changed, r)
		}
		return true
	})
	if err != nil {
		return err
	}
	return Keep(ctx, db, changed...)
}
