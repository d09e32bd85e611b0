package avro

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"

	"etlog/shared/formats/rows"
	"etlog/shared/lineage"
)

// The fields of a change record.
const (
	changeType        = "__change_type"
	changeTime        = "__change_time"
	sourceSystem      = "__source_system"
	sourceRowID       = "__source_rowid"
	sourceTransaction = "__source_transaction"
	truncateFilter    = "__truncate"
	audit             = "__audit"
	extension         = "__extension"

	originalName = "__originalname"
)

var changeFields = []string{changeType, changeTime, sourceSystem, sourceRowID, sourceTransaction, truncateFilter, audit, extension}

// A schema with more nested columns than this has only its top-level ones.
const mostColumns = 2000

// A table is what a schema says about lineage.
type table struct {
	*datatype
	name string
	// conventional says that the schema follows the conventions of change records.
	conventional bool
	// change holds the indexes of the change fields, or -1.
	change struct{ kind, time, system, rowID, transaction, filter, audit int }
	// extensible lists the fields that may hold extensions.
	extensible []int

	// paths holds the field indexes that lead to a value, by the names that a user may call it.
	paths   map[string][]int
	columns []lineage.ColumnType
	nested  bool
	types   string // the columns as JSON

	// image is the table of the rows, if this is one of Debezium's envelopes.
	image *table

	// A row is written with all its columns, or is known by its key alone.
	row, keyOnly *rows.ColumnSet
}

// newTable takes the key that the user asks for, if any.
func newTable(t *datatype, key []string) (*table, error) {
	tb := &table{datatype: t, name: t.Type, paths: map[string][]int{}}
	c := &tb.change
	c.kind, c.time, c.system, c.rowID = t.index(changeType), t.index(changeTime), t.index(sourceSystem), t.index(sourceRowID)
	c.transaction, c.filter, c.audit = t.index(sourceTransaction), t.index(truncateFilter), t.index(audit)
	if t.kind == record {
		tb.conventional = t.Props[originalName] != nil || t.Props["pks"] != nil || slices.ContainsFunc(t.fields, func(f field) bool {
			return f.technical() || f.Props[originalName] != nil || f.flagged("__primary_key_column")
		})
		tb.name = nameOf(t.Name[strings.LastIndexByte(t.Name, '.')+1:], t.Props, tb.conventional)
	}
	for i, f := range t.fields {
		if f.Name == extension || f.of.holds(extension, map[*datatype]bool{}) {
			tb.extensible = append(tb.extensible, i)
		}
	}
	tb.list(t, "", []int{}, []*datatype{t}, true)
	if len(tb.columns) > mostColumns {
		tb.columns, tb.nested = nil, false
		tb.list(t, "", []int{}, nil, false)
	}
	for i, f := range t.fields {
		if tb.paths[f.Name] == nil {
			tb.paths[f.Name] = []int{i}
		}
	}

	key, err := tb.key(key)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, column := range tb.columns {
		names = append(names, column.Name)
	}
	tb.row, tb.keyOnly = rows.NewColumnSet(names, key), rows.NewColumnSet(nil, key)
	if tb.columns != nil {
		types, err := json.Marshal(tb.columns)
		tb.types = string(types)
		return tb, err
	}
	return tb, nil
}

// technical holds for the fields that are no columns. Some schemas forget to flag the conventions' own.
func (f field) technical() bool {
	return f.flagged("__internal") || f.flagged("__technical") || slices.Contains(changeFields, f.Name)
}

func (f field) column(conventional bool) string { return nameOf(f.Name, f.Props, conventional) }

var escapes = regexp.MustCompile(`(_x[0-9a-fA-F]{4})+`)

// nameOf returns the name that a field or record has in its source.
func nameOf(name string, properties map[string]any, conventional bool) string {
	original, _ := properties[originalName].(string)
	if original != "" {
		return original
	}
	if !conventional || !strings.Contains(name, "_x") {
		return name
	}
	return escapes.ReplaceAllStringFunc(name, func(run string) string {
		var units []uint16
		for _, digits := range strings.Split(run, "_x")[1:] {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the pattern has checked them
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

// holds reports whether a field of some name lies anywhere within the type.
func (t *datatype) holds(name string, seen map[*datatype]bool) bool {
	if t.kind < array || seen[t] {
		return false
	}
	seen[t] = true
	return slices.ContainsFunc(t.parts, func(part *datatype) bool { return part.holds(name, seen) }) ||
		slices.ContainsFunc(t.fields, func(f field) bool { return f.Name == name || f.of.holds(name, seen) })
}

// list adds the columns of a record. The path is nil within an array, where a column has no single value.
func (tb *table) list(t *datatype, prefix string, path []int, outer []*datatype, nest bool) {
	for i, f := range t.fields {
		if f.technical() || nest && len(tb.columns) > mostColumns {
			continue
		}
		name, inner, here := prefix+f.column(tb.conventional), f.of.required(), path
		if here != nil {
			here = append(slices.Clone(path), i)
			tb.paths[name] = here
		}
		for inner.kind == array {
			inner, here = inner.parts[0].required(), nil
		}
		before := len(tb.columns)
		if nest && inner.kind == record && !slices.Contains(outer, inner) {
			tb.list(inner, name+"/", here, append(outer, inner), nest)
		}
		if len(tb.columns) > before {
			tb.nested = true
		} else {
			tb.columns = append(tb.columns, lineage.ColumnType{Name: name, Type: f.of.declaration()})
		}
	}
}

// key returns the key's columns: those that were asked for, or else those that the schema names.
func (tb *table) key(asked []string) (key []string, err error) {
	names, origin := asked, "--key"
	if names == nil {
		names, origin = tb.declaredKey(), "the schema's key"
	}
	for _, name := range names {
		column, ok := tb.columnNamed(name)
		if !ok {
			return nil, fmt.Errorf("%s names %q, but %s", origin, name, tb.choices())
		}
		key = append(key, column)
	}
	return key, nil
}

func (tb *table) declaredKey() (names []string) {
	pks := tb.Props["pks"]
	if set, ok := pks.(map[string]any); ok {
		pks = set["py/set"]
	}
	list, _ := pks.([]any)
	for _, name := range list {
		names = append(names, fmt.Sprint(name))
	}
	if names != nil {
		return names
	}
	for _, f := range tb.fields {
		if f.flagged("__primary_key_column") && !f.technical() {
			names = append(names, f.column(tb.conventional))
		}
	}
	return names
}

// columnNamed accepts Avro's name for a column, dots in its path, and another case if only one column fits.
func (tb *table) columnNamed(name string) (column string, ok bool) {
	path := tb.paths[name]
	if path == nil {
		for known, other := range tb.paths {
			if strings.EqualFold(known, name) || strings.EqualFold(known, strings.ReplaceAll(name, ".", "/")) {
				if path != nil && !slices.Equal(path, other) {
					return "", false
				}
				path = other
			}
		}
	}
	var parts []string
	t := tb.datatype
	for _, i := range path {
		parts = append(parts, t.fields[i].column(tb.conventional))
		t = t.fields[i].of.required()
	}
	column = strings.Join(parts, "/")
	if path != nil {
		tb.paths[column] = path
	}
	return column, path != nil
}

func (tb *table) choices() string {
	const most = 40
	var names []string
	for _, column := range tb.columns {
		if tb.paths[column.Name] != nil {
			names = append(names, column.Name)
		}
	}
	if len(names) > most {
		names = append(names[:most], "…")
	}
	if names == nil {
		return "values of type " + tb.name + " have no columns"
	}
	return "the columns of " + tb.name + " are " + strings.Join(names, ", ")
}
