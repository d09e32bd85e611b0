package sql

import (
	"maps"
	"slices"

	"etlog/shared/lineage/secret"
	"etlog/shared/sql/syntax"
)

// An analyzer follows a script from its first statement to its last.
type analyzer struct {
	Options
	result Result

	memory *memory
	tables map[string]*table
	uses   []use
	// steps is the work that may still be done.
	steps int

	settings map[string]string
	// temporaryNames has those of all the temporary tables that the script creates, in lower case.
	temporaryNames map[string]bool

	// functions has the script's own, and readings what is known of those that were called.
	functions Functions
	readings  map[*function]reading
	allowed   map[*syntax.Statement]bool

	state
}

// A state is what the statements so far have left behind. The body of a function that is called has its own.
type state struct {
	current     syntax.Use
	temporaries map[string]*temporary
	variables   map[string]relation
	// scriptVariables keeps those of the script while a routine has its own, and is nil elsewhere.
	scriptVariables map[string]relation
	datasets        map[string]string // the names that were completed since the last USE
	// routine is the name of the one that the statement is in, if any.
	routine string
	// calls has the functions that led to the statement.
	calls []*function

	statement *syntax.Statement
	// guessed says that the statement's lineage is not exact.
	guessed bool
	// guessedColumns says that it fills columns whose names are not known.
	guessedColumns bool
}

// Work is counted in steps of some nanoseconds, so that its limit is the same on every machine.
const (
	costOfColumn = 20
	scansPerStep = 4
	stepsPerByte = 20
	// stepsPerField is granted for each column of a schema from outside, which a short * may pass on many times.
	stepsPerField = 5000
)

// stepsFor returns the work that a script may take. It grows with the size, so that many short scripts take no more than one.
func stepsFor(bytes int) int { return 100_000 + min(300*bytes, 10_000_000+stepsPerByte*bytes) }

// AnalyzeScript is the second half of Analyze. It leaves the script as it is.
func AnalyzeScript(script *syntax.Script, options Options) *Result {
	options.Database = secret.Scrub(options.Database)
	options.Dialect = options.dialect()
	a := &analyzer{
		Options: options, steps: stepsFor(script.Size),
		result: Result{Schemas: map[string][]Field{}}, tables: map[string]*table{}, settings: map[string]string{},
		functions: Functions{}, readings: map[*function]reading{}, allowed: map[*syntax.Statement]bool{},
		state: state{temporaries: map[string]*temporary{}, variables: map[string]relation{}, datasets: map[string]string{}},
	}
	a.memory = memories.Get().(*memory)
	defer a.memory.release()
	a.temporaryNames = temporaryNames(script)
	a.functions.Add(script)
	for i := range script.Statements {
		a.statement, a.guessed, a.guessedColumns = &script.Statements[i], false, false
		if !a.statement.InRoutine {
			a.leaveRoutine()
		}
		first, writes, query := a.nextUse(), len(a.result.Writes), a.result.Query
		if bad := a.attempt(func() { a.command(new(scope), a.statement.Command) }); bad != nil {
			a.noteUnused(first, nil)
			a.coarse(bad)
		} else {
			a.noteUnused(first, a.writesSince(writes, query))
		}
	}
	a.result.Reads = slices.Sorted(maps.Keys(a.tables))
	a.noteUnusedAside()
	return new(a.result)
}

// attempt returns why analyze failed, or nil.
func (a *analyzer) attempt(analyze func()) (bad *syntax.Bad) {
	writes := len(a.result.Writes)
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *syntax.Bad:
			bad, a.result.Writes = failure, a.result.Writes[:writes]
		default:
			panic(failure)
		}
	}()
	analyze()
	return nil
}

// fail gives up the statement. The panic ends in attempt.
func (a *analyzer) fail(reason string) { panic(&syntax.Bad{Line: a.statement.Line, Reason: reason}) }

func (a *analyzer) spend(steps int) {
	a.steps -= steps
	if a.steps < 0 {
		a.fail("the script takes more work than one of its size may")
	}
}

func (a *analyzer) warn(line int, message string) {
	a.guessed = true
	w := Warning{line, message}
	if n := len(a.result.Warnings); n == 0 || a.result.Warnings[n-1] != w {
		a.result.Warnings = append(a.result.Warnings, w)
	}
}

func (a *analyzer) command(s *scope, c syntax.Command) {
	switch c := c.(type) {
	case *syntax.With:
		a.command(&scope{common: a.commonTables(s, c.Tables)}, c.Command)
	case *syntax.Query:
		a.bareQuery(a.query(s, c))
	case *syntax.Insert:
		a.insert(s, c)
	case *syntax.MultiInsert:
		rows := &commonTable{key: syntax.MultiInsertRows, relation: a.query(s, c.Query), earlier: s.common}
		for _, insert := range c.Inserts {
			a.insert(&scope{common: rows}, insert)
		}
	case *syntax.Update:
		a.update(s.inner(), c)
	case *syntax.Delete:
		a.delete(s.inner(), c)
	case *syntax.Merge:
		a.merge(s.inner(), c)
	case *syntax.Create:
		a.create(s, c)
	case *syntax.Drop:
		a.drop(c)
	case *syntax.Rename:
		a.rename(c)
	case *syntax.AlterColumns:
		a.alterColumns(c)
	case *syntax.Use:
		a.use(c)
	case *syntax.Setting:
		a.set(c)
	case *syntax.Routine:
		a.enterRoutine(c)
	case *syntax.Return:
		a.query(s, c.Query)
	case *syntax.Assign:
		a.assign(s, c)
	case *syntax.Bad:
		panic(c)
	}
}

func (a *analyzer) bareQuery(r relation) {
	if !a.statement.InRoutine {
		w := a.lineage(r)
		w.Schema = r.schema()
		a.result.Query = &w
	}
}
