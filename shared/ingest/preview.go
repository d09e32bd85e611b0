package ingest

import (
	"etlog/shared/formats/openlineage"
	"etlog/shared/lineage"
)

// TakeTransactions moves out the transactions that were logged as such.
func (l *Load) TakeTransactions() []lineage.Transaction {
	txs := l.txs
	l.txs = nil
	return txs
}

// TransactionsOfRuns returns what the load's OpenLineage events come to in a log that has no others.
func (l *Load) TransactionsOfRuns() []lineage.Transaction {
	var runs []*openlineage.Run
	index := map[openlineage.ID]int{}
	for _, e := range l.events {
		if i, known := index[e.Run.ID]; known && e.Run.Name != "" {
			runs[i] = openlineage.Merge(runs[i], e.Run)
			continue
		}
		index[e.Run.ID] = len(runs)
		runs = append(runs, e.Run)
	}
	var parser lineage.Parser
	var txs []lineage.Transaction
	for _, r := range runs {
		ancestry := []*openlineage.Run{r}
		for range maxAncestors {
			parent := ancestry[len(ancestry)-1].Parent.Value.ID
			if i, known := index[parent]; known && parent.Name != "" {
				ancestry = append(ancestry, runs[i])
			}
		}
		for e := range parser.Parse(r.Transactions(openlineage.Version(ancestry)), r.First) {
			if e.Err == nil {
				txs = append(txs, e.Transaction)
			}
		}
	}
	return txs
}

// maxAncestors is how far up a run looks for its version.
const maxAncestors = 8
