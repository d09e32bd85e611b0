package sql

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// A typeClass groups the types whose values compare alike. Rows are matched by the text of their keys, so a rule must not
// rest on values that are equal in the database and differ in text.
type typeClass uint8

const (
	unknownType typeClass = iota
	integerType
	textType
	caselessType // text that equals the same in another case
	otherType
)

func (a *analyzer) classOf(declared string) typeClass {
	if declared == "" {
		return unknownType
	}
	name, collation, _ := strings.Cut(strings.ToLower(declared), " collate ")
	name, size, _ := strings.Cut(name, "(")
	switch strings.TrimSpace(strings.TrimSuffix(name, "unsigned")) {
	case "int", "integer", "bigint", "smallint", "tinyint", "mediumint", "int2", "int4", "int8", "int16", "int32", "int64", "uint32",
		"uint64", "long", "hugeint", "serial", "bigserial", "signed", "":
		return integerType
	case "number", "numeric", "decimal":
		if size != "" && (!strings.Contains(size, ",") || strings.HasSuffix(strings.ReplaceAll(size, " ", ""), ",0)")) {
			return integerType
		}
	case "citext":
		return caselessType
	case "text", "string", "varchar", "nvarchar", "varchar2", "nvarchar2", "character varying", "char", "nchar", "character", "longtext":
		if ignoresCase(collation) || collation == "" && a.Dialect.Has(dialect.CaselessText) {
			return caselessType
		}
		return textType
	}
	return otherType
}

// ignoresCase takes any collation for one that does, unless its name says otherwise.
func ignoresCase(collation string) bool {
	switch collation {
	case "", "c", "posix", "binary", "default", "utf8_binary":
		return false
	}
	return !strings.Contains(collation, "_bin") && !strings.Contains(collation, "_cs")
}

// comparesAsText reports whether two values that the database finds equal have the same text, as far as their types tell.
func (a *analyzer) comparesAsText(left, right string) bool {
	l, r := a.classOf(left), a.classOf(right)
	return l != caselessType && r != caselessType && (l == r || l == unknownType || r == unknownType)
}

// keepsText reports whether a cast leaves the text of every value as it is.
func (a *analyzer) keepsText(from, to string) bool {
	if strings.EqualFold(from, to) {
		return true
	}
	source := a.classOf(from)
	name, size, _ := strings.Cut(strings.ToLower(to), "(")
	switch a.classOf(to) {
	case integerType:
		return source == integerType && !strings.HasPrefix(name, "small") && !strings.HasPrefix(name, "tiny")
	case textType, caselessType:
		padded := name == "char" || name == "nchar" || name == "character"
		unbounded := size == "max)" || size == "" && (name == "text" || !a.Dialect.Has(dialect.ShortVarchar))
		return source != otherType && !padded && unbounded
	}
	return false
}

// storesUnchanged reports whether a column keeps the text of what is put into it. Unlike a cast, it refuses what is too long.
func (a *analyzer) storesUnchanged(from, to string) bool {
	source, target := a.classOf(from), a.classOf(to)
	switch {
	case source == unknownType || target == unknownType:
		return true
	case target == textType || target == caselessType:
		return source != otherType
	case target == integerType:
		return source == integerType
	}
	return strings.EqualFold(from, to)
}
