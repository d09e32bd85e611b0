package sql

import (
	"fmt"
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// resolve finds what a dotted name means: a column, a field of one, an alias, a variable or a whole row.
func (a *analyzer) resolve(s *scope, parts []string) result {
	if s.hasParameter(parts[0]) {
		return result{}
	}
	if r, ok := a.qualified(s, parts); ok {
		return r
	}
	if len(parts) > 1 {
		if v, ok := a.variable(parts[0], parts[1]); ok {
			return result{value: v}
		}
		if a.routine != "" && strings.EqualFold(parts[0], a.routine) { // a parameter, under its routine's name
			v, _ := a.variable(parts[1], "")
			return result{value: v}
		}
		if s.visible == nil && s.outerColumns() == nil {
			a.warn(a.statement.Line, fmt.Sprintf("where %s comes from is not known", strings.Join(parts, ".")))
		}
		return result{value: a.unqualified(s, parts[0]).value}
	}
	return a.unqualified(s, parts[0])
}

func (a *analyzer) qualified(s *scope, parts []string) (result, bool) {
	for ; s != nil; s = s.outer {
		for n := len(parts) - 1; n > 0; n-- {
			src := s.source(parts[:n])
			if src == nil {
				continue
			}
			matches := a.find(src.columns, parts[n])
			if matches == nil && src.unlisted != nil {
				matches = a.find([]*binding{src.unlisted}, parts[n])
			}
			if matches == nil {
				return a.unknown(src.columns, parts[n]), true
			}
			r := a.resultOf(matches)
			if n+1 < len(parts) {
				r = result{value: r.value}
			}
			return r, true
		}
	}
	return result{}, false
}

func (a *analyzer) unqualified(start *scope, name string) result {
	for s := start; s != nil; s = s.outer {
		if r, ok := a.inScope(s, name); ok {
			return r
		}
	}
	if v, ok := a.variable(name, ""); ok {
		return result{value: v}
	}
	return a.lastResort(start, name)
}

// inScope tries the meanings that a name has before those of the scopes around.
func (a *analyzer) inScope(s *scope, name string) (result, bool) {
	var alias *item
	if s.aliasMode == aliasesFirst || s.aliasMode == aliasesSecond && a.known(s.visible, name) == nil {
		alias = a.alias(s, name) // which may find the name in a table, as in lower(a) AS a
	}
	matches := a.known(s.visible, name)
	switch {
	case alias != nil && (s.aliasMode == aliasesFirst || matches == nil):
		return a.aliasResult(s, alias, name), true
	case matches != nil:
		return a.resultOf(matches), true
	}
	if t := s.common.find(name, true); t != nil {
		return a.scalar(s, t), true
	}
	if src := s.source([]string{name}); src != nil && src.aliased {
		return result{value: wholeOf(src.columns)}, true
	}
	if _, isVariable := a.variables[strings.ToLower(name)]; isVariable {
		return result{}, false
	}
	matches = a.assumed(s.visible, name)
	if matches != nil && s.inCondition { // it may be the outer query's, if the table lacks it
		for _, b := range a.known(s.outerColumns(), name) {
			if !b.implied {
				matches = append(matches, b)
			}
		}
	}
	return a.resultOf(matches), matches != nil
}

func (a *analyzer) scalar(s *scope, t *commonTable) result {
	if t.expression == nil {
		return result{value: a.newCopier(s.outer).value(t.asValue())}
	}
	common := s.common
	s.common = t.earlier // so that it cannot name itself
	defer func() { s.common = common }()
	return a.evaluate(s, t.expression)
}

// aliasResult is the meaning of an alias, which a column of a table without a schema would hide.
func (a *analyzer) aliasResult(s *scope, alias *item, name string) result {
	hides := func(b *binding) bool { return b.covers(name) }
	if s.aliasMode == aliasesFirst || s.aliases == len(s.items) && !s.inCondition || !slices.ContainsFunc(s.visible, hides) {
		return alias.result
	}
	a.guessed = true
	r := result{value: alias.value}
	// Few queries compute a column of a name that their table has, and then use the table's. More filter by it or rename it.
	if s.inCondition || s.aliases < len(s.items) && isColumn(s.items[s.aliases].Expr) {
		for _, b := range s.visible {
			if hides(b) {
				r.value = r.with(a.behind(&b.column, name).value)
			}
		}
	}
	return r
}

func isColumn(e syntax.Expr) bool {
	_, ok := e.(*syntax.Column)
	return ok
}

// lastResort serves a name that no known column has.
func (a *analyzer) lastResort(start *scope, name string) result {
	for s := start; s != nil; s = s.outer {
		if alias := a.alias(s, name); alias != nil {
			return alias.result
		}
		if src := s.source([]string{name}); src != nil {
			return result{value: wholeOf(src.columns)}
		}
		var unlisted []*binding
		for _, src := range s.sources {
			if src.unlisted != nil {
				unlisted = append(unlisted, src.unlisted)
			}
		}
		// A field of a function's rows is likelier than a column that a table's schema lacks.
		fields := slices.DeleteFunc(slices.Clone(unlisted), func(b *binding) bool { return b.implied })
		for _, among := range [][]*binding{fields, unlisted} {
			if matches := a.find(among, name); matches != nil {
				return a.resultOf(matches)
			}
		}
	}
	return a.unknown(start.visible, name)
}

// unknown stands for a column that is not there. It could be any.
func (a *analyzer) unknown(among []*binding, name string) result {
	v := wholeOf(among)
	if len(v.direct) > 0 {
		a.warn(a.statement.Line, fmt.Sprintf("the column %s is not known, and is taken to come from all others", name))
	}
	return result{value: v}
}

// alias returns the item of a name, evaluated, or nil.
func (a *analyzer) alias(s *scope, name string) *item {
	a.spend(s.aliases / scansPerStep)
	for i := s.aliases - 1; i >= 0; i-- {
		it := &s.items[i]
		if len(it.Aliases) == 1 && strings.EqualFold(it.Aliases[0], name) && it.state != evaluating {
			a.evaluateItem(s, i)
			return it
		}
	}
	return nil
}

func (a *analyzer) aliasModeOfSelect() aliasMode {
	if a.Dialect.Has(dialect.LateralAliases) {
		return aliasesSecond
	}
	return aliasesLast
}

// resultOf returns the value of a name that means one of some columns.
func (a *analyzer) resultOf(matches []*binding) result {
	var r result
	for _, b := range matches {
		b.isUsed = true
		a.markNamed(b.direct)
		r.value = r.with(b.value)
	}
	if len(matches) == 1 {
		r.copyOf, r.declared = matches[0].original(), matches[0].declared
	} else if len(matches) > 1 {
		a.guessed = true
	}
	return r
}

// position resolves $1, among the columns of one table or of all.
func (a *analyzer) position(s *scope, p *syntax.Position) result {
	among := s.visible
	if src := s.source(p.Table); src != nil {
		among = src.columns
	}
	for i, b := range among {
		switch {
		case b.star:
			return result{value: wholeOf(among)}
		case i+1 == p.Number:
			return a.resultOf([]*binding{b})
		}
	}
	return result{}
}
