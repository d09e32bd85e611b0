package sql

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage"
	"etlog/shared/sql"
)

// Statement returns the transactions of a value that gives `database` in place of its sources, and perhaps of its target.
// The first has the id of what was logged, and the others follow it by `ordinal`. Any other value gives none, and no error.
func (d *Deriver) Statement(text []byte, sent lineage.Time) ([]lineage.Transaction, *lineage.Error) {
	var keys struct {
		Database                         string
		Source, Sources, Target, Targets any
		Columns, Each                    any
	}
	if json.Unmarshal(text, &keys, anyCase) != nil || keys.Database == "" || keys.Columns != nil || keys.Each != nil {
		return nil, nil
	}
	missing, hasTarget := "{", keys.Target != nil || keys.Targets != nil
	if keys.Source == nil && keys.Sources == nil {
		missing += `"source":[],`
	}
	if !hasTarget {
		missing += `"target":{"dataset":"unnamed"},`
	}
	t, failure := d.parse(slices.Concat([]byte(missing), bytes.TrimSpace(text)[1:]), sent)
	if failure != nil {
		return nil, failure
	}
	writes, problem := writesOf(&t, keys.Database, hasTarget)
	var txs []lineage.Transaction
	for _, w := range writes {
		derived := d.complete(&t, w, !hasTarget)
		if derived.Form == nil && hasTarget {
			derived = t
		}
		if derived.Form == nil {
			problem = "has more lineage than a transaction holds, or does not read the `source` that is given"
		}
		txs = append(txs, derived)
		t.Ordinal++
	}
	if problem != "" {
		return nil, &lineage.Error{Field: "script.code", Message: problem}
	}
	return txs, nil
}

// maxWrites bounds the copies of a script's code that one value makes.
const maxWrites = 100

// writesOf returns what a transaction's code does to each table, or else what is wrong with it.
func writesOf(t *lineage.Transaction, database string, hasTarget bool) (writes []sql.Write, problem string) {
	result, err := sql.Analyze(t.Script.Code, sql.Options{Database: database})
	switch {
	case t.Script.Code == "":
		return nil, "is required where `database` stands in place of `source` and `target`"
	case err != nil:
		return nil, "cannot be read: " + err.Error()
	case hasTarget:
		w, ok := writeTo(t.On(lineage.Target)[0].Dataset, result)
		if !ok || len(t.On(lineage.Target)) > 1 {
			return nil, "does not write this one `target`: give `source` too"
		}
		return []sql.Write{w}, ""
	}
	writes = byTarget(result.Writes)
	switch {
	case len(writes) > maxWrites:
		return nil, "writes more than 100 tables, the limit: use `etlog ingest --format sql`"
	case len(writes) > 0:
		return writes, ""
	case len(result.Warnings) > 0:
		return nil, "names no table that it writes, as " + result.Warnings[0].Message + ": give `source` and `target`"
	}
	return nil, "writes no table: give `target`"
}

// byTarget combines the writes of each table that follow each other with no other table's between.
func byTarget(writes []sql.Write) []sql.Write {
	var combined []sql.Write
	for len(writes) > 0 {
		n := slices.IndexFunc(writes, func(w sql.Write) bool { return w.Target != writes[0].Target || w.InRoutine != writes[0].InRoutine })
		n = cmp.Or(max(n, 0), len(writes))
		combined, writes = append(combined, sql.Combine(writes[:n])), writes[n:]
	}
	return combined
}
