package syntax

import "regexp"

// Expr is an expression. The tree keeps only what lineage depends on, and so has no precedence of arithmetic.
type Expr interface{ expr() }

// The expressions.
type (
	// Literal is any value that no column gives. Value is that of a string or number.
	Literal struct {
		Value    string
		IsNumber bool
	}

	// Column is a dotted name: a column with its qualifiers and the fields below it, or a variable.
	Column struct {
		Parts []string
		// Optional is Oracle's (+).
		Optional bool
	}

	// Qualifier stands before a function's name. It is a schema, or a column whose method is called.
	Qualifier struct{ Parts []string }

	// Position is Snowflake's $1, perhaps of a table.
	Position struct {
		Table  []string
		Number int
	}

	// Variable is one with a sigil, such as @a or :a.
	Variable struct{ Name string }

	// Star is * or table.*, with its modifiers.
	Star struct {
		Table   []string
		Except  []string
		Replace []Item
		Rename  []Renaming
		// Like is a pattern that the names must match in any case, or empty.
		Like string
		// ExceptOf has the exceptions with a qualifier.
		ExceptOf []*Column
		// Pattern is that of COLUMNS(...), which finds the names that it picks. It may be nil.
		Pattern *regexp.Regexp
	}

	// EachColumn is COLUMNS(...) inside an expression, which is then computed for each of them.
	EachColumn struct{ *Star }

	// Call calls a function, which is named in lower case and apart from its schema.
	Call struct {
		Name, Schema string
		Line         int
		// Arguments includes the expressions of FILTER and ORDER BY.
		Arguments []Expr
		Over      *Window
		// Columns are those that JSON_TABLE and the like declare.
		Columns []string
	}

	// Cast converts a value. Type is as written.
	Cast struct {
		Value Expr
		Type  string
	}

	// Equal is a = b.
	Equal struct{ Left, Right Expr }

	// And holds if all its operands do.
	And struct{ Operands []Expr }

	// In is a IN (SELECT ...).
	In struct {
		Value Expr
		Query *Query
	}

	// Subquery is a query as a value, or with Exists only whether it has rows.
	Subquery struct {
		Query  *Query
		Exists bool
	}

	// Tuple is (a, b).
	Tuple struct{ Elements []Expr }

	// List is [a, b], and stands for any other collection too.
	List struct{ Elements []Expr }

	// Field is a part of a value, such as (a).b. The name of (a).* is empty.
	Field struct {
		Value Expr
		Name  string
	}

	// Subscript is a[b], or a slice.
	Subscript struct{ Value, Index Expr }

	// Lambda hides columns behind its parameters.
	Lambda struct {
		Parameters []string
		Body       Expr
	}

	// Operation is anything else that is computed from operands, such as a sum or a CASE.
	Operation struct{ Operands []Expr }
)

// Window is an OVER clause, which may build on a named one.
type Window struct {
	Base               string
	Partition, OrderBy []Expr
}

func (*Literal) expr()    {}
func (*Column) expr()     {}
func (*Position) expr()   {}
func (*Variable) expr()   {}
func (*Star) expr()       {}
func (*EachColumn) expr() {}
func (*List) expr()       {}
func (*Call) expr()       {}
func (*Cast) expr()       {}
func (*Equal) expr()      {}
func (*And) expr()        {}
func (*In) expr()         {}
func (*Subquery) expr()   {}
func (*Tuple) expr()      {}
func (*Field) expr()      {}
func (*Lambda) expr()     {}
func (*Operation) expr()  {}
func (*Qualifier) expr()  {}
func (*Subscript) expr()  {}
