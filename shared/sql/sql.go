// Package sql finds the lineage of SQL scripts: what they write, from which columns, and how rows correspond.
// It does no I/O. Package syntax parses the text, and this one analyzes the tree.
package sql

import (
	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// Star stands for the columns of a table whose schema is not known. As an Input of the Column of that name it links
// columns of one name, and elsewhere it means them all.
const Star = "*"

// Options say where a script runs.
type Options struct {
	// Database is a URI, such as postgres://dw/shop, that completes the names of tables.
	Database string
	// Dialect is by default the one that Database implies.
	Dialect *dialect.Dialect
	// File returns the dataset of a path, where that is not the local file of its name. It may be nil.
	File func(path string) string
	// Schema returns all the columns of a dataset in their order, or nil if they are not known. It may be nil.
	Schema func(dataset string) []Field
	// Functions has those that other scripts define. It may be nil.
	Functions Functions
}

// Field is a column of a schema. Its type may be empty.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

// Result is the lineage of a script.
type Result struct {
	// Writes are in the order of their statements. Temporary tables are no datasets, and so never written or read.
	Writes []Write
	// Query is what the last bare SELECT gives, or nil. It has no Target and no Action.
	Query *Write
	// DroppedColumns has those that ALTER TABLE drops or renames.
	DroppedColumns []DroppedColumn
	// Reads lists the datasets that any statement reads.
	Reads []string
	// Schemas has the tables that the script creates or alters, by their SchemaKey, as it leaves them: nil where that is not known.
	Schemas map[string][]Field
	// Warnings say what was not understood.
	Warnings []Warning
}

// DroppedColumn is a column that a table no longer has under its name.
type DroppedColumn struct {
	Line            int
	Dataset, Column string
}

// Warning names a construct that was not understood.
type Warning struct {
	Line    int
	Message string
}

// Write is what one statement does to one dataset.
type Write struct {
	Line int
	// Code is the statement's text.
	Code   string
	Target string
	Action Action
	// View says that the target shows its sources as they are now.
	View bool
	// InRoutine says that the statement is in a procedure or task, which the script defines and does not run.
	InRoutine bool
	// Sources has an entry for each use of a table, so a dataset may be there several times.
	Sources []Source
	// Columns is empty where only the datasets are known.
	Columns []Column
	// Indirect has the inputs that steer all columns, as in joins and filters.
	Indirect []Input
	// Unused has the columns that the script names, though they feed nothing. It would fail without them.
	Unused []Input
	// Schema has the columns of a table that the statement creates, or of a bare SELECT, if they are all known.
	Schema []Field
	// Exact says that all was understood, and that no column was assigned to a table, or given a name, by a guess.
	Exact bool
	// GuessedColumns says that the target was filled by position, and its columns are named as the query's are.
	GuessedColumns bool
}

// Action says what a write does to the rows that were there.
type Action string

// The actions. Those from Create to Drop leave none of the earlier rows.
const (
	Create    Action = "create"
	Replace   Action = "replace"
	Overwrite Action = "overwrite"
	Truncate  Action = "truncate"
	Drop      Action = "drop"

	CreateIfMissing    Action = "create_if_missing"
	Insert             Action = "insert"
	OverwritePartition Action = "overwrite_partition"
	Update             Action = "update"
	Delete             Action = "delete"
	Merge              Action = "merge"
)

// Source is one use of a dataset.
type Source struct {
	Dataset string
	// ByPosition says that the dataset is a delimited file whose columns are named by their numbers, from 1.
	ByPosition bool
	// MatchedOn holds for every row of this source that fed a target row.
	MatchedOn []Match
}

// Match says that a source's column equals one of the target row, or of the rows that another source gave it.
// Star matches Star in each column of the target that Columns does not name.
type Match struct {
	Column string
	// Source is an index of Sources, or TargetRow.
	Source int
	Equals string
}

// TargetRow is the Source of a Match with the target.
const TargetRow = -1

// Column is a column of the target, with what made it.
type Column struct {
	Name   string
	Inputs []Input
}

// Input is a column of a source.
type Input struct {
	// Source is an index of Sources.
	Source   int
	Column   string
	Indirect bool
}

// Analyze finds the lineage of a script. It fails only for text that is no SQL at all: a template, or more than
// syntax.MaxBytes. A statement that is not understood gives a warning, and lineage between whole datasets.
func Analyze(text string, options Options) (*Result, error) {
	script, err := Parse(text, options)
	if err != nil {
		return nil, err
	}
	return AnalyzeScript(script, options), nil
}

// Parse is the first half of Analyze, for a script that is analyzed more than once.
func Parse(text string, options Options) (*syntax.Script, error) {
	return syntax.Parse(text, options.dialect())
}

func (o Options) dialect() *dialect.Dialect {
	if o.Dialect != nil {
		return o.Dialect
	}
	return dialect.Of(o.Database)
}
