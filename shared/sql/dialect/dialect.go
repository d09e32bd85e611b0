// Package dialect is the table of what differs between the dialects of SQL.
//
// It holds only what two dialects read differently. Syntax that means one thing wherever it is valid, such as QUALIFY,
// is read in all of them.
package dialect

import (
	"slices"
	"strings"
)

// Dialect is one system's reading of SQL.
type Dialect struct {
	Name string
	// aliases are the other names of the dialect, and the URI schemes that imply it.
	aliases []string
	traits  Trait
	// keywords can be no alias without AS, and constants are values that look like columns.
	keywords, constants []string
}

// Trait is a way in which dialects differ.
type Trait uint64

// The traits.
const (
	// Tokens.

	DoubleQuotedStrings Trait = 1 << iota // "a" is text, and no name
	TripleQuotedStrings                   // '''a'''
	DollarQuotedStrings                   // $$a$$ and $tag$a$tag$
	DelimitedStrings                      // q'[a]'
	BackslashEscapes                      // 'it\'s'
	BracketedNames                        // [a] is a name, and no array
	HashComments                          // # to the end of the line
	SlashComments                         // // to the end of the line
	NestedComments                        // /* /* */ */
	VersionedComments                     // /*!50001 a */ is read as a
	HashesInNames                         // a#1 is one name
	RawStrings                            // r'\' is closed

	// Names.

	LowerCaseNames   // a name without quotes is folded to lower case
	UpperCaseNames   // or to upper case
	HashTemporaries  // #a is a temporary table
	ProjectPaths     // my-project.a.b and `my-project.a.b` have three parts
	UseNamesDatabase // USE a chooses a database, and no schema
	RenameMoves      // RENAME TO a puts the table into the current schema
	AliasFirstPivots // PIVOT names a column alias_value, and not value_alias
	PlainPivots      // PIVOT leaves out the alias of its only aggregate
	FunctionNames    // SELECT max(a) makes a column named max
	CastNames        // SELECT CAST(a AS INT) makes a column named a
	VersionSuffixes  // t@v3 is a version of t, and no remote table

	// Grammar.

	OptionalSemicolons // a statement may follow another directly
	AssignedAliases    // SELECT a = b names a column
	ColonPaths         // a:b reads into JSON
	JSONArrows         // a -> b reads into JSON, and is never a lambda
	UpdatesThroughFrom // UPDATE t ... FROM t AS a changes a
	MethodCalls        // a.upper() is upper(a)
	Generators         // SELECT explode(a) names its own columns
	UnitsLast          // DATE_TRUNC(a, MONTH)
	Packages           // routines say RETURN type, nest, and last until a slash
	TypeFirstConvert   // CONVERT(INT, a)
	StaticMethods      // geography::Point(a, b) is no cast
	PrefixAliases      // SELECT a: b names a column
	Conditionals       // a ? b : c
	BareExceptions     // * EXCEPT a needs no parentheses
	TablesAfterIn      // a IN t reads t
	PatternColumns     // SELECT `a.*` picks the columns that match
	NestedAliases      // f(a AS b) names a value for the whole query
	Macros             // a function is one value behind AS, and its parameters need no types
	QuotedValues       // the body of a function may be a value in a string
	AnySyntax          // the system is not known, so the text must tell which reading is meant

	// Meaning.

	LateralAliases    // SELECT and WHERE see the aliases of the select list
	LaterAliases      // and so do the items before them
	DeclaredByName    // CREATE TABLE t (a INT) SELECT b has both columns
	ArraysInFrom      // FROM t, t.a unnests a
	CaselessText      // 'a' = 'A' by default
	ImplicitRecursion // WITH needs no RECURSIVE
	ForwardReferences // an entry of WITH RECURSIVE may name a later one
	Substitution      // SET a=b gives text to ${a}
	ShortVarchar      // CAST(a AS VARCHAR) cuts its text
)

const (
	likePostgres = LowerCaseNames | DollarQuotedStrings | NestedComments | JSONArrows | FunctionNames | CastNames | ForwardReferences
	likeHive     = Substitution | Generators | PatternColumns | DoubleQuotedStrings | BackslashEscapes
	likeSpark    = likeHive | NestedComments | LateralAliases | ColonPaths | PlainPivots | CastNames | VersionSuffixes | RawStrings
)

