// Package syntax parses SQL of every dialect into one tree.
//
// The parser is tolerant: it takes the script to be valid, reads the union of the dialects' grammars, and keeps only what
// lineage depends on. A statement that it cannot read becomes Bad, and costs no other.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"etlog/shared/sql/dialect"
)

// The limits of a script.
const (
	MaxBytes = 16 << 20
	MaxDepth = 500 // of expressions and queries inside each other
)

// Error says why a text is no script.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Parse reads a script. Its errors are of type *Error.
func Parse(source string, d *dialect.Dialect) (*Script, error) {
	if len(source) > MaxBytes {
		return nil, &Error{1, fmt.Sprintf("the script has more than %d MB, the limit: split it", MaxBytes>>20)}
	}
	spare := spareTokens.Get().(*[]token)
	defer spareTokens.Put(spare)
	*spare = tokenize(source, 1, d, *spare)
	p := parserOf(source, *spare, d)
	if err := p.checkText(); err != nil {
		return nil, err
	}
	p.script()
	return &Script{Statements: p.statements, Size: len(source)}, nil
}

// No tree points to tokens, so one script's memory serves the next.
var spareTokens = sync.Pool{New: func() any { return new([]token) }}

type parser struct {
	dialect *dialect.Dialect
	source  string
	tokens  []token
	at      int
	depth   int

	statements []Statement
	// pending has the commands of the statement that is being read, which starts at the token first.
	first   int
	pending []Command
	// into is what the statement's SELECT INTO names.
	into *selectInto
	// returning has the items of the RETURNING clause that was read last.
	returning []Item
	// tablesNamed has the names of one part that FROM clauses gave, in lower case.
	tablesNamed []string
	// inSubscript says that a colon makes a slice or a pair, and starts no path.
	inSubscript bool
	// each is the COLUMNS(...) that the current item holds, and assigned what the current SELECT gives to variables.
	each     *Star
	assigned map[string][]Expr
	nested   []Item // the aliases inside its expressions
	// texts has the variables that were last set to a string, by their names in lower case.
	texts map[string]string
	// closerOf is filled by closers.
	closerOf map[int]int
	// declared has the variables so far, in lower case.
	declared map[string]bool
	blocks
}

func newParser(source string, line int, d *dialect.Dialect) *parser {
	return parserOf(source, tokenize(source, line, d, nil), d)
}

func parserOf(source string, tokens []token, d *dialect.Dialect) *parser {
	return &parser{dialect: d, source: source, tokens: tokens, declared: map[string]bool{}, texts: map[string]string{}}
}

// checkText refuses a template, and names in another encoding. In strings and comments, neither matters.
func (p *parser) checkText() *Error {
	if strings.IndexByte(p.source, 0) >= 0 {
		return &Error{1, "the text has NUL bytes, as UTF-16 without a byte order mark does: save it as UTF-8"}
	}
	isUTF8 := utf8.ValidString(p.source)
	for _, t := range p.tokens {
		switch {
		case t.is("{") && int(t.end) < len(p.source) && strings.IndexByte("{%#", p.source[t.end]) >= 0,
			t.kind == quotedName && IsTemplate(t.value):
			return &Error{int(t.line), "this is a Jinja template, and no SQL yet: compile it first, as with `dbt compile`, " +
				"and read a dbt project with --format dbt"}
		case !isUTF8 && t.isName() && !utf8.ValidString(p.source[t.start:t.end]):
			return &Error{int(t.line), "a name is not valid UTF-8: save the file as UTF-8"}
		}
	}
	return nil
}

// IsTemplate reports whether a name or a path is still to be filled in by Jinja.
func IsTemplate(text string) bool {
	_, rest, opens := strings.Cut(text, "{{")
	return opens && strings.Contains(rest, "}}")
}

func (p *parser) peek() *token { return &p.tokens[p.at] }

func (p *parser) ahead(n int) *token { return &p.tokens[min(p.at+n, len(p.tokens)-1)] }

func (p *parser) next() *token {
	t := p.peek()
	if t.kind == endOfText || t.kind == unclosed {
		p.unexpected()
	}
	p.at++
	return t
}

