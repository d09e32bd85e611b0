package sql

import (
	"slices"
	"strings"
)

// matchRows states for each source which of its rows can have fed a row of the target.
func (a *analyzer) matchRows(w *Write, uses []useNumber, columns []column) {
	matched := make(map[ref]bool, len(columns))
	state := func(m ref, source int, equals string) {
		if i, found := slices.BinarySearch(uses, m.use()); found && !matched[m] {
			matched[m] = true
			w.Sources[i].MatchedOn = append(w.Sources[i].MatchedOn, Match{a.uses[m.use()].name(m.column()), source, equals})
		}
	}
	// A column has one match. Best is the target's column that it made, then one that is known to equal it.
	for _, madeIt := range []bool{true, false} {
		for i := range columns {
			c := &columns[i]
			for _, m := range c.matches {
				if c.direct.has(m) == madeIt && (m.column() == sameName) == c.star {
					state(m, TargetRow, c.name)
				}
			}
		}
	}

	// A link tells something only if it leads to the target in the end. The nearest source is the best.
	links := a.linksAmong(uses)
	distance := distancesToTarget(w.Sources, links)
	for i, u := range uses {
		slices.SortStableFunc(links[i], func(x, y sourceLink) int { return distance[x.source] - distance[y.source] })
		for _, l := range links[i] {
			if distance[l.source] > 0 {
				state(refTo(u, l.column), l.source, a.uses[l.to.use()].name(l.to.column()))
			}
		}
		slices.SortFunc(w.Sources[i].MatchedOn, func(x, y Match) int { return strings.Compare(x.Column, y.Column) })
	}
}

// A sourceLink is a link with the index of the source that it leads to.
type sourceLink struct {
	link
	source int
}

// linksAmong returns for each of some uses its links to the others.
func (a *analyzer) linksAmong(uses []useNumber) [][]sourceLink {
	links := make([][]sourceLink, len(uses))
	for i, u := range uses {
		for _, l := range a.uses[u].links {
			if other, found := slices.BinarySearch(uses, l.to.use()); found && other != i {
				links[i] = append(links[i], sourceLink{l, other})
			}
		}
	}
	return links
}

// distancesToTarget counts for each source the matches that lead from it to the target row. It is 0 where none do.
func distancesToTarget(sources []Source, links [][]sourceLink) []int {
	distance := make([]int, len(sources))
	for i, s := range sources {
		if s.MatchedOn != nil {
			distance[i] = 1
		}
	}
	for d, grew := 1, true; grew; d++ {
		grew = false
		for i := range sources {
			if distance[i] == 0 && slices.ContainsFunc(links[i], func(l sourceLink) bool { return distance[l.source] == d }) {
				distance[i], grew = d+1, true
			}
		}
	}
	return distance
}