var dialects = []Dialect{
	{Name: "ansi", traits: DollarQuotedStrings | ImplicitRecursion | CastNames | AnySyntax, constants: []string{"sysdate", "systimestamp"}},
	{Name: "postgres", aliases: []string{"postgresql", "greenplum", "cockroachdb", "alloydb"}, traits: likePostgres,
		constants: []string{"user", "current_role", "current_schema", "current_catalog"}},
	{Name: "redshift", constants: []string{"user", "sysdate"}, keywords: []string{"exclude", "at"},
		traits: likePostgres | BackslashEscapes | HashTemporaries | TypeFirstConvert | LateralAliases | ArraysInFrom},
	{Name: "mysql", aliases: []string{"mariadb", "tidb", "starrocks", "doris"},
		traits: DoubleQuotedStrings | BackslashEscapes | HashComments | JSONArrows | CaselessText | RenameMoves | VersionedComments |
			DeclaredByName,
		keywords: []string{"use", "force", "ignore", "partition", "lock"}, constants: []string{"utc_date", "utc_time", "utc_timestamp"}},
	{Name: "mssql", aliases: []string{"sqlserver", "tsql", "synapse", "fabric"},
		traits: BracketedNames | NestedComments | HashTemporaries | UseNamesDatabase | OptionalSemicolons | AssignedAliases |
			TypeFirstConvert | CaselessText | ShortVarchar | ImplicitRecursion | UpdatesThroughFrom | StaticMethods,
		keywords: []string{
			"alter", "begin", "break", "bulk", "close", "commit", "continue", "create", "deallocate", "declare", "drop", "exec",
			"execute", "goto", "grant", "if", "open", "option", "output", "print", "raiserror", "return", "rollback", "throw",
			"truncate", "use", "waitfor", "while",
		},
		constants: []string{"user", "system_user"}},
	{Name: "oracle", traits: UpperCaseNames | DelimitedStrings | Packages | ImplicitRecursion | HashesInNames,
		keywords:  []string{"partition", "subpartition", "log", "model", "bulk", "versions", "unique"},
		constants: []string{"user", "sysdate", "systimestamp", "rownum", "rowid", "level", "connect_by_isleaf", "sqlerrm", "sqlcode"}},
	{Name: "snowflake", keywords: []string{"at", "before", "changes", "match_condition"},
		traits: UpperCaseNames | DollarQuotedStrings | BackslashEscapes | SlashComments | UseNamesDatabase | ColonPaths |
			LateralAliases | ImplicitRecursion | RenameMoves | QuotedValues},
	{Name: "bigquery", aliases: []string{"googlesql"},
		traits: DoubleQuotedStrings | TripleQuotedStrings | BackslashEscapes | HashComments | ProjectPaths | UnitsLast | ArraysInFrom |
			AliasFirstPivots | ForwardReferences,
		constants: []string{"current_datetime"}},
	{Name: "spark", aliases: []string{"sparksql"}, traits: likeSpark},
	{Name: "databricks", aliases: []string{"unitycatalog"}, traits: likeSpark | DollarQuotedStrings},
	{Name: "hive", aliases: []string{"hive2", "impala", "arn"}, traits: likeHive},
	{Name: "trino", aliases: []string{"presto", "athena", "awsathena"}, traits: LowerCaseNames, keywords: []string{"auto"}},
	{Name: "duckdb", aliases: []string{"motherduck"}, traits: DollarQuotedStrings | NestedComments | LateralAliases | MethodCalls | PrefixAliases | Macros},
	{Name: "sqlite", aliases: []string{"sqlite3"}, traits: BracketedNames | JSONArrows | ImplicitRecursion | TablesAfterIn | ForwardReferences, keywords: []string{"indexed"}},
	{Name: "clickhouse", traits: BackslashEscapes | HashComments | LateralAliases | LaterAliases | Conditionals | TablesAfterIn | BareExceptions |
		NestedAliases | Macros,
		keywords: []string{"final", "prewhere", "settings", "format", "global", "any", "all", "paste"}},
}

// Names lists the dialects.
func Names() []string {
	names := make([]string, len(dialects))
	for i, d := range dialects {
		names[i] = d.Name
	}
	return names
}

// Named returns the dialect of a name in any case, or nil.
func Named(name string) *Dialect {
	name = strings.ToLower(name)
	for i, d := range dialects {
		if d.Name == name || slices.Contains(d.aliases, name) {
			return &dialects[i]
		}
	}
	return nil
}

// Of returns the dialect that a database's URI implies, or else ANSI.
func Of(database string) *Dialect {
	scheme := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(database)), "jdbc:")
	if end := strings.IndexAny(scheme, ":/+"); end >= 0 {
		scheme = scheme[:end]
	}
	if d := Named(scheme); d != nil {
		return d
	}
	return &dialects[0]
}

// Has reports whether the dialect has a trait.
func (d *Dialect) Has(t Trait) bool { return d.traits&t != 0 }

// IsKeyword reports whether a word in lower case has a meaning of its own where an alias could stand.
func (d *Dialect) IsKeyword(word string) bool { return slices.Contains(d.keywords, word) }

// IsConstant reports whether a word in lower case is a value, and no column.
func (d *Dialect) IsConstant(word string) bool {
	switch word {
	case "null", "true", "false", "default", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
		"current_user", "session_user":
		return true
	}
	return slices.Contains(d.constants, word)
}

// Fold returns the name that an identifier without quotes stands for.
func (d *Dialect) Fold(identifier string) string {
	switch {
	case d.Has(LowerCaseNames):
		return strings.ToLower(identifier)
	case d.Has(UpperCaseNames):
		return strings.ToUpper(identifier)
	}
	return identifier
}
