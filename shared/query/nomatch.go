package query

import "etlog/shared/storage/journal"

// noMatches lets a segment in which nothing matched speak for all that have the same links.
// That holds only for what links tell: datasets, fields, scripts and kinds of hop.
type noMatches map[uint64]bool

func (n noMatches) add(p journal.Pointer) {
	if p.LinkHash != 0 {
		n[p.LinkHash] = true
	}
}

func (n noMatches) has(p journal.Pointer) bool { return n[p.LinkHash] }
