package query

import (
	"cmp"
	"slices"

	"etlog/shared/lineage"
)

// A bundle is the crossings of one script between two groups, which make one edge.
type bundle struct {
	near, far *group
	crossings []crossing
}

// bundles returns the edges that leave a group, and those that time rules out.
func (l *layout) bundles(near *group) (taken, ruledOut []bundle) {
	type key struct {
		far *group
		scriptKey
	}
	places := map[key]int{}
	var rest []crossing
	for _, c := range l.leaving(near) {
		if len(c.taken) == 0 {
			rest = append(rest, c)
			continue
		}
		k := key{l.byNode[c.hop.far], c.scriptKey}
		if k.far == nil { // there was no room for it
			continue
		}
		if _, known := places[k]; !known {
			places[k], taken = len(taken), append(taken, bundle{near: near, far: k.far})
		}
		taken[places[k]].crossings = append(taken[places[k]].crossings, c)
	}

	spared := l.foldUnreached(rest)
	prunedPlaces := map[key]int{}
	for _, c := range rest {
		k := key{cmp.Or(l.byNode[c.hop.far], spared[c.hop]), c.scriptKey}
		if _, isTaken := places[k]; isTaken {
			continue
		}
		if _, known := prunedPlaces[k]; !known {
			prunedPlaces[k], ruledOut = len(ruledOut), append(ruledOut, bundle{near: near, far: k.far})
		}
		c.taken = c.spans
		ruledOut[prunedPlaces[k]].crossings = append(ruledOut[prunedPlaces[k]].crossings, c)
	}
	return taken, ruledOut
}

// leaving returns the crossings of a group's members and of their holders.
func (l *layout) leaving(g *group) (list []crossing) {
	var holders []*node
	held := map[*node][]*node{}
	for _, n := range g.members {
		list = append(list, l.crossingsOf(n)...)
		for _, holder := range n.holders {
			if held[holder] == nil {
				holders = append(holders, holder)
			}
			held[holder] = append(held[holder], n)
		}
	}
	for _, holder := range holders {
		list = append(list, l.crossings(holder, held[holder])...)
	}
	if len(holders) > 0 {
		slices.SortStableFunc(list, func(a, b crossing) int { return cmp.Compare(a.hop.far, b.hop.far) })
	}
	return list
}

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
	latest := b.latest()
	e := Edge{
		From: b.near.id, To: b.far.id, Script: latest.latestScript(), Versions: countVersions(b.crossings), First: first.UTC(), Last: last.UTC(),
		Exact: best.match == lineage.Inside, Coarser: best.coarser, Indirect: best.indirect, Guessed: best.guessed,
		Hop: latest.kind, Superseded: superseded, Derivation: best.Derivation,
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

// latest returns the crossing with the script's latest work. What it did counts before what it declared,
// and in one minute, a finished write before any other.
func (b bundle) latest() crossing {
	ran := func(c crossing) int {
		if c.kind == lineage.Declared {
			return 0
		}
		return 1
	}
	return slices.MaxFunc(b.crossings, func(x, y crossing) int {
		lastX, lastY := slices.MaxFunc(x.taken, compareEnds), slices.MaxFunc(y.taken, compareEnds)
		return cmp.Or(ran(x)-ran(y), cmp.Compare(lastX.Until, lastY.Until), cmp.Compare(y.kind, x.kind), compareEnds(lastX, lastY))
	})
}

func (c crossing) latestScript() lineage.Script {
	script := c.script
	script.Version = cmp.Or(c.latestVersion, slices.MaxFunc(c.taken, compareEnds).version)
	return script
}

// size is about that of the bundle's edge.
func (b bundle) size() int {
	return len(b.near.id) + len(b.far.id) + scriptSize(b.crossings[0].script) + 170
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
