package catalog

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// RunBatch collects what a batch adds to the list of runs. The zero value is empty.
type RunBatch struct {
	runs  map[table.Key]*storedRun
	ties  map[table.Key]tie
	code  map[string]string // by digest
	facts []metadata.Sheet
}

// MaxCode is how much of its code a run keeps.
const MaxCode = 256 << 10

// LoggedRun returns the part of a run that some transactions of one form make. Its end is rounded up
// to the minute, so that a steady stream changes its item once a minute.
func LoggedRun(name string, f *lineage.Form, started, last lineage.Time) Run {
	run := Run{Name: name, Status: Logged, Script: f.Script, Started: started.UTC(), Ended: last.Floor(time.Minute).Add(time.Minute).UTC()}
	run.Script.Code, run.Script.Language = table.ClipTo(run.Script.Code, MaxCode), table.Clip(run.Script.Language)
	if f.Hop == lineage.Failed {
		run.Status = Failed
	}
	for _, p := range f.On(lineage.Target) {
		run.Targets = append(run.Targets, p.Dataset)
	}
	for _, p := range f.On(lineage.Source) {
		run.Inputs = append(run.Inputs, p.Dataset)
	}
	run.addInputs(nil, false)
	return run
}

// addInputs lists more inputs, and keeps the first few of all in order, so that the run's item stays small.
func (r *Run) addInputs(names []string, more bool) (changed bool) {
	const most, longest = 50, 500
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Inputs, names))))
	count := len(all)
	all = slices.DeleteFunc(all, func(name string) bool { return len(name) > longest })
	all = all[:min(len(all), most)]
	more = more || r.MoreInputs || len(all) < count
	changed = more != r.MoreInputs || !slices.Equal(all, r.Inputs)
	r.Inputs, r.MoreInputs = all, more
	return changed
}

// Joined puts together the parts of each run, oldest run first.
func Joined(parts []Run) []Run {
	byKey := map[table.Key]*storedRun{}
	for _, part := range parts {
		key := part.key()
		run := byKey[key]
		if run == nil {
			part.Targets = slices.Clone(part.Targets)
			byKey[key] = &storedRun{Run: part}
		} else {
			run.add(&storedRun{Run: part})
			run.Targets = append(run.Targets, part.Targets...)
		}
	}
	order := slices.SortedFunc(maps.Keys(byKey), func(a, b table.Key) int {
		return cmp.Or(byKey[a].Started.Compare(byKey[b].Started), cmp.Compare(a.Sort, b.Sort))
	})
	list := make([]Run, len(order))
	for i, key := range order {
		list[i] = byKey[key].Run
		list[i].Targets = slices.Compact(slices.Sorted(slices.Values(list[i].Targets)))
	}
	return list
}

// Set enters a part of a logged run, as revision 0, or a state of an OpenLineage run, of which the highest revision stays.
func (r *RunBatch) Set(run Run, revision int64) {
	const shortCode = 300
	if r.runs == nil {
		r.runs, r.ties, r.code = map[table.Key]*storedRun{}, map[table.Key]tie{}, map[string]string{}
	}
	for _, target := range run.Targets {
		t := tie{Run: run.id(), Target: target}
		r.ties[t.key(run.Name)] = t
	}
	if run.Parent != "" {
		t := tie{Child: run.Name, Job: run.Job}
		r.ties[t.key(run.Parent)] = t
	}
	s := &storedRun{Run: run, Revision: revision}
	s.Targets, s.Script.Language = nil, table.Clip(s.Script.Language)
	s.addInputs(nil, false)
	code := table.ClipTo(s.Script.Code, MaxCode)
	if len(code) > shortCode {
		s.Code, s.Script.Code = table.Digest(code), ""
		r.code[s.Code] = code
	}
	key := run.key()
	if r.runs[key] == nil {
		r.runs[key] = s
	} else {
		r.runs[key].add(s)
	}
}

// Describe enters what a run says of its script.
func (r *RunBatch) Describe(sheet metadata.Sheet) { r.facts = append(r.facts, sheet) }

// AddTo adds the changes that enter the batch in the catalog.
func (r *RunBatch) AddTo(changes table.Changes) {
	AddFacts(changes, r.facts)
	for key, t := range r.ties {
		changes[key] = insert(pack.RunLink, t, "")
	}
	for key, run := range r.runs {
		changes[key] = run.mergeInto
		code := run.code()
		if code != "" {
			changes[codeKey(code)] = insert(pack.Code, lineage.Script{Code: r.code[code]}, "")
		}
	}
}

// add takes in what else is known of the run, in any order alike.
func (s *storedRun) add(other *storedRun) (changed bool) {
	if s.Revision > 0 || other.Revision > 0 {
		logged, more := s.logged(), other.logged()
		switch {
		case more == nil:
		case logged == nil:
			logged, changed = more, true
		default:
			changed = logged.add(more)
		}
		if other.Revision > s.Revision {
			*s, changed = *other, true
		}
		s.Logged = logged
		return changed
	}
	first := cmp.Or(other.Started.Compare(s.Started), cmp.Compare(other.Code, s.Code),
		cmp.Compare(other.Script.Code, s.Script.Code), cmp.Compare(other.Script.Language, s.Script.Language))
	if first < 0 {
		s.Started, s.Script, s.Code, changed = other.Started, other.Script, other.Code, true
	}
	if other.Ended.After(s.Ended) {
		s.Ended, changed = other.Ended, true
	}
	if other.Status == Failed && s.Status != Failed {
		s.Status, changed = Failed, true
	}
	return s.addInputs(other.Inputs, other.MoreInputs) || changed
}

// logged returns a copy of what the run's transactions say of it, or nil.
func (s *storedRun) logged() *storedRun {
	switch {
	case s.Revision == 0:
		return new(*s)
	case s.Logged == nil:
		return nil
	}
	return new(*s.Logged)
}

// mergeInto is a table.Change.
func (s *storedRun) mergeInto(item *table.Item) (changed bool, err error) {
	merged := *s
	if item.Data != nil {
		if merged, err = pack.Unmarshal[storedRun](pack.Run, item.Data); err != nil || !merged.add(s) {
			return false, err
		}
	}
	item.Time = merged.Cursor()
	item.Data, err = pack.Run.Marshal(merged)
	return true, err
}
