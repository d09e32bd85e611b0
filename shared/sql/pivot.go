package sql

import (
	"cmp"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// pivot groups the rows by every column that it does not name.
func (a *analyzer) pivot(s *scope, p *syntax.Pivot) {
	input := a.pivotInput(s, p.Table)
	input.steer(a.combine(input, p.For...))
	aggregates := make([]value, len(p.Aggregates))
	for i, aggregate := range p.Aggregates {
		aggregates[i] = a.evaluate(input, aggregate.Expr).value
	}
	input.grouped = false
	outputs := a.unusedColumns(input)
	if p.GroupBy != nil {
		outputs = nil
		for _, name := range p.GroupBy {
			outputs = append(outputs, outputOf(name, a.resolve(input, []string{name})))
		}
	}
	for _, o := range outputs {
		input.steer(o.whole())
	}
	for _, name := range p.Values {
		for i, aggregate := range p.Aggregates {
			outputs = append(outputs, output{column: named(a.pivotName(p, name, aggregate), aggregates[i])})
		}
	}
	if p.Values == nil {
		var all value
		for _, v := range aggregates {
			all = all.with(v)
		}
		outputs = append(outputs, output{column: starOf(all)})
	}
	a.addPivoted(s, input, outputs, p.Alias)
}

func (a *analyzer) pivotName(p *syntax.Pivot, value string, aggregate syntax.Item) string {
	alias := syntax.Name{Parts: aggregate.Aliases}.Last()
	switch {
	case len(p.Aggregates) == 1 && (alias == "" || a.Dialect.Has(dialect.PlainPivots)):
		return value
	case !a.Dialect.Has(dialect.AliasFirstPivots):
		return value + "_" + cmp.Or(alias, aggregate.Text)
	case value != "" && value[0] == '_':
		return alias + value
	}
	return alias + "_" + value
}

func (a *analyzer) unpivot(s *scope, u *syntax.Unpivot) {
	input := a.pivotInput(s, u.Table)
	values := make([]value, len(u.Values))
	for _, group := range u.In {
		for i, e := range group[:min(len(group), len(values))] {
			values[i] = values[i].with(a.evaluate(input, e).value)
		}
	}
	outputs := a.unusedColumns(input)
	for _, name := range u.For {
		outputs = append(outputs, output{column: named(name, value{})})
	}
	for i, name := range u.Values {
		outputs = append(outputs, output{column: named(name, values[i])})
	}
	a.addPivoted(s, input, outputs, u.Alias)
}

func (a *analyzer) pivotInput(s *scope, t syntax.Table) *scope {
	input := &scope{outer: s.outer, common: s.common}
	a.from(input, t)
	for _, b := range expand(input.visible) {
		b.isUsed = false
	}
	return input
}

// unusedColumns returns the columns that no expression has named.
func (a *analyzer) unusedColumns(s *scope) []output {
	star := new(syntax.Star)
	for _, b := range expand(s.visible) {
		if b.isUsed {
			star.Except = append(star.Except, b.name)
		}
	}
	return a.star(s, star)
}

func (a *analyzer) addPivoted(s, input *scope, outputs []output, alias syntax.Alias) {
	if alias.As == "" && len(input.sources) == 1 {
		alias.As = syntax.Name{Parts: input.sources[0].name}.Last()
	}
	a.add(s, relation{a.finish(input, outputs, true), setOf(input.indirect)}, alias, syntax.Name{})
}
