package erasure

import (
	"cmp"
	"fmt"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/query"
	"etlog/shared/storage/journal"
)

// Counts says how much an erasure takes.
type Counts struct {
	Subjects  int `json:"subjects" doc:"The records and datasets that are forgotten."`
	Removed   int `json:"removed" doc:"The transactions that go."`
	Rewritten int `json:"rewritten" doc:"The transactions that stay without the subjects."`
	Rejects   int `json:"rejects"`
	Resumed   int `json:"resumed,omitempty,omitzero" doc:"The subjects of an earlier erasure that was cut off."`
	Repeated  int `json:"repeated,omitempty,omitzero" doc:"The subjects of which an earlier erasure has left nothing."`
}

// Receipt says what an erasure takes, and what it leaves.
type Receipt struct {
	Forgotten []query.Store `json:"forgotten" doc:"The first subjects. One that is taken for a period has since or until."`
	Counts
	NotFound  []query.Store `json:"not_found,omitempty" doc:"The records of the request that match nothing."`
	Renamed   []string      `json:"renamed,omitempty" doc:"The datasets whose names hold a key, and get a pseudonym for it."`
	Stopped   []Stop        `json:"stopped" doc:"One hop for each pair of datasets and reason."`
	Unmatched []Addressing  `json:"unmatched,omitempty" doc:"The other ways in which the subjects' datasets name records. Any of those may be a subject too."`
	Damaged   []string      `json:"damaged,omitempty" doc:"The segments that could not be read."`
	// Incomplete is set if the index lists a subject in one of those.
	Incomplete bool `json:"incomplete,omitempty,omitzero" doc:"A damaged segment may still hold a subject."`
}

// Addressing is one way to name the records of a dataset, such as `line` or `row("id")`.
type Addressing struct {
	Dataset string `json:"dataset"`
	Records string `json:"records"`
}

// A receipt lists at most this many stores of a kind.
const listed = 1000

// count adds a segment to the receipt, and visits the transactions that it had not counted yet.
// One that is stored twice counts once, as far as a million ids reach.
func (p *Plan) count(pointer journal.Pointer, txs []lineage.Transaction, fresh func(*lineage.Transaction)) {
	const rememberedIDs = 1 << 20
	if p.countedSegments[pointer.Name()] {
		return
	}
	p.countedSegments[pointer.Name()] = true
	for i := range txs {
		_, outcome := p.subjects.Edit(txs[i])
		if outcome == subject.Untouched {
			continue
		}
		id := txs[i].ID()
		if p.countedIDs[id] {
			continue
		}
		if len(p.countedIDs) < rememberedIDs {
			p.countedIDs[id] = true
		}
		if outcome == subject.Removed {
			p.Removed++
		} else {
			p.Rewritten++
		}
		if fresh != nil {
			fresh(&txs[i])
		}
	}
}

// describe brings the receipt's lists up to date.
func (p *Plan) describe() {
	taken := p.taken()
	p.Subjects, p.Forgotten, p.NotFound = len(taken), p.Forgotten[:0], nil
	for _, s := range taken[:min(listed, len(taken))] {
		p.Forgotten = append(p.Forgotten, storeWithPeriod(s))
	}
	for _, s := range p.asked {
		if p.unknown[s] && len(p.NotFound) < listed {
			p.NotFound = append(p.NotFound, s.AppendJSON(nil))
		}
	}
	p.Renamed = p.names.datasets[:min(listed, len(p.names.datasets))]
	slices.SortFunc(p.Stopped, func(a, b Stop) int {
		return cmp.Or(cmp.Compare(a.From, b.From), slices.Compare(a.To, b.To), cmp.Compare(a.Reason, b.Reason))
	})
	p.damage.Add(p.searchDamage.Names()...)
	p.Damaged, p.Incomplete = p.damage.Names(), p.searchDamage.Names() != nil
}

func storeWithPeriod(s *subject.Subject) query.Store {
	text := s.AppendJSON(nil)
	text = text[:len(text)-1]
	if s.Period.Writes.Since != lineage.Never {
		text = fmt.Appendf(text, `,"since":"%s"`, s.Period.Writes.Since)
	}
	if s.Period.Writes.Until != lineage.Forever {
		text = fmt.Appendf(text, `,"until":"%s"`, s.Period.Writes.Until)
	}
	return append(text, '}')
}
