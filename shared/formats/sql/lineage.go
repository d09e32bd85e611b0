// Package sql turns the lineage of SQL into transactions: those of a project's files, and those that a logged
// transaction's own code implies.
package sql

import (
	"path"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/sql"
)

// Lineage is the part of a transaction that says what came from where.
type Lineage struct {
	Source         []Store `json:"source"`
	Target         Store   `json:"target"`
	Columns        Columns `json:"columns,omitempty"`
	GuessedColumns bool    `json:"guessed_columns,omitzero"`
	// Unused has by dataset the columns that are named, and feed nothing.
	Unused map[string][]string `json:"unused_columns,omitempty"`
}

// Store is a dataset, or one of its columns.
type Store struct {
	Type    lineage.Type `json:"type,omitempty"`
	Dataset string       `json:"dataset"`
	Column  string       `json:"column,omitempty"`
	// Header names the columns of a delimited file.
	Header    []string `json:"header,omitempty"`
	MatchedOn Matches  `json:"matched_on,omitempty"`

	unused []string
}

// Columns has the inputs of each target column.
type Columns map[string][]Input

// Input is a column of a source.
type Input sql.Input

// Matches has at most one for each column.
type Matches []sql.Match

// LineageOf spells a write as a transaction does. What steers all its columns is listed once, under "*".
func LineageOf(w *sql.Write) Lineage {
	l := Lineage{Source: make([]Store, len(w.Sources)), Target: Store{Dataset: w.Target}, Columns: make(Columns, len(w.Columns)+1)}
	for i, s := range w.Sources {
		l.Source[i] = Store{Dataset: s.Dataset, MatchedOn: s.MatchedOn}
		if s.ByPosition {
			l.Source[i].Type = lineage.Delimited
		}
	}
	if len(w.Sources) > 0 {
		for _, c := range w.Columns {
			l.add(c.Name, c.Inputs)
		}
		l.GuessedColumns = w.GuessedColumns
	}
	if len(w.Indirect) > 0 {
		l.add(sql.Star, w.Indirect)
	}
	for i := range l.Source {
		l.Source[i].admit("")
	}
	l.Target.admit("")
	for _, in := range w.Unused {
		l.Source[in.Source].unused = append(l.Source[in.Source].unused, in.Column)
	}
	l.Unused = unusedOf(l.Source)
	return l
}

func unusedOf(sources []Store) map[string][]string {
	unused := map[string][]string{}
	for _, s := range sources {
		if s.unused != nil {
			unused[s.Dataset] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(unused[s.Dataset], s.unused))))
		}
	}
	return unused
}

func (l *Lineage) add(column string, inputs []sql.Input) {
	list := slices.Grow(l.Columns[column], len(inputs))
	for _, in := range inputs {
		list = append(list, Input(in))
		l.Source[in.Source].admit(in.Column)
	}
	l.Columns[column] = list
	l.Target.admit(column)
}

// admit gives a store the type that can have a column. A file has none until a column of it is named.
func (s *Store) admit(column string) {
	if s.Type != "" {
		return
	}
	isFile := naming.FamilyOf(s.Dataset) == naming.Files || !strings.Contains(s.Dataset, "://") && naming.IsDataFile(s.Dataset)
	switch extension := strings.ToLower(path.Ext(s.Dataset)); {
	case !isFile:
		s.Type = lineage.Relational
	case column == "":
	case extension == ".csv" || extension == ".tsv":
		s.Type = lineage.Delimited
	default:
		s.Type = lineage.Relational
	}
}

// withSources returns the lineage of some of the sources, in the given order.
func (l Lineage) withSources(indexes []int) Lineage {
	moved := make(map[int]int, len(indexes))
	for to, from := range indexes {
		moved[from] = to
	}
	part := Lineage{Target: l.Target, Columns: Columns{}, GuessedColumns: l.GuessedColumns}
	for _, from := range indexes {
		store := l.Source[from]
		store.MatchedOn = nil
		for _, m := range l.Source[from].MatchedOn {
			to, kept := moved[m.Source]
			if kept {
				m.Source = to
			}
			if kept || m.Source == sql.TargetRow {
				store.MatchedOn = append(store.MatchedOn, m)
			}
		}
		part.Source = append(part.Source, store)
	}
	part.Unused = unusedOf(part.Source)
	for column, inputs := range l.Columns {
		part.Columns[column] = nil
		for _, in := range inputs {
			if to, kept := moved[in.Source]; kept {
				part.Columns[column] = append(part.Columns[column], Input{to, in.Column, in.Indirect})
			}
		}
	}
	return part
}
