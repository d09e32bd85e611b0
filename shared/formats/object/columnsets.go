package object

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"etlog/shared/formats/rows"
)

// Each set of columns is normalized and stored on its own, and records that leave out their nulls may all differ.
// So past maxExact sets, a new one is widened to all the columns so far. If those keep growing, the names are
// data rather than columns, and lineage stays with the row. Either may over-report, but misses nothing.
const (
	maxExact     = 64
	maxWidenings = 64
	maxKnown     = 4 * maxExact // a set may come in several orders
)

var widening = fmt.Sprintf("the records have over %d different sets of fields, so a cell may be given a source where its record lacks the field", maxExact)

// ColumnSets finds the column sets of one table's records, in bounded memory.
type ColumnSets struct {
	Key []string
	// Always lists the columns that each record writes whether it has them or not.
	Always []string
	// Metadata, unless it is empty, starts the names that are no columns. A record of those alone has no column set.
	Metadata string

	known map[string]*rows.ColumnSet // by a record's names, as they stand
	exact map[string]*rows.ColumnSet // by set of columns
	names []byte

	all       map[string]bool
	wide      *rows.ColumnSet // of all, once it is needed
	widenings int
}

// Of returns a record's column set. It warns once it stops being exact.
func (s *ColumnSets) Of(record *Object, line int, to rows.Sink) *rows.ColumnSet {
	s.names = s.names[:0]
	for _, m := range record.members {
		s.names = append(binary.AppendUvarint(s.names, uint64(len(m.name))), m.name...)
	}
	if set, ok := s.known[string(s.names)]; ok {
		return set
	}
	if s.known == nil {
		s.known, s.exact, s.all = map[string]*rows.ColumnSet{}, map[string]*rows.ColumnSet{}, map[string]bool{}
	}
	columns := slices.Clone(s.Always)
	for _, m := range record.members {
		if !utf8.Valid(m.name) {
			to.Warn(line, "a field's name is not valid UTF-8, so it is logged with \ufffd in it: save the file as UTF-8")
		}
		if name := string(m.name); s.Metadata == "" || !strings.HasPrefix(name, s.Metadata) {
			columns = append(columns, name)
		}
	}
	if columns == nil && s.Metadata != "" {
		return nil
	}
	slices.Sort(columns)
	set := strings.Join(columns, "\x00")
	if s.exact[set] == nil {
		if len(s.exact) == maxExact {
			to.Warn(line, widening)
			return s.widened(columns)
		}
		s.include(columns)
		s.exact[set] = rows.NewColumnSet(columns, s.Key)
	}
	if len(s.known) < maxKnown {
		s.known[string(s.names)] = s.exact[set]
	}
	return s.exact[set]
}

// widened returns a column set that covers some columns and all those before them.
func (s *ColumnSets) widened(columns []string) *rows.ColumnSet {
	isNew := func(name string) bool { return !s.all[name] }
	if s.widenings > maxWidenings || s.wide != nil && !slices.ContainsFunc(columns, isNew) {
		return s.wide
	}
	s.widenings++
	if s.widenings > maxWidenings {
		s.all = nil
	} else {
		s.include(columns)
	}
	s.wide = rows.NewColumnSet(slices.Collect(maps.Keys(s.all)), s.Key)
	return s.wide
}

func (s *ColumnSets) include(columns []string) {
	for _, name := range columns {
		s.all[name] = true
	}
}
