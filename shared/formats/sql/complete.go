package sql

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/sql"
)

// writeTo returns all that a script does to a dataset as one write, or else its bare SELECT.
func writeTo(dataset string, result *sql.Result) (sql.Write, bool) {
	var targets []string
	for _, w := range result.Writes {
		targets = append(targets, w.Target)
	}
	target := sameTable(dataset, targets)
	writes := slices.DeleteFunc(slices.Clone(result.Writes), func(w sql.Write) bool { return w.Target != target || w.InRoutine })
	switch {
	case len(writes) > 0:
		return sql.Combine(writes), true
	case result.Query != nil && !slices.ContainsFunc(result.Writes, movesData):
		return *result.Query, true
	}
	return sql.Write{}, false
}

// sameTable returns the dataset among some that a table is, or "". SQL may leave out what the connection knew, so the only
// one of the same last name counts.
func sameTable(dataset string, among []string) string {
	if slices.Contains(among, dataset) {
		return dataset
	}
	lastName := func(name string) string { return name[strings.LastIndexAny(name, "./")+1:] }
	found := ""
	for _, other := range among {
		if other != found && strings.EqualFold(lastName(other), lastName(dataset)) {
			if found != "" {
				return ""
			}
			found = other
		}
	}
	return found
}

// complete returns a transaction with the lineage of a write. It has no form if that does not fit what was logged or adds nothing.
func (d *Deriver) complete(t *lineage.Transaction, w sql.Write, namesTarget bool) (none lineage.Transaction) {
	l, ok := alignSources(t, LineageOf(&w))
	if !ok || !namesTarget && len(l.Columns) == 0 && len(l.Source) == t.Sources {
		return none
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(t.AppendJSON(nil), &members, jsontext.AllowInvalidUTF8(true)) != nil {
		return none
	}
	derived := map[string]any{"source": sourcesOf(t, l), "columns": l.Columns}
	from := lineage.FromSQL{LoggedSources: t.Sources, Target: namesTarget}
	if l.GuessedColumns {
		derived["guessed_columns"] = true
	}
	if len(l.Unused) > 0 {
		derived["unused_columns"] = l.Unused
	}
	if namesTarget {
		derived["target"] = l.Target
	}
	// What a job did to some records says nothing of the others, whatever its statement.
	if !slices.ContainsFunc(t.Places, (*lineage.Place).HasRecords) {
		from.Action = t.Action == "" && w.Action != ""
		from.Hop = members["hop"] == nil && (w.View || w.InRoutine)
	}
	if from.Action {
		derived["action"] = w.Action
	}
	if from.Hop {
		derived["hop"] = lineage.Declared
		if w.View {
			derived["hop"] = lineage.View
		}
	}
	derived["from_sql"] = from
	for name, value := range members {
		if _, replaced := derived[name]; !replaced {
			derived[name] = value
		}
	}
	text, err := Marshal(derived)
	if err != nil {
		return none
	}
	completed, failure := d.parse(text, t.Time)
	if failure != nil {
		return none
	}
	return completed
}

// alignSources puts the logged sources first, each in the place of the SQL's first use of it. It reports false if the
// two do not speak of the same work.
func alignSources(t *lineage.Transaction, l Lineage) (Lineage, bool) {
	var logged, read []string
	for _, p := range t.On(lineage.Source) {
		logged = append(logged, p.Dataset)
	}
	for _, s := range l.Source {
		read = append(read, s.Dataset)
	}
	for i, dataset := range read {
		if same := sameTable(dataset, logged); same != "" && !slices.Contains(read, same) {
			l.Source[i].Dataset = same
		}
	}
	var order []int
	shared := 0
	for _, dataset := range logged {
		i := slices.IndexFunc(l.Source, func(s Store) bool { return s.Dataset == dataset })
		switch {
		case i < 0:
			i, l.Source = len(l.Source), append(l.Source, Store{Dataset: dataset})
		case slices.Contains(order, i):
			return l, false
		default:
			shared++
		}
		order = append(order, i)
	}
	for i := range l.Source {
		if !slices.Contains(order, i) {
			order = append(order, i)
		}
	}
	l = l.withSources(order)
	if !slices.ContainsFunc(t.Places, (*lineage.Place).HasRecords) {
		return l, shared > 0 || len(logged) == 0
	}
	// The records that were logged are exact. A whole table beside them would only blur them.
	for i := range l.Source {
		if t.Sources > i && t.Places[i].HasRecords() {
			l.Source[i].MatchedOn = nil
		}
	}
	return l, shared > 0 && len(l.Source) == len(logged)
}

// sourcesOf returns the stores of a transaction's sources: those that were logged, as they were, and then the others.
func sourcesOf(t *lineage.Transaction, l Lineage) []any {
	stores := make([]any, len(l.Source))
	for i, s := range l.Source {
		stores[i] = s
		if i >= t.Sources {
			continue
		}
		text := t.Store(i).AppendJSON(nil)
		if rules, err := Marshal(s.MatchedOn); err == nil && len(s.MatchedOn) > 0 {
			text = slices.Concat(text[:len(text)-1], []byte(`,"matched_on":`), rules, []byte("}"))
		}
		stores[i] = jsontext.Value(text)
	}
	return stores
}
