package journal

import (
	"cmp"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// A flowSummary stands for all flows of a pair, so that a graph costs the same after any number of script versions.
// It holds the flows of each script's latest versions as they are, and those of older versions merged.
//
// The flows stay the truth. Where a summary cannot tell what a write means for it, it turns stale:
// readers then read the pair's flows, until it is rebuilt from them. The writer does that if they are few, and
// otherwise compaction. A rebuild beside other writers may make it stale again, so they must not each pay for one.
type flowSummary struct {
	state summaryState
	// epoch counts the times that it was discarded. A rebuild counts only if it began in the present epoch.
	epoch uint64
	// recent holds flows by the digest in their keys. In a stale summary, they are those written during the epoch.
	recent map[string]recentFlow
	older  []*Flow
	// starts holds the first minute of each older flow. So a flow that starts in another is surely not among them.
	starts minuteSet
}

type summaryState byte

const (
	summaryStale summaryState = iota // it is being rebuilt
	summaryReady
	summaryTooLarge // the pair has too many scripts or mappings, and is read from its flows
	summaryWaiting  // it is stale, and left to compaction
)

// A recentFlow is a copy of a flow's item. Of two copies, the one with the greater version is the later.
type recentFlow struct {
	*Flow   // nil if all its runs were withdrawn
	version int64
}

const (
	// recentVersions of each script stay apart. That makes room for writes that arrive a little out of order.
	recentVersions = 4
	// datedVersions of a merged flow keep their ends, so that they can be counted from a recent time on.
	datedVersions = 256
	// shapesKeptApart bounds the older flows that differ only in shape, as they do where each run reads a new file.
	shapesKeptApart = 12
	// fewVersions take a writer little time to read again.
	fewVersions     = 64
	maxSummaryBytes = 64 << 10
)

// discard makes the summary stale, and voids the rebuilds that are under way.
func (s *flowSummary) discard() (changed bool) {
	*s = flowSummary{epoch: s.epoch + 1, recent: map[string]recentFlow{}}
	return true
}

func recentFlowOf(item table.Item) (digest string, copied recentFlow, err error) {
	digest, copied.version = digestOf(item.Key), item.Version
	if len(item.Data) > 0 {
		copied.Flow = new(Flow)
		*copied.Flow, _, err = decodeFlow(item.Data)
	}
	return digest, copied, err
}

// keep enters a copy of a flow, unless the summary has one that is as late.
func (s *flowSummary) keep(digest string, f recentFlow) (changed bool) {
	if known, listed := s.recent[digest]; listed && known.version >= f.version {
		return false
	}
	s.recent[digest] = f
	return true
}

// enter takes in some writes of the pair's flows.
func (s *flowSummary) enter(writes []*flowWrite) (changed bool, err error) {
	if slices.ContainsFunc(writes, func(w *flowWrite) bool { return w.erased }) {
		return s.giveUp(), nil
	}
	if s.state == summaryTooLarge || s.state == summaryWaiting {
		return false, nil
	}
	for _, w := range writes {
		digest, f, err := recentFlowOf(w.after)
		if err != nil {
			return false, err
		}
		_, listed := s.recent[digest]
		switch {
		case listed, s.state == summaryStale, s.isNew(w):
			changed = s.keep(digest, f) || changed
		case w.changed, f.Flow != nil && !s.covers(f.Flow):
			return s.giveUp(), nil
		}
	}
	if changed && s.state == summaryReady {
		s.mergeOlder()
	}
	return changed, nil
}

// giveUp discards the summary, and leaves it to compaction if it had many versions.
func (s *flowSummary) giveUp() (changed bool) {
	versions := len(s.recent)
	for _, f := range s.older {
		versions += f.Versions
	}
	wait := versions > fewVersions || s.state == summaryWaiting
	s.discard()
	if wait {
		s.state = summaryWaiting
	}
	return true
}

// isNew reports whether a written flow cannot be among the older ones, nor its version.
func (s *flowSummary) isNew(w *flowWrite) bool {
	exists := false
	for _, data := range [][]byte{w.before, w.after.Data} {
		if len(data) == 0 {
			continue
		}
		exists = true
		if f, _, err := decodeFlow(data); err != nil || s.starts.mayHave(f.Window.Since) || s.mayCountUnlike(&f) {
			return false
		}
	}
	return exists
}

// mayCountUnlike reports whether a flow that comes late may be of a version that an unlike older flow counts,
// as a run's failure is beside its writes.
func (s *flowSummary) mayCountUnlike(f *Flow) bool {
	return slices.ContainsFunc(s.older, func(merged *Flow) bool {
		touches := merged.Window.Since <= f.Window.Until && f.Window.Since <= merged.Window.Until
		return touches && merged.Versions > 0 && merged.Script.URI == f.Script.URI && merged.Hop != f.Hop
	})
}

// covers reports whether a flow would add nothing to the older ones, but perhaps one to their count.
// A repeated write then costs no rebuild. The price is a count that stays low until the next one, if a writer
// died between an old version's new flow and its summary.
func (s *flowSummary) covers(f *Flow) bool {
	return slices.ContainsFunc(s.older, func(merged *Flow) bool {
		like := f.likeness()
		if merged.Shape == Mixed {
			like.shape, like.named = Mixed, false
		}
		if merged.copyShape == Mixed {
			like.copyShape = Mixed
		}
		return merged.likeness() == like && merged.Window.Covers(f.Window) && merged.Started <= f.Started
	})
}

// A likeness is all that a flow says but its version and its times. Like flows are merged.
type likeness struct {
	datasets  [2]string
	types     [2]lineage.Type
	script    lineage.Script
	hop       lineage.Hop
	overflow  bool
	guessed   bool
	shape     Shape
	copyShape Shape
	named     bool
	ofRuns    bool
	edges     string
}

func (f *Flow) likeness() likeness {
	script := f.Script
	script.Version = ""
	return likeness{f.Datasets, f.Types, script, f.Hop, f.Overflow, f.Guessed, f.Shape, f.copyShape, f.named, f.ofRuns, string(f.packed)}
}

// recentFlows lists them in an order that does not change.
func (s *flowSummary) recentFlows() (list []*Flow) {
	for _, digest := range slices.Sorted(maps.Keys(s.recent)) {
		if f := s.recent[digest]; f.Flow != nil {
			list = append(list, f.Flow)
		}
	}
	return list
}

// A scriptVersion is the recent flows of one version of a script.
type scriptVersion struct {
	name    string
	digests []string
	window  lineage.Window
	running bool
}

// recentScripts lists the recent versions of each script, latest first.
func (s *flowSummary) recentScripts() [][]*scriptVersion {
	type script struct {
		datasets  [2]string
		uri, code string
	}
	all := map[script]map[string]*scriptVersion{}
	for digest, f := range s.recent {
		if f.Flow == nil {
			continue
		}
		key := script{f.Datasets, f.Script.URI, f.Script.Code}
		if all[key] == nil {
			all[key] = map[string]*scriptVersion{}
		}
		v := all[key][f.Script.Version]
		if v == nil {
			v = &scriptVersion{name: f.Script.Version, window: f.Window}
			all[key][v.name] = v
		}
		v.digests = append(v.digests, digest)
		v.window = v.window.Hull(f.Window)
		v.running = v.running || f.Hop == lineage.Running
	}
	var scripts [][]*scriptVersion
	for _, versions := range all {
		scripts = append(scripts, slices.SortedFunc(maps.Values(versions), func(a, b *scriptVersion) int {
			return cmp.Or(cmp.Compare(b.window.Until, a.window.Until), cmp.Compare(b.name, a.name))
		}))
	}
	return scripts
}

// mergeOlder moves all but the latest versions to the older flows. Those stay whose flows may well change again, which
// would cost a rebuild: one that is running, and one that has been idle for less time than it was in use.
func (s *flowSummary) mergeOlder() {
	older := map[likeness]*Flow{}
	for _, f := range s.older {
		older[f.likeness()] = f
	}
	for _, versions := range s.recentScripts() {
		for _, v := range slices.Backward(versions[min(recentVersions, len(versions)):]) {
			idle, used := versions[0].window.Until-v.window.Until, v.window.Until-v.window.Since-minute
			if !v.running && idle >= used {
				s.mergeVersion(v, older)
			}
		}
	}
	s.dropEmptied()
}

// mergeVersion counts the version in one of its flows: in that of finished writes, if it has one.
func (s *flowSummary) mergeVersion(v *scriptVersion, older map[likeness]*Flow) {
	slices.SortFunc(v.digests, func(a, b string) int {
		return cmp.Or(cmp.Compare(s.recent[a].Hop, s.recent[b].Hop), cmp.Compare(a, b))
	})
	for i, digest := range v.digests {
		f := s.recent[digest].Flow
		delete(s.recent, digest)
		s.starts = s.starts.with(f.Window.Since)

		if older[f.likeness()] == nil && len(older) >= shapesKeptApart {
			f.Shape, f.copyShape, f.named = Mixed, Mixed, false
		}
		merged := older[f.likeness()]
		if merged == nil {
			merged = new(*f)
			merged.Merged = true
			older[f.likeness()] = merged
			s.older = append(s.older, merged)
		}
		if f.Window.Until >= merged.Window.Until {
			merged.Script.Version = f.Script.Version
		}
		merged.Window = merged.Window.Hull(f.Window)
		merged.Started = min(merged.Started, f.Started)
		if i == 0 {
			merged.Versions++
			at, _ := slices.BinarySearch(merged.ends, f.Window.Until)
			merged.ends = slices.Insert(merged.ends, at, f.Window.Until)
			merged.ends = merged.ends[max(0, len(merged.ends)-datedVersions):]
		}
	}
}

// VersionsSince counts those versions of a merged flow that end after a time, if it knows enough of them.
func (f *Flow) VersionsSince(since lineage.Time) (count int, known bool) {
	if since <= f.Window.Since {
		return f.Versions, true
	}
	earlier, _ := slices.BinarySearch(f.ends, since.Add(1))
	return len(f.ends) - earlier, earlier > 0 || len(f.ends) == f.Versions
}

// dropEmptied forgets the flows that have no runs left, once no rebuild can bring back an earlier copy of them.
// A slow writer still can, but the writer of a run goes on until it has published the run's last revision.
func (s *flowSummary) dropEmptied() {
	maps.DeleteFunc(s.recent, func(_ string, f recentFlow) bool { return f.Flow == nil })
}
