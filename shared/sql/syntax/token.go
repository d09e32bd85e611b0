package syntax

type tokenKind uint8

const (
	endOfText  tokenKind = iota
	word                 // a keyword, or a name without quotes
	quotedName           // "a", `a` or [a]
	text                 // a string
	number
	variable   // @a, @@a, $a or $1
	symbol     // punctuation, or an operator
	endOfBatch // a line with GO or /, or MySQL's chosen delimiter
	unclosed   // a string, name or comment that the text ends in
)

type token struct {
	// value is a word in lower case, a symbol or a variable, or what stands between quotes.
	value      string
	start, end int32
	line       int32
	kind       tokenKind
}

// is reports whether the token is a keyword, given in lower case, or a symbol.
func (t *token) is(value string) bool {
	return t.value == value && (t.kind == word || t.kind == symbol)
}

// keyword returns a word or symbol, and nothing for another token.
func (t *token) keyword() string {
	if t.kind == word || t.kind == symbol {
		return t.value
	}
	return ""
}

func (t *token) isName() bool { return t.kind == word || t.kind == quotedName }

func (t *token) endsStatement() bool {
	return t.kind == endOfText || t.kind == endOfBatch || t.is(";")
}

func (t *token) isOperator() bool {
	if t.kind != symbol {
		return false
	}
	switch t.value {
	case "(", ")", "[", "]", "{", "}", ",", ";", ".", "..", ":", "::", ":=", "=>", "|>":
		return false
	}
	return true
}

// endsOperand tells the tokens that follow most operands, so that no operator need be tried.
func (t *token) endsOperand() bool {
	switch t.keyword() {
	case ",", ")", "as", "from", "and", "then", "else", "end", "when":
		return true
	}
	return false
}

// startsClause reports whether a word can never start an expression or name a table.
func startsClause(word string) bool {
	switch word {
	case "select", "from", "where", "having", "union", "intersect", "join", "on", "into", "as", "when", "then", "else", "and", "or":
		return true
	}
	return false
}

// endsItem reports whether a word, with the one behind it, goes on with the statement where an alias could stand.
func endsItem(word, next string) bool {
	switch word {
	case "except", "minus", "limit", "offset", "fetch", "qualify", "window", "for", "with", "using", "set", "values", "returning",
		"inner", "left", "right", "full", "cross", "outer", "natural", "lateral", "straight_join", "tablesample", "match_recognize",
		"pivot", "unpivot", "insert", "update", "delete", "merge", "end", "loop", "do", "not":
		return true
	case "group", "order", "cluster", "distribute", "sort", "connect":
		return next == "by" || next == "siblings"
	case "start":
		return next == "with"
	case "semi", "anti", "asof", "positional", "array":
		return next == "join" || next == "left"
	case "sample":
		return next == "(" || next == "" || next == "bernoulli" || next == "system" || next == "block" || next == "row"
	case "version", "timestamp":
		return next == "as"
	}
	return startsClause(word)
}
