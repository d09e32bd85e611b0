package sql

import (
	"slices"
	"strings"

	"etlog/shared/sql/syntax"
)

// A scope is what the expressions of one SELECT can see, and what they have found out about its rows.
type scope struct {
	// outer is the scope of the query around a subquery.
	outer  *scope
	common *commonTable

	sources []*source
	// visible has the columns that need no qualifier, in the order of *.
	visible  []*binding
	indirect []ref

	items []item
	// aliases says how many of the items can be named, and as what.
	aliases    int
	aliasMode  aliasMode
	parameters []string // of the lambdas around the expression
	// each is the column that COLUMNS(...) stands for while an item is repeated, or nil.
	each *output
	// assigned has what the SELECT gives to variables, less those that are being evaluated.
	assigned map[string][]syntax.Expr
	// inCondition holds in WHERE and ON.
	inCondition bool

	grouped      bool
	aggregates   int
	namedWindows map[string]*syntax.Window
	partitions   []partition
}

type aliasMode uint8

const (
	aliasesLast   aliasMode = iota // only where no table can have the name
	aliasesSecond                  // unless a table is known to have the name
	aliasesFirst
)

// A commonTable is an entry of WITH, with those that were in force before it.
type commonTable struct {
	key string
	relation
	// scalar marks a name for a value: that of the expression, or else of the relation.
	scalar     bool
	expression syntax.Expr
	earlier    *commonTable
}

func (t *commonTable) find(name string, scalar bool) *commonTable {
	for t != nil && (t.scalar != scalar || !strings.EqualFold(t.key, name)) {
		t = t.earlier
	}
	return t
}

// A source is an entry of FROM.
type source struct {
	// name is the alias, or else the table's name.
	name    []string
	aliased bool
	// table is empty for a subquery or function.
	table   syntax.Name
	columns []*binding
	// unlisted is a star for the names that no column has, such as a field of an unnested struct. It may be nil.
	unlisted *binding
	uses     []useNumber
}

// A binding is a column in a scope.
type binding struct {
	column
	scope *scope
	// found has the columns behind a star that the query has named.
	found []*binding
	// equals has the columns that equal this one wherever it is not null. They get its matches.
	equals []*binding
	// sameAs is, for a column of USING, the side whose value it has.
	sameAs *binding
	// peers are matches in the rows of a window's partition.
	peers refs
	// isKey says that the column has one value in each group.
	isKey bool
	// isUsed says that an expression names the column.
	isUsed bool
}

// original returns the binding that keeps what is learned of this one's value.
func (b *binding) original() *binding {
	if b.sameAs != nil {
		return b.sameAs
	}
	return b
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func (s *scope) inner() *scope { return &scope{outer: s, common: s.common} }

// reads reports whether a use is in the FROM clause of this scope or of one around it. The scope may be nil.
func (s *scope) reads(u useNumber) bool {
	for ; s != nil; s = s.outer {
		for _, src := range s.sources {
			if _, found := slices.BinarySearch(src.uses, u); found {
				return true
			}
		}
	}
	return false
}

// hasParameter reports whether a name is that of a lambda around the expression, which may be in a subquery.
func (s *scope) hasParameter(name string) bool {
	for s != nil && !hasName(s.parameters, name) {
		s = s.outer
	}
	return s != nil
}

// outerColumns returns those of the nearest scope around this one that has any.
func (s *scope) outerColumns() []*binding {
	for s = s.outer; s != nil; s = s.outer {
		if len(s.visible) > 0 {
			return s.visible
		}
	}
	return nil
}

func (s *scope) steer(v value) { s.indirect = append(append(s.indirect, v.direct...), v.indirect...) }

// add puts a relation into FROM.
func (a *analyzer) add(s *scope, r relation, alias syntax.Alias, table syntax.Name) *source {
	r = r.renamed(alias.Columns)
	a.spend(costOfColumn*len(r.columns) + len(r.indirect))
	src := &source{name: table.Parts, table: table, uses: relation{indirect: r.indirect}.uses()}
	if alias.As != "" {
		src.name, src.aliased = []string{alias.As}, true
	}
	bindings := a.memory.bindings.take(len(r.columns))
	src.columns = make([]*binding, len(r.columns))
	for i := range r.columns {
		bindings[i].column, bindings[i].scope = r.columns[i], s
		src.columns[i] = &bindings[i]
	}
	s.sources = append(s.sources, src)
	s.visible = append(s.visible, src.columns...)
	s.indirect = append(s.indirect, r.indirect...)
	return src
}

// source returns the entry of FROM that a qualifier names, or nil.
func (s *scope) source(qualifier []string) *source {
	var loose *source
	for _, src := range s.sources {
		n := min(len(src.name), len(qualifier))
		if n == 0 || src.aliased && len(qualifier) > 1 {
			continue
		}
		if slices.EqualFunc(src.name[len(src.name)-n:], qualifier[len(qualifier)-n:], strings.EqualFold) {
			if len(src.name) == len(qualifier) {
				return src
			}
			if loose == nil {
				loose = src
			}
		}
	}
	return loose
}

// known returns the columns of a name that are listed, or that the query has already found behind a star.
func (a *analyzer) known(among []*binding, name string) []*binding {
	a.spend(1 + len(among)/scansPerStep)
	key := strings.ToLower(name)
	var matches, found []*binding
	for _, b := range among {
		if b.star {
			found = append(found, a.known(b.found, name)...)
		} else if b.key == key {
			matches = append(matches, b)
		}
	}
	if matches == nil {
		matches = found
	}
	if len(matches) > 1 { // "a" and "A" may be two columns
		exact := slices.DeleteFunc(slices.Clone(matches), func(b *binding) bool { return b.name != name })
		if len(exact) > 0 {
			return exact
		}
	}
	return matches
}

// assumed returns the columns of a name behind the stars that may have one. If just one may, it is taken to.
func (a *analyzer) assumed(among []*binding, name string) []*binding {
	var matches []*binding
	var star *binding
	for _, b := range among {
		if b.covers(name) {
			star = b
			matches = append(matches, &binding{column: a.behind(&b.column, name), scope: b.scope, isKey: b.isKey})
		}
	}
	if len(matches) == 1 {
		star.found = append(star.found, matches[0])
	}
	return matches
}

// find returns the columns that a name may mean.
func (a *analyzer) find(among []*binding, name string) []*binding {
	if matches := a.known(among, name); matches != nil {
		return matches
	}
	return a.assumed(among, name)
}

// expand lists bindings with those found behind their stars.
func expand(bindings []*binding) []*binding {
	all := slices.Clip(bindings)
	for _, b := range bindings {
		all = append(all, b.found...)
	}
	return all
}

func wholeOf(bindings []*binding) value {
	var r relation
	for _, b := range bindings {
		r.columns = append(r.columns, b.column)
	}
	return r.whole()
}
