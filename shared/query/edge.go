package query

import (
	"cmp"

	"etlog/shared/lineage"
)

// edge sums up a bundle. It is as precise, direct and current as the best of its hops.
func (l *layout) edge(b bundle) Edge {
	best, superseded := b.crossings[0].claim, true
	best.coarser = true
	first, last := lineage.Forever, lineage.Never
	for _, c := range b.crossings {
		own := c.claim
		own.coarser = c.isCoarser()
		best.merge(own)
		superseded = superseded && c.superseded
		for _, s := range c.taken {
			first, last = min(first, s.Since), max(last, s.last())
		}
	}
	script, kind := latestOf(b.crossings)
	e := Edge{
		From: b.near.id, To: b.far.id, Script: script, Versions: countVersions(b.crossings), First: first.UTC(), Last: last.UTC(),
		Exact: best.match == lineage.Inside, Coarser: best.coarser, Indirect: best.indirect,
		Hop: kind, Superseded: superseded, Derivation: best.Derivation,
	}
	if l.side == lineage.Target {
		e.From, e.To = e.To, e.From
	}
	return e
}

func (c crossing) isCoarser() bool {
	lostRecords := c.near.HasRecords() && !c.store.HasRecords()
	lostFields := c.near.HasFields() && !c.store.HasFields() && !c.store.HasRecords()
	return c.coarser || lostRecords || lostFields
}

// last is the time of a transaction, and the end of a flow's last minute, which reads better than its last instant.
func (s span) last() lineage.Time {
	if s.end() > s.Since {
		return s.Until
	}
	return s.Since
}

// latestOf returns the script in its latest version, and the kind of its latest work. What it did counts before what it declared.
func latestOf(crossings []crossing) (lineage.Script, lineage.Hop) {
	var (
		latest *hop
		when   span
	)
	ran := func(h *hop) int {
		if h.kind == lineage.Declared {
			return 0
		}
		return 1
	}
	for _, c := range crossings {
		for _, s := range c.taken {
			if latest == nil || cmp.Or(ran(c.hop)-ran(latest), cmp.Compare(s.Until, when.Until), cmp.Compare(latest.kind, c.kind), compareEnds(s, when)) > 0 {
				latest, when = c.hop, s
			}
		}
	}
	script := latest.script
	script.Version = cmp.Or(latest.latestVersion, when.version)
	return script, latest.kind
}

// countVersions is exact between two datasets. Where a node stands for several that have many versions each,
// it gives the most that any two have between them.
func countVersions(crossings []crossing) int {
	if len(crossings) == 1 && len(crossings[0].taken) == 1 {
		return max(1, crossings[0].taken[0].versions)
	}
	type pairVersion struct {
		datasets [2]string
		version  string
	}
	named, seen, byPair := map[string]bool{}, map[pairVersion]bool{}, map[[2]string]int{}
	for _, c := range crossings {
		for _, s := range c.taken {
			key := pairVersion{s.datasets, s.version}
			switch {
			case s.merged:
				byPair[s.datasets] += s.versions
			case !seen[key]:
				named[s.version], seen[key] = true, true
				byPair[s.datasets]++
			}
		}
	}
	count := max(1, len(named))
	for _, n := range byPair {
		count = max(count, n)
	}
	return count
}
