package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"etlog/shared/sql/dialect"
)

type lexer struct {
	*dialect.Dialect
	source string
	at     int
	line   int
	tokens []token
	// delimiter is what MySQL's DELIMITER chose in place of the semicolon, if anything.
	delimiter string
	// inCopy says that the rows of a COPY FROM STDIN follow the next semicolon.
	inCopy bool
	// inVersioned says that the next */ ends a comment whose text is read.
	inVersioned bool
}

// tokenize cuts text into tokens, of which the last is endOfText. The text starts on the given line.
// It overwrites the tokens of spare, which may be nil.
func tokenize(source string, line int, d *dialect.Dialect, spare []token) []token {
	l := lexer{Dialect: d, source: source, line: line, tokens: slices.Grow(spare[:0], len(source)/6+8)}
	for l.at < len(source) {
		l.scan()
	}
	l.emit(endOfText, 0, "")
	return l.tokens
}

func (l *lexer) rest() string { return l.source[l.at:] }

// skip passes over bytes, and counts their lines.
func (l *lexer) skip(length int) {
	passed := l.rest()[:length]
	l.line += strings.Count(passed, "\n") + strings.Count(passed, "\r") - strings.Count(passed, "\r\n")
	l.at += length
}

func (l *lexer) emit(kind tokenKind, length int, value string) {
	l.tokens = append(l.tokens, token{value, int32(l.at), int32(l.at + length), int32(l.line), kind})
	if kind == word || kind == symbol {
		l.at += length
		return
	}
	l.skip(length)
}

func (l *lexer) scan() {
	rest := l.rest()
	c := rest[0]
	switch {
	case c == ' ' || c == '\t':
		l.at += len(rest) - len(strings.TrimLeft(rest[1:], " "))
	case c == '\n' || c == '\r' && !strings.HasPrefix(rest, "\r\n"):
		l.line++
		l.at++
	case c < ' ':
		l.at++
	case l.delimiter != "" && strings.HasPrefix(rest, l.delimiter):
		l.emit(endOfBatch, len(l.delimiter), "")
	case l.scanClientCommand():
	case l.scanComment():
	case c == '\'' || c == '"' && l.Has(dialect.DoubleQuotedStrings):
		l.scanString(0, l.Has(dialect.BackslashEscapes))
	case c == '"' || c == '`':
		l.scanQuoted(quotedName, 1, rest[:1], false)
	case c == '[' && l.Has(dialect.BracketedNames):
		l.scanQuoted(quotedName, 1, "]", false)
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]) && !l.followsName():
		l.scanNumber()
	case c == '@' || c == '$' && !strings.HasPrefix(rest, "${"):
		l.scanVariable()
	case c == '#' && l.Has(dialect.HashTemporaries), c == '$', isLetter(c):
		l.scanWord()
	default:
		l.scanSymbol()
	}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf }

func (l *lexer) startsLine() bool {
	at := l.at
	for at > 0 && (l.source[at-1] == ' ' || l.source[at-1] == '\t') {
		at--
	}
	before := strings.TrimSuffix(l.source[:at], "\ufeff")
	return before == "" || before[len(before)-1] == '\n' || before[len(before)-1] == '\r'
}

func (l *lexer) startsStatement() bool {
	return len(l.tokens) == 0 || l.tokens[len(l.tokens)-1].endsStatement()
}

func (l *lexer) followsName() bool {
	if len(l.tokens) == 0 {
		return false
	}
	last := &l.tokens[len(l.tokens)-1]
	return int(last.end) == l.at && (last.isName() || last.is(")") || last.is("]"))
}

func (l *lexer) restOfLine() string {
	rest := l.rest()
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		return rest[:end]
	}
	return rest
}

// scanNumber also reads a name that starts with digits, such as 7day_total.
func (l *lexer) scanNumber() {
	rest := l.rest()
	n := 0
	digits := func() {
		for n < len(rest) && isDigit(rest[n]) {
			n++
		}
	}
	digits()
	qualified := len(l.tokens) > 0 && l.tokens[len(l.tokens)-1].is(".")
	if !qualified && strings.HasPrefix(rest[n:], ".") && !strings.HasPrefix(rest[n:], "..") && (n+1 == len(rest) || rest[n+1] != '_') {
		n++
		digits()
	}
	suffix := wordLength(rest[n:])
	isName := (suffix > 2 || strings.HasPrefix(rest[n:], "_")) && strings.Trim(rest[n:n+suffix], "0123456789_eE") != "" && !strings.HasPrefix(rest, "0x")
	if isName || qualified {
		l.emit(word, n+suffix, strings.ToLower(rest[:n+suffix]))
		return
	}
	l.emit(number, n+suffix, rest[:n+suffix])
}

func (l *lexer) scanVariable() {
	rest := l.rest()
	if rest[0] == '$' && l.Has(dialect.DollarQuotedStrings) {
		tag := 1
		for tag < len(rest) && (isLetter(rest[tag]) || tag > 1 && isDigit(rest[tag])) {
			tag++
		}
		if strings.HasPrefix(rest[tag:], "$") {
			l.scanQuoted(text, tag+1, rest[:tag+1], false)
			return
		}
	}
	sigil := 1
	if strings.HasPrefix(rest, "@@") {
		sigil = 2
	}
	name := wordLength(rest[sigil:])
	if name == 0 {
		l.scanSymbol()
		return
	}
	l.emit(variable, sigil+name, strings.ToLower(rest[:sigil+name]))
}

// wordLength measures the word that text starts with. Hive's ${variable} may be part of one.
func wordLength(text string) int {
	n := 0
	for n < len(text) {
		c := text[n]
		switch {
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(text[n:])
			if isBlank(r) {
				return n
			}
			n += size
		case c == '$' && strings.HasPrefix(text[n:], "${"):
			const longest = 256
			n += max(1, strings.IndexByte(text[n:min(n+longest, len(text))], '}')+1)
		case isLetter(c) || isDigit(c) || c == '$' && !strings.HasPrefix(text[n:], "$$"):
			n++
		default:
			return n
		}
	}
	return n
}

// isBlank includes what editors and web pages leave in text unseen.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func (l *lexer) scanWord() {
	rest := l.rest()
	hashes := len(rest) - len(strings.TrimLeft(rest, "#"))
	n := hashes + wordLength(rest[hashes:])
	if n == 0 {
		_, blank := utf8.DecodeRuneInString(rest)
		l.at += blank
		return
	}
	for l.Has(dialect.HashesInNames) && strings.HasPrefix(rest[n:], "#") {
		n += 1 + wordLength(rest[n+1:])
	}
	if n < len(rest) && l.scanPrefixedString(rest[:n]) {
		return
	}
	value := strings.ToLower(rest[:n])
	l.inCopy = l.inCopy || value == "stdin" && len(l.tokens) > 0 && l.tokens[len(l.tokens)-1].is("from")
	l.emit(word, n, value)
}

// scanSymbol joins only the characters that the parser tells apart. It takes any run of the others for an operator.
func (l *lexer) scanSymbol() {
	rest := l.rest()
	n := 1
	switch rest[:min(2, len(rest))] {
	case "::", ":=", "=>", "->", "==", "<=", ">=", "<>", "!=", "||", "|>", "..", "**":
		n = 2
	}
	l.emit(symbol, n, rest[:n])
	if rest[0] == ';' && l.inCopy {
		l.inCopy = false
		if end := strings.Index(l.rest(), "\n\\."); end >= 0 {
			l.skip(end)
		}
	}
}
