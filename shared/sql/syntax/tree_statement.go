package syntax

// Script is a parsed text. Blocks, branches and loops are flattened: it lists every statement that could run.
type Script struct {
	Statements []Statement
	// Size is the length of the text.
	Size int
}

// Statement is a Command with its place in the text.
type Statement struct {
	Command
	Line int
	Text string
	// InRoutine says that the statement is in the body of a procedure, task or trigger, and so runs only later.
	InRoutine bool
}

// Command is what a statement does. Those that move no data and define no table, such as GRANT, are left out of a Script.
type Command interface{ command() }

// Name names a table by its parts, or else a file by its path. Parts are folded as the dialect does.
type Name struct {
	Parts []string
	Path  string
	// Dataset is for the analysis, which may know a table by that alone.
	Dataset string
}

// Last returns the name without its qualifiers.
func (n Name) Last() string {
	if len(n.Parts) == 0 {
		return ""
	}
	return n.Parts[len(n.Parts)-1]
}

// The commands, beside Query.
type (
	// Insert also stands for COPY, LOAD and UNLOAD.
	Insert struct {
		Table   Name
		As      string
		Columns []string
		// Partition has the columns of Hive's PARTITION clause. Those without a value are the query's last.
		Partition []Assignment
		Query     *Query // nil for rows that come from the client
		ByName    bool
		// Overwrite removes the earlier rows: all, or with Partial only some.
		Overwrite, Partial bool
		// Load says that the query reads a file, and Delimited that its columns are taken by position.
		Load, Delimited bool
		// Upsert says that rows may be changed in place. OnConflict does so, and calls the new row NewRow.
		Upsert     bool
		Key        []string // the columns of the conflict, if they are named
		OnConflict []Assignment
		Where      Expr
		NewRow     Alias
		// Set has the columns that LOAD DATA computes from the file's.
		Set    []Assignment
		Output *Insert
	}

	// MultiInsert is INSERT ALL and INSERT FIRST. Each Insert selects from a table named MultiInsertRows.
	MultiInsert struct {
		Query   *Query
		Inserts []*Insert
	}

	// Create makes a table or view. It also stands for SELECT INTO, a clone, and a cursor.
	Create struct {
		Table   Name
		Columns []ColumnDefinition
		// Partition has the columns that Hive declares apart, which come last.
		Partition []ColumnDefinition
		// Like is a table whose columns come first.
		Like *Name
		// Location is the file or directory that an external table shows.
		Location string
		Query    *Query

		// Empty says that the query gives only the columns.
		Empty bool

		View, Temporary, OrReplace, IfNotExists bool
	}

	// Update changes the rows of Table, which may be a join or an alias in From.
	Update struct {
		Table Table
		From  Table
		Set   []Assignment
		Where Expr
		// Output, here and in the other changes, is the OUTPUT INTO clause or nil. Its query sees the tables of the change.
		Output *Insert
	}

	// Delete removes the rows of Table, which may be an alias in From.
	Delete struct {
		Table *TableName
		From  Table
		Where Expr
		// Limited says that only some of the rows go.
		Limited bool
		// Others are further aliases in From whose rows go too.
		Others []*TableName
		Output *Insert
	}

	// Merge changes Table by the rows of Using.
	Merge struct {
		Table *TableName
		Using Table
		On    Expr
		// Keys stands in place of On, as in USING (id).
		Keys     []string
		Branches []MergeBranch
		Output   *Insert
	}

	// With gives the common tables of a command that is no query.
	With struct {
		Tables []CommonTable
		Command
	}

	// Drop removes a table, or with OnlyRows truncates it.
	Drop struct {
		Table    Name
		OnlyRows bool
	}

	// Rename gives a table another name, or with Swap exchanges two.
	Rename struct {
		From, To Name
		Swap     bool
	}

	// AlterColumns changes a table's schema.
	AlterColumns struct {
		Table  Name
		Add    []ColumnDefinition
		Drop   []string
		Rename []Renaming
		// Unknown says that the columns changed in some other way.
		Unknown bool
	}

	// Use chooses the database, the schema, or both.
	Use struct{ Database, Schema string }

	// Assign declares or sets variables: one to each column of the query, or with Row one to the whole row.
	Assign struct {
		Names []string
		Query *Query // nil for no value
		Row   bool
	}

	// Routine starts a procedure or the like, which has variables of its own.
	Routine struct {
		Name Name
		// IsFunction says that a query can call it for a value.
		IsFunction    bool
		HasParameters bool
		// Outputs are the variables whose values a function gives at its end.
		Outputs []Expr
	}
	// Return gives a function's value, or decides it as the condition of a branch does.
	Return struct{ Query *Query }

	// Setting gives text to Hive's ${Name}.
	Setting struct{ Name, Value string }

	// Bad is a statement that was not understood.
	Bad struct {
		Line   int
		Reason string
	}
)

// MultiInsertRows names the rows of a MultiInsert's query. No table can have this name.
const MultiInsertRows = "\x00rows"

// ColumnDefinition declares a column. Its type may be empty.
type ColumnDefinition struct{ Name, Type, Collation string }

// Renaming gives a column another name.
type Renaming struct{ From, To string }

// Assignment sets a column, or several to the columns of a subquery.
type Assignment struct {
	Columns []*Column
	Value   Expr
}

// MergeBranch is one WHEN clause.
type MergeBranch struct {
	// HasTarget and HasSource say which rows the branch sees.
	HasTarget, HasSource bool
	Conditions           []Expr
	Set                  []Assignment
	// Values are inserted into Columns, or else by position.
	Columns []string
	Values  []Expr
	// All takes every column of the source: by name, unless ByPosition.
	All, ByPosition bool
	// Except has the columns that All leaves out.
	Except []string
}

func (*Query) command()        {}
func (*Insert) command()       {}
func (*MultiInsert) command()  {}
func (*Create) command()       {}
func (*Update) command()       {}
func (*Delete) command()       {}
func (*Merge) command()        {}
func (*Drop) command()         {}
func (*Rename) command()       {}
func (*AlterColumns) command() {}
func (*Use) command()          {}
func (*Assign) command()       {}
func (*Setting) command()      {}
func (*Bad) command()          {}
func (*Routine) command()      {}
func (*Return) command()       {}
