package sql

import (
	"slices"
	"strings"
)

// Combine returns one write for all that several statements do to a dataset, as TRUNCATE and INSERT together replace it.
func Combine(writes []Write) Write {
	replaced := false
	for i, w := range slices.Backward(writes) {
		if w.Action.replaces() {
			replaced, writes = true, writes[i:]
			break
		}
	}
	last := writes[len(writes)-1]
	all := Write{Line: last.Line, Code: last.Code, Target: last.Target, Action: last.Action, View: last.View, InRoutine: last.InRoutine, Exact: true}
	if len(writes) == 1 {
		return last
	}
	if replaced {
		all.Action = Replace
	}
	// A later change in place may undo what made a row match.
	lastChange := 0
	for i, w := range writes {
		if w.Action == Update || w.Action == Merge {
			lastChange = i
		}
	}
	for i, w := range writes {
		all.add(w, i >= lastChange)
	}
	// A star links only the columns that are not named, so it would miss those that another statement names.
	all.linkByName(writes)
	return all
}

func (a Action) replaces() bool {
	return a == Create || a == Replace || a == Overwrite || a == Truncate || a == Drop
}

// add takes in the sources and columns of another write.
func (w *Write) add(other Write, keepRules bool) {
	offset := len(w.Sources)
	moved := func(inputs []Input) []Input {
		inputs = slices.Clone(inputs)
		for i := range inputs {
			inputs[i].Source += offset
		}
		return inputs
	}
	for _, s := range other.Sources {
		matches := s.MatchedOn
		s.MatchedOn = nil
		for _, m := range matches {
			if m.Source != TargetRow {
				m.Source += offset
			}
			if keepRules {
				s.MatchedOn = append(s.MatchedOn, m)
			}
		}
		w.Sources = append(w.Sources, s)
	}
	for _, c := range other.Columns {
		i := slices.IndexFunc(w.Columns, func(known Column) bool { return strings.EqualFold(known.Name, c.Name) })
		if i < 0 {
			i, w.Columns = len(w.Columns), append(w.Columns, Column{Name: c.Name})
		}
		w.Columns[i].Inputs = append(w.Columns[i].Inputs, moved(c.Inputs)...)
	}
	w.Indirect = append(w.Indirect, moved(other.Indirect)...)
	w.Unused = append(w.Unused, moved(other.Unused)...)
	w.Exact = w.Exact && other.Exact
	w.GuessedColumns = w.GuessedColumns || other.GuessedColumns
}

// linkByName gives each named column the inputs that the stars of the writes which do not name it have for it.
func (w *Write) linkByName(writes []Write) {
	offset := 0
	for _, part := range writes {
		star := slices.IndexFunc(part.Columns, func(c Column) bool { return c.Name == Star })
		for i, c := range w.Columns {
			if star < 0 || slices.ContainsFunc(part.Columns, func(own Column) bool { return strings.EqualFold(own.Name, c.Name) }) {
				continue
			}
			for _, in := range part.Columns[star].Inputs {
				if in.Column == Star {
					w.Columns[i].Inputs = append(w.Columns[i].Inputs, Input{Source: offset + in.Source, Column: c.Name})
				}
			}
		}
		offset += len(part.Sources)
	}
}
