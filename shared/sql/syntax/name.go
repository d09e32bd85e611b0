package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// ParseName reads the name of a table into its parts. It reports false for any other text.
func ParseName(name string, d *dialect.Dialect) (parts []string, ok bool) {
	p := &parser{dialect: d, source: name, tokens: tokenize(name, 1, d, nil)}
	bad := p.attempt(func() { parts = p.nameParts() })
	return parts, bad == nil && p.peek().kind == endOfText
}

// identifier reads a name. A string may stand for one.
func (p *parser) identifier() string {
	t := p.peek()
	switch t.kind {
	case word:
		p.at++
		written := p.source[t.start:t.end]
		if strings.Contains(written, "${") {
			return written
		}
		return p.dialect.Fold(written)
	case quotedName, text, variable:
		p.at++
		return t.value
	}
	p.unexpected()
	return ""
}

// tableName = part {"." part} | file | stage | IDENTIFIER "(" string ")"
func (p *parser) tableName() Name {
	t := p.peek()
	switch {
	case t.kind == text && strings.ContainsAny(t.value, "/."):
		return Name{Path: p.next().value}
	case t.is("@"), t.kind == variable && t.value[0] == '@' && !p.dialect.Has(dialect.OptionalSemicolons):
		return p.stage()
	case p.seesAny("identifier", "table") && p.seesNameInText():
		return Name{Parts: p.nameInText()}
	case t.kind == word && startsClause(t.value), p.sees("identifier", "("):
		p.unexpected()
	}
	parts := p.nameParts()
	if len(parts) == 2 && strings.Contains(parts[1], "/") { // Spark's parquet.`/data/a`
		return Name{Path: parts[1]}
	}
	if p.peek().kind == variable && p.touches() {
		first := p.at
		p.columnName()
		if !p.dialect.Has(dialect.VersionSuffixes) { // Oracle's table@link
			parts[len(parts)-1] += strings.ToLower(p.textFrom(first))
		}
	}
	return Name{Parts: parts}
}

// seesNameInText reports whether a word comes next, with a string or a variable that holds one in parentheses.
func (p *parser) seesNameInText() bool {
	argument := p.ahead(2)
	_, holdsText := p.texts[strings.TrimPrefix(argument.value, "$")]
	return p.ahead(1).is("(") && p.ahead(3).is(")") && (argument.kind == text || argument.kind == variable && holdsText)
}

// nameInText = IDENTIFIER "(" (string | variable) ")"
func (p *parser) nameInText() []string {
	argument := *p.ahead(2)
	p.at += 4
	if argument.kind == variable {
		argument.value, argument.kind = p.texts[strings.TrimPrefix(argument.value, "$")], text
	}
	return p.inner(&argument).nameParts()
}

func (p *parser) nameParts() []string {
	var parts []string
	for {
		first := p.at
		part := p.identifier()
		if p.dialect.Has(dialect.ProjectPaths) {
			for p.tokens[first].kind == word && p.touches() && (p.seesAny("-", "*") || p.peek().kind == word || p.peek().kind == number) {
				p.at++
				part = p.textFrom(first)
			}
			parts = append(parts, strings.Split(strings.Replace(part, ":", ".", 1), ".")...)
		} else {
			parts = append(parts, part)
		}
		switch {
		case p.accept(".."):
			parts = append(parts, "")
		case p.sees(".", "*"), !p.accept("."):
			return parts
		}
	}
}

// stage reads Snowflake's @name/path, which ends at a blank.
func (p *parser) stage() Name {
	first := p.at
	p.next()
	for p.touches() && !p.peek().endsStatement() && !p.seesAny(")", "(", ",") {
		p.next()
	}
	return Name{Path: p.textFrom(first)}
}

// seesAlias reports whether a name comes next that is an alias without AS.
func (p *parser) seesAlias() bool {
	t := p.peek()
	return t.kind == quotedName || t.kind == word && !endsItem(t.value, p.ahead(1).keyword()) && !p.dialect.IsKeyword(t.value)
}

// alias = [[AS] name] ["(" column [type], ... ")"]
func (p *parser) alias() Alias {
	var a Alias
	switch {
	case p.sees("as", "of"), p.seesWatermark(), p.sees("versions", "between"):
		return a
	case p.accept("as", "("):
		p.at--
	case p.accept("as"), p.seesAlias():
		a.As = p.identifier()
	default:
		return a
	}
	if p.sees("(") && !p.seesQuery() && !p.seesLockHint() {
		a.Columns = p.columnNames()
	}
	return a
}

// columnNames reads names in parentheses. It drops their qualifiers, and their types or options.
func (p *parser) columnNames() []string {
	return enclosed(p, func() string {
		name := p.columnName()
		p.typeName()
		p.skipTo(",")
		return name
	})
}

func (p *parser) columnName() string {
	name := p.identifier()
	for p.accept(".") {
		name = p.identifier()
	}
	return name
}

// typeName reads a type, if one comes next, and returns it as written.
func (p *parser) typeName() string {
	first := p.at
	if !p.peek().isName() {
		return ""
	}
	isInterval := p.sees("interval")
	p.columnName()
	for {
		switch {
		case p.sees("("), p.sees("[", "]"), p.sees("[") && p.ahead(1).kind == number && p.ahead(2).is("]"):
			p.skipOne()
		case p.sees("<") && (p.tokens[first].is("array") || p.tokens[first].is("struct") || p.tokens[first].is("map") || p.tokens[first].is("range")):
			p.skipAngles()
		case p.accept("with", "time", "zone"), p.accept("without", "time", "zone"), p.accept("with", "local", "time", "zone"),
			p.acceptAny("precision", "varying", "unsigned"), p.accept("%", "type"), p.accept("%", "rowtype"):
		case isInterval && (p.sees("to") || dialect.IsIntervalUnit(p.peek().keyword())):
			p.at++
		default:
			return p.textFrom(first)
		}
	}
}

func (p *parser) skipAngles() {
	for depth := 0; ; {
		switch p.next().keyword() {
		case "<":
			depth++
		case ">":
			depth--
		}
		if depth == 0 {
			return
		}
	}
}
