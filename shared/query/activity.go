package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Activity says when a dataset was written, how much, and by what.
type Activity struct {
	Start     time.Time     `json:"start,omitzero" required:"false" doc:"When the first step begins. Absent if nothing wrote the dataset."`
	Step      int           `json:"step" doc:"The seconds in a step."`
	Writes    []int         `json:"writes" nullable:"false" doc:"The number of transactions in each step."`
	Versions  []VersionSpan `json:"versions" nullable:"false" doc:"The script versions that wrote it, by their first write."`
	Estimated bool          `json:"estimated,omitempty" doc:"There were too many transactions to count. Each stored batch is spread evenly over its time, and one that was sent again in other company counts again."`
	Truncated bool          `json:"truncated,omitempty" doc:"Older writes or versions are missing. Narrow the window."`
	Expiry
}

// VersionSpan is the time in which one script version wrote a dataset, rounded outward to the minute.
type VersionSpan struct {
	Script lineage.Script `json:"script" doc:"Without its code."`
	First  time.Time      `json:"first"`
	Last   time.Time      `json:"last"`
}

// The limits of an Activity.
const (
	maxSteps        = 100
	maxVersionSpans = 200
	maxReferences   = 50_000
	countedWrites   = 20_000 // more are estimated from references
	countedSegments = 200
)

// Writes sums up the writes of a dataset in the selection's window. Declared lineage is no write.
// Of expired writes, only the summaries are left to count.
func Writes(ctx context.Context, db table.DB, sel Selection) (Activity, error) {
	return ask(ctx, db, sel, func(s *scope) (Activity, error) {
		a := Activity{Writes: []int{}, Versions: []VersionSpan{}, Expiry: s.expiry(s.Region.Dataset)}
		window, err := a.addVersions(ctx, s)
		if err == nil && len(a.Versions) > 0 {
			err = a.addWrites(ctx, s, window)
		}
		a.Truncated = a.Truncated || s.timedOut
		return a, err
	})
}

// addVersions returns the window that holds all the writes.
func (a *Activity) addVersions(ctx context.Context, s *scope) (lineage.Window, error) {
	all, windows := lineage.Window{Since: lineage.Forever, Until: lineage.Never}, map[lineage.Script]lineage.Window{}
	err := s.journal.Flows(ctx, lineage.Target, s.names, "", func(f *journal.Flow) (bool, error) {
		if f.Hop != lineage.Declared && s.Window.Meets(f.Window) {
			script, w := lineage.Script{URI: f.Script.URI, Version: f.Script.Version}, f.Window.Intersect(s.Window)
			windows[script], all = cmp.Or(windows[script], w).Hull(w), all.Hull(w)
		}
		return !s.outOfTime(), nil
	})
	scripts := slices.SortedFunc(maps.Keys(windows), func(x, y lineage.Script) int {
		return cmp.Or(cmp.Compare(windows[x].Since, windows[y].Since), cmp.Compare(x.URI, y.URI), cmp.Compare(x.Version, y.Version))
	})
	size := 0
	for _, script := range slices.Backward(scripts) {
		size += scriptSize(script)
		if len(a.Versions) == maxVersionSpans || size > maxPageBytes {
			a.Truncated = true
			break
		}
		a.Versions = append(a.Versions, VersionSpan{script, windows[script].Since.UTC(), windows[script].Until.UTC()})
	}
	slices.Reverse(a.Versions)
	return all, err
}

func (a *Activity) addWrites(ctx context.Context, s *scope, window lineage.Window) error {
	search := s.search(lineage.Target)
	search.Window, search.Descending = window, true
	pointers, err := s.journal.Pointers(ctx, search, maxReferences)
	if err != nil {
		return err
	}
	s.timedOut = s.timedOut || len(pointers) > maxReferences
	total := 0
	for _, p := range pointers {
		total += p.Count
	}

	h := newHistogram(window)
	a.Estimated = total > countedWrites || len(pointers) > countedSegments
	if a.Estimated {
		for _, p := range pointers {
			h.spread(p.First.Time, p.Last.Time, p.Count)
		}
		pointers = nil
	}
	seen := map[string]bool{}
	err = s.journal.Read(ctx, pointers, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			if t, id := &txs[i], txs[i].ID().String(); t.Hop != lineage.Declared && !seen[id] {
				seen[id] = true
				h.spread(t.Time, t.Time, 1)
			}
		}
	})
	a.Start, a.Step = h.start.UTC(), int(h.step/time.Second)
	for _, count := range h.counts {
		a.Writes = append(a.Writes, int(math.Ceil(count-1e-6))) // a trickle stays visible
	}
	return err
}

// A histogram counts what falls in a window, in round steps.
type histogram struct {
	window lineage.Window
	start  lineage.Time
	step   time.Duration
	counts []float64
}

func newHistogram(w lineage.Window) *histogram {
	const day = 24 * time.Hour
	h, last := &histogram{window: w}, w.Until.Add(-1)
	for _, h.step = range []time.Duration{time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day, 30 * day, 365 * day, 3650 * day} {
		h.start = w.Since.Floor(h.step)
		if h.index(last) < maxSteps {
			break
		}
	}
	h.counts = make([]float64, h.index(last)+1)
	return h
}

// index divides before it subtracts, since a window may be longer than a Duration.
func (h *histogram) index(t lineage.Time) int {
	return int(t.Floor(h.step)/lineage.Time(h.step) - h.start/lineage.Time(h.step))
}

// spread shares a count evenly over the time from first to last.
func (h *histogram) spread(first, last lineage.Time, count int) {
	length := float64(last.UTC().Sub(first.UTC())) + 1
	for rest := h.window.Intersect(lineage.Window{Since: first, Until: last.Add(1)}); rest.Since < rest.Until; {
		end := min(rest.Until, rest.Since.Floor(h.step).Add(h.step))
		h.counts[h.index(rest.Since)] += float64(count) * float64(end-rest.Since) / length
		rest.Since = end
	}
}
