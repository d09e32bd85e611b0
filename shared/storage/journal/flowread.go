package journal

import (
	"context"
	"slices"

	"etlog/shared/access"
	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// FlowQuery says which flows to read.
type FlowQuery struct {
	Side     lineage.Side
	Datasets []string
	// From leaves out the flows whose other dataset comes before this name, and Prefix those whose other has another start.
	From, Prefix string
	// Accepts, if set, is asked whether a Merged flow will do. If not, its versions are read one by one.
	// Without it, no flow is merged.
	Accepts func(merged *Flow) bool
	// Versions, if any, are all that matter. Flows of others may still be visited.
	Versions []string
}

// A FlowVisitor takes a flow, and reports whether it wants more of that dataset's.
type FlowVisitor = func(*Flow) (more bool, err error)

// AnyMerged is the FlowQuery.Accepts of a question that has no window and no version.
func AnyMerged(*Flow) bool { return true }

// Flows visits the flows on one side of some datasets. Each dataset's come in the order of the
// other side's table.Clip, from that of the given name.
// Runs with different edges have different flows, so one script version may have several between two datasets.
func (r *Reader) Flows(ctx context.Context, side lineage.Side, datasets []string, from string, visit FlowVisitor) error {
	return r.FindFlows(ctx, FlowQuery{Side: side, Datasets: datasets, From: from}, visit)
}

// FindFlows is Flows, but may visit the older versions of a script as one Merged flow, at the cost of one.
// Where it must read them one by one after all, they may come out of order, or after visit has returned false.
func (r *Reader) FindFlows(ctx context.Context, q FlowQuery, visit FlowVisitor) error {
	return r.FindEach(ctx, []FlowQuery{q}, []FlowVisitor{visit})
}

// FindEach is FindFlows for several queries, each with its visitor, in the same round trips.
func (r *Reader) FindEach(ctx context.Context, queries []FlowQuery, visitors []FlowVisitor) error {
	view := access.From(ctx)
	if view != nil {
		return r.findMasked(ctx, view, queries, visitors)
	}
	var todo []flowRange
	for i, q := range queries {
		f := &flowFinder{FlowQuery: q, visit: visitors[i], todo: &todo}
		f.first, f.last = table.Clip(max(q.From, q.Prefix)), table.Clip(q.Prefix)+table.End+table.End
		if f.first <= f.last {
			f.begin()
		}
	}
	for len(todo) > 0 {
		batch := todo[:min(len(todo), table.Width)]
		todo = todo[len(batch):]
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

// The first page is short, since behind a few summaries come the many flows that they spare.
const shortPage, fullPage = 12, 256

type flowFinder struct {
	FlowQuery
	first, last string // the bounds of the flows' sort keys
	visit       FlowVisitor
	todo        *[]flowRange
}

// A flowRange is a range that is yet to be read, and what takes its page.
type flowRange struct {
	table.Range
	take func(table.Page) error
}

func (f *flowFinder) read(r table.Range, limit int, take func(table.Page) error) {
	r.Limit = limit
	*f.todo = append(*f.todo, flowRange{r, take})
}

func (f *flowFinder) begin() {
	for _, dataset := range f.Datasets {
		key := keyspaceOf(f.Side, dataset).key(flows, markSort)
		p := flowPartition{key.Table, key.Partition}
		switch {
		case f.Accepts == nil:
			f.read(p.between(f.first, f.last), fullPage, f.flowPage)
		case f.first == "":
			f.read(p.between("", ""), shortPage, f.firstPage)
		default:
			f.read(table.Only(key), 0, func(page table.Page) error {
				if isSummarized(page) {
					f.read(p.between(summaryPrefix+f.first, summaryPrefix+f.last), fullPage, f.summaryPage)
				} else {
					f.read(p.between(f.first, f.last), fullPage, f.flowPage)
				}
				return nil
			})
		}
	}
}

// isSummarized takes a page from the start of a partition.
func isSummarized(page table.Page) bool {
	return len(page.Items) > 0 && page.Items[0].Sort == markSort && markOf(page.Items[0]) == summarized
}

func (f *flowFinder) firstPage(page table.Page) error {
	if isSummarized(page) {
		return f.summaryPage(page)
	}
	return f.flowPage(page)
}

func (f *flowFinder) flowPage(page table.Page) error {
	for _, item := range page.Items {
		if !isFlow(item.Key) || len(item.Data) == 0 { // an empty one has lost all its runs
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
		f.read(*page.Rest, max(fullPage, page.Next().Limit), f.flowPage)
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
		page.Rest.To = summaryPrefix + f.last
		f.read(*page.Rest, max(fullPage, page.Next().Limit), f.summaryPage)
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
		f.read(pairOf(item.Key).flows(), fullPage, f.flowPage)
		return true, nil
	}
	for _, key := range lookups {
		f.read(table.Only(key), 0, f.flowPage)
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
