package syntax

import (
	"regexp"
	"strings"

	"etlog/shared/sql/dialect"
)

// star = "*" [EXCEPT names] [REPLACE items] [RENAME renamings]
func (p *parser) star(table []string) *Star {
	s := &Star{Table: table}
	for {
		switch {
		case p.seesExceptions():
			p.next()
			for _, parts := range oneOrEnclosed(p, p.nameParts) {
				if len(parts) == 1 {
					s.Except = append(s.Except, parts[0])
				} else {
					s.ExceptOf = append(s.ExceptOf, &Column{Parts: parts})
				}
			}
		case p.accept("replace"):
			s.Replace = oneOrEnclosed(p, p.item)
		case p.accept("rename"):
			s.Rename = oneOrEnclosed(p, p.renaming)
		case p.ahead(1).kind == text && p.acceptAny("ilike", "like"):
			s.Like = p.next().value
		case p.ahead(2).kind == text && p.accept("similar", "to"):
			s.Pattern = p.pattern("^(?:" + p.next().value + ")$")
		case p.sees("glob"):
			p.fail("* GLOB is not understood")
		default:
			return s
		}
	}
}

// applied reads ClickHouse's APPLY function {APPLY function}, and returns the item that calls them for each column of a star.
func (p *parser) applied(star *Star) Item {
	item, name := Item{Expr: &EachColumn{star}, Each: star}, `\0`
	for p.accept("apply") {
		p.descend()
		defer p.ascend()
		function := strings.Join(oneOrEnclosed(p, p.identifier), "")
		item.Expr, name = &Call{Name: strings.ToLower(function), Arguments: []Expr{item.Expr}}, function+"("+name+")"
	}
	item.Aliases = []string{name}
	return item
}

// seesExceptions tells the EXCEPT of a star from the set operation.
func (p *parser) seesExceptions() bool {
	if !p.sees("except") {
		return p.sees("exclude")
	}
	if p.ahead(1).is("(") {
		return !p.ahead(2).is("select")
	}
	return p.dialect.Has(dialect.BareExceptions) && p.startsOperand(1) && !p.ahead(1).is("all") && !p.ahead(1).is("distinct")
}

// pickedColumns reads what follows COLUMNS: "(" (star | pattern | "[" string, ... "]") ")"
func (p *parser) pickedColumns() *Star {
	p.expect("(")
	s := new(Star)
	switch {
	case p.peek().kind == text:
		s.Pattern = p.pattern(p.next().value)
	case p.accept("["):
		names := list(p, func() string { return regexp.QuoteMeta(p.identifier()) })
		s.Pattern = p.pattern("(?i)^(?:" + strings.Join(names, "|") + ")$")
		p.expect("]")
	default:
		star, ok := p.expression().(*Star)
		if !ok {
			p.fail("COLUMNS with a condition is not understood")
		}
		s = star
	}
	p.expect(")")
	return s
}

// columnOrPattern reads a name that no column would have as a pattern of columns. (a|b)?+.+ stands for all but a and b.
func (p *parser) columnOrPattern(c *Column) Expr {
	last := len(c.Parts) - 1
	name := c.Parts[last]
	if !strings.Contains(name, ".*") && !strings.Contains(name, ".+") && !strings.Contains(name, "|") {
		return c
	}
	s := new(Star)
	if last > 0 {
		s.Table = c.Parts[:last]
	}
	if names, allBut := strings.CutSuffix(name, ")?+.+"); allBut && !strings.ContainsAny(names, `.*+?[\`) {
		s.Except = strings.Split(strings.TrimPrefix(names, "("), "|")
	} else {
		s.Pattern = p.pattern("(?i)^(?:" + name + ")$")
	}
	return s
}

func (p *parser) pattern(expression string) *regexp.Regexp {
	const longest = 1000 // a pattern takes time for each name that it is tried on
	if len(expression) > longest || strings.Contains(expression, "{") {
		p.fail("a pattern of columns is too long, or repeats by a count")
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		p.fail("a pattern of columns is not understood")
	}
	return pattern
}

// renaming = column [AS | TO] name
func (p *parser) renaming() Renaming {
	from := p.columnName()
	p.acceptAny("as", "to")
	return Renaming{from, p.identifier()}
}
