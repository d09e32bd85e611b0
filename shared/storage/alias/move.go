package alias

import (
	"cmp"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
)

// Move says that names which start with From may be shown with To in its place.
type Move struct{ From, To string }

// KeepsOrder reports whether the rest of each name stays as it is.
func (m Move) KeepsOrder() bool {
	return naming.Fold(m.From, "Aa") == "Aa" && naming.Fold(m.To, "Aa") == "Aa"
}

// MovesInto returns the moves that can give a name from one text up to another, which is empty if there is no end.
// Every name that aliases put there starts with the From of one of them.
func (s *Set) MovesInto(first, last string) (moves []Move) {
	seen := map[string]bool{}
	for _, name := range s.named {
		for _, to := range []string{s.rename(name), s.Main(name)} {
			if seen[to] || to < first && !strings.HasPrefix(first, to) || last != "" && to > last {
				continue
			}
			seen[to] = true
			for _, from := range s.Names(to) {
				if from != to {
					moves = append(moves, Move{from, to})
				}
			}
		}
	}
	slices.SortFunc(moves, func(a, b Move) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From)) })
	return moves
}
