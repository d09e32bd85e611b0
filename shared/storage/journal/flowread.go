package journal

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// FlowQuery says which flows to read.
type FlowQuery struct {
	Side     lineage.Side
	Datasets []string
	// From leaves out the flows whose other dataset comes before this name.
	From string
	// Accepts, if set, is asked whether a Merged flow will do. If not, its versions are read one by one.
	// Without it, no flow is merged.
	Accepts func(merged *Flow) bool
	// Versions, if any, are all that matter. Flows of others may still be visited.
	Versions []string
}

// AnyMerged is the FlowQuery.Accepts of a question that has no window and no version.
func AnyMerged(*Flow) bool { return true }

// Flows visits the flows on one side of some datasets. Each dataset's come in the order of the
// other side's table.Clip, from that of the given name, until visit returns false.
// Runs with different edges have different flows, so one script version may have several between two datasets.
func (r *Reader) Flows(ctx context.Context, side lineage.Side, datasets []string, from string, visit func(*Flow) (bool, error)) error {
	return r.FindFlows(ctx, FlowQuery{Side: side, Datasets: datasets, From: from}, visit)
}

// FindFlows is Flows, but may visit the older versions of a script as one Merged flow, at the cost of one.
// Where it must read them one by one after all, they may come out of order, or after visit has returned false.
func (r *Reader) FindFlows(ctx context.Context, q FlowQuery, visit func(*Flow) (bool, error)) error {
	f := &flowFinder{FlowQuery: q, visit: visit}
	for _, dataset := range q.Datasets {
		partition := keyspaceOf(q.Side, dataset).between(flows, "", "")
		if q.Accepts == nil {
			f.readFlows(partition, table.Clip(q.From))
			continue
		}
		// The page is short, since behind a few summaries come the many flows that they spare.
		partition.Limit = shortPage
		if q.From != "" {
			partition.Limit = 1
		}
		f.todo = append(f.todo, flowRange{partition, f.firstPage})
	}
	for len(f.todo) > 0 {
		batch := f.todo[:min(len(f.todo), table.Width)]
		f.todo = f.todo[len(batch):]
		ranges := make([]table.Range, len(batch))
		for i := range batch {
			ranges[i] = batch[i].Range
		}
		pages, err := r.db.Query(ctx, ranges...)
		if err != nil {
			return err
		}
		for i, page := range pages {
			if err := batch[i].take(page); err != nil {
				return err
			}
		}
	}
	return nil
}

const shortPage, fullPage = 12, 256

type flowFinder struct {
	FlowQuery
	visit func(*Flow) (bool, error)
	todo  []flowRange
}

// A flowRange is a range that is yet to be read, and what takes its page.
type flowRange struct {
	table.Range
	take func(table.Page) error
}

func (f *flowFinder) readFlows(r table.Range, from string) {
	r.From, r.After, r.Limit = from, nil, fullPage
	f.todo = append(f.todo, flowRange{r, f.flowPage})
}

// firstPage goes on with the partition's summaries if it is marked as having all, and otherwise with its flows.
func (f *flowFinder) firstPage(page table.Page) error {
	summaries := len(page.Items) > 0 && page.Items[0].Sort == markSort && markOf(page.Items[0]) == summarized
	switch {
	case f.From == "" && summaries:
		return f.summaryPage(page)
	case f.From == "" && page.Rest != nil:
		page.Rest.Limit = fullPage / 4
		return f.flowPage(page)
	case f.From == "" || page.Rest == nil:
		return f.flowPage(page)
	case summaries:
		rest := *page.Rest
		rest.From, rest.To, rest.After, rest.Limit = summaryPrefix+table.Clip(f.From), summariesEnd, nil, fullPage
		f.todo = append(f.todo, flowRange{rest, f.summaryPage})
	default:
		f.readFlows(*page.Rest, table.Clip(f.From))
	}
	return nil
}

func (f *flowFinder) flowPage(page table.Page) error {
	for _, item := range page.Items {
		if !isFlow(item.Key) || len(item.Data) == 0 || item.Sort < table.Clip(f.From) { // an empty one has lost all its runs
			continue
		}
		flow, _, err := decodeFlow(item.Data)
		if err != nil {
			return err
		}
		if more, err := f.visit(&flow); err != nil || !more {
			return err
		}
	}
	if page.Rest != nil {
		f.todo = append(f.todo, flowRange{page.Next(), f.flowPage})
	}
	return nil
}

func (f *flowFinder) summaryPage(page table.Page) error {
	for _, item := range page.Items {
		if item.Sort > summariesEnd {
			return nil
		}
		if isFlow(item.Key) || item.Sort == markSort {
			continue
		}
		if more, err := f.visitSummary(item); err != nil || !more {
			return err
		}
	}
	if page.Rest != nil {
		rest := page.Next()
		rest.To = summariesEnd
		f.todo = append(f.todo, flowRange{rest, f.summaryPage})
	}
	return nil
}

func (f *flowFinder) visitSummary(item table.Item) (more bool, err error) {
	s, err := decodeSummary(item.Data)
	if err != nil {
		return false, err
	}
	older, lookups, enough := f.olderFlows(s)
	if !enough {
		all := pairOf(item.Key).flows()
		f.readFlows(all, all.From)
		return true, nil
	}
	for _, key := range lookups {
		f.todo = append(f.todo, flowRange{table.Only(key), f.flowPage})
	}
	for _, flow := range slices.Concat(older, s.recentFlows()) {
		if more, err := f.visit(flow); err != nil || !more {
			return false, err
		}
	}
	return true, nil
}

// olderFlows returns what stands for the older versions in a summary: its merged flows, or the keys that the
// wanted versions would have. It reports false if neither will do.
func (f *flowFinder) olderFlows(s *flowSummary) (merged []*Flow, lookups []table.Key, enough bool) {
	if s.state != summaryReady {
		return nil, nil, false
	}
	if f.Versions == nil {
		return s.older, nil, !slices.ContainsFunc(s.older, func(flow *Flow) bool { return !f.Accepts(flow) })
	}
	for _, flow := range s.older {
		for _, version := range f.Versions {
			wanted := *flow
			wanted.Script.Version = version
			key, err := wanted.storedKey(f.Side)
			if err != nil {
				return nil, nil, false
			}
			_, recent := s.recent[digestOf(key)]
			if !recent && !slices.Contains(lookups, key) {
				lookups = append(lookups, key)
			}
		}
	}
	return nil, lookups, true
}

// storedKey is where a flow that was read is stored.
func (f *Flow) storedKey(side lineage.Side) (table.Key, error) {
	if !f.ofRuns {
		return f.key(side), nil
	}
	_, err := f.Edges()
	return f.route().key(side), err
}