// sees reports whether these keywords or symbols come next.
func (p *parser) sees(values ...string) bool {
	if !p.peek().is(values[0]) {
		return false
	}
	for i, value := range values[1:] {
		if !p.ahead(i + 1).is(value) {
			return false
		}
	}
	return true
}

func (p *parser) seesAny(values ...string) bool { return slices.Contains(values, p.peek().keyword()) }

// accept passes over these keywords or symbols if they all come next.
func (p *parser) accept(values ...string) bool {
	if !p.sees(values...) {
		return false
	}
	p.at += len(values)
	return true
}

func (p *parser) acceptAny(values ...string) bool {
	if !p.seesAny(values...) {
		return false
	}
	p.at++
	return true
}

// skipAny passes over any number of these keywords.
func (p *parser) skipAny(values ...string) {
	for p.seesAny(values...) {
		p.at++
	}
}

func (p *parser) expect(values ...string) {
	if !p.accept(values...) {
		p.unexpected()
	}
}

// touches reports whether no blank stands before the next token.
func (p *parser) touches() bool { return p.at > 0 && p.tokens[p.at-1].end == p.peek().start }

// textFrom returns the source from a token up to the last one read.
func (p *parser) textFrom(first int) string {
	if first >= p.at {
		return ""
	}
	return p.source[p.tokens[first].start:p.tokens[p.at-1].end]
}

// fail gives up the statement. The panic ends in attempt.
func (p *parser) fail(reason string) { panic(&Bad{int(p.peek().line), reason}) }

func (p *parser) unexpected() {
	const shown = 40
	t := p.peek()
	switch {
	case t.kind == unclosed:
		p.fail("a quote or comment is never closed")
	case t.endsStatement():
		p.fail("the statement ends too early")
	}
	near := p.source[t.start:min(int(t.start)+shown, len(p.source))]
	near, _, _ = strings.Cut(strings.ToValidUTF8(near, ""), "\n")
	p.fail(fmt.Sprintf("%q is not understood", strings.TrimSpace(near)))
}

// attempt returns why parse failed, or nil.
func (p *parser) attempt(parse func()) (bad *Bad) {
	depth := p.depth
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Bad:
			bad, p.depth = failure, depth
		default:
			panic(failure)
		}
	}()
	parse()
	return nil
}

// descend and ascend stand around each production that can hold itself.
func (p *parser) descend() {
	p.depth++
	if p.depth > MaxDepth {
		p.fail(fmt.Sprintf("the statement is nested more than %d deep, the limit", MaxDepth))
	}
}

func (p *parser) ascend() { p.depth-- }

// skipOne passes over a token, or over brackets with all that they hold.
func (p *parser) skipOne() {
	for depth := 0; ; {
		switch p.next().keyword() {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth <= 0 {
			return
		}
	}
}

// skipGroup passes over parentheses, if they come next.
func (p *parser) skipGroup() {
	if p.sees("(") {
		p.skipOne()
	}
}

// skipTo stops at one of these keywords or symbols, a closing parenthesis, or the end of the statement.
func (p *parser) skipTo(values ...string) {
	for !p.atEnd() && !p.sees(")") && !p.seesAny(values...) {
		p.skipOne()
	}
}

// atEnd reports whether the statement is over.
func (p *parser) atEnd() bool {
	t := p.peek()
	return t.endsStatement() || p.dialect.Has(dialect.OptionalSemicolons) && t.kind == word && startsStatement(t.value)
}

// list reads items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed reads a list in parentheses, which may be empty or end in a comma.
func enclosed[T any](p *parser, item func() T) []T {
	var items []T
	p.expect("(")
	for !p.accept(")") {
		items = append(items, item())
		if !p.sees(")") {
			p.expect(",")
		}
	}
	return items
}

// oneOrEnclosed reads an item, or a list of them in parentheses.
func oneOrEnclosed[T any](p *parser, item func() T) []T {
	if p.sees("(") {
		return enclosed(p, item)
	}
	return []T{item()}
}
