package sql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// Functions has the functions that some scripts define, by their last names in lower case.
type Functions map[string][]*function

type function struct {
	*syntax.Routine
	body []syntax.Statement
	// current is what USE had chosen where the function was defined.
	current syntax.Use
}

// Add takes in the functions of a script.
func (all Functions) Add(script *syntax.Script) {
	var current syntax.Use
	var open *function
	for _, s := range script.Statements {
		switch c := s.Command.(type) {
		case *syntax.Use:
			current = chosen(current, *c)
		case *syntax.Routine:
			open = nil
			if c.IsFunction {
				open = &function{Routine: c, current: current}
				name := strings.ToLower(c.Name.Last())
				all[name] = append(all[name], open)
			}
			continue
		}
		if !s.InRoutine {
			open = nil
		}
		if open != nil {
			open.body = append(open.body, s)
		}
	}
}

func (f *function) mayBeIn(schema string) bool {
	n := len(f.Name.Parts)
	return schema == "" || n == 1 || strings.EqualFold(f.Name.Parts[n-2], schema)
}

// A reading is what a function's value is made from, beside its arguments.
type reading struct {
	value
	// whole says that all of the body was understood.
	whole, guessed bool
}

const (
	// maxCalls is how deep functions are followed into those that they call.
	maxCalls = 32
	// maxDefinitions is how many of one name are followed.
	maxDefinitions = 32
)

// definitions returns the latest functions of a name. A script's own hide those of the others.
func (a *analyzer) definitions(name string) []*function {
	all := a.functions[name]
	if all == nil {
		all = a.Functions[name]
	}
	return all[max(0, len(all)-maxDefinitions):]
}

// readBy returns what a call reads beside its arguments. Any row of those tables may give to it.
func (a *analyzer) readBy(c *syntax.Call) (v value, defined bool) {
	readers, definitions := 0, a.definitions(c.Name)
	for _, f := range definitions {
		a.spend(1)
		if !f.mayBeIn(c.Schema) || len(a.calls) > 0 && a.calls[len(a.calls)-1] == f {
			continue
		}
		r := a.reading(f)
		if !r.whole || len(definitions) == maxDefinitions {
			a.warn(c.Line, fmt.Sprintf("not all that the function %s reads is known", c.Name))
		}
		if len(r.all()) > 0 {
			readers++
		}
		v, defined, a.guessed = v.with(a.newCopier(nil).value(r.value)), true, a.guessed || r.guessed
	}
	if readers > 1 {
		a.warn(c.Line, fmt.Sprintf("the function %s is defined more than once, and is taken to read what any definition does", c.Name))
	}
	return v, defined
}

// nameOrCall resolves a name, which in Oracle may call a function that has no parameters.
func (a *analyzer) nameOrCall(s *scope, parts []string) result {
	if !a.Dialect.Has(dialect.Packages) {
		return a.resolve(s, parts)
	}
	last := len(parts) - 1
	call := &syntax.Call{Name: strings.ToLower(parts[last]), Line: a.statement.Line}
	definitions := a.definitions(call.Name)
	isCallable := slices.ContainsFunc(definitions, func(f *function) bool { return !f.HasParameters })
	_, isVariable := a.variables[strings.ToLower(parts[0])]
	if !isCallable || isVariable || a.known(s.visible, parts[0]) != nil || s.sourceAround(parts[:last]) != nil {
		return a.resolve(s, parts)
	}
	v, _ := a.readBy(call)
	if last == 0 { // a table without a schema may have the name too
		v = v.with(a.resolve(s, parts).value)
	}
	return result{value: v}
}

// reading runs a function's body apart from the script. What that writes or warns of is told where it is defined.
func (a *analyzer) reading(f *function) reading {
	if a.steps < 0 {
		return reading{}
	}
	if r, ok := a.readings[f]; ok || len(a.calls) == maxCalls {
		return r
	}
	a.readings[f] = reading{} // for the functions that call it back
	caller, result := a.state, a.result
	a.state = state{
		current: chosen(a.current, f.current), temporaries: maps.Clone(a.temporaries), variables: map[string]relation{},
		datasets: map[string]string{}, routine: f.Name.Last(), calls: append(slices.Clip(a.calls), f),
	}
	a.steps -= costOfColumn * len(a.temporaries)
	a.result = Result{Schemas: a.result.Schemas}
	r := a.functionBody(f)
	a.state, a.result, a.readings[f] = caller, result, r
	return r
}

// functionBody finds a function's value: it comes from all that it returns and tests. What else its variables hold steers it.
func (a *analyzer) functionBody(f *function) reading {
	var r reading
	returns := false
	give := func(v value) {
		a.spend(len(r.direct) + len(r.indirect))
		r.value, returns = r.with(v), true
	}
	for i := range f.body {
		if a.steps < 0 {
			return r
		}
		a.statement = &f.body[i]
		a.allowFor(a.statement)
		bad := a.attempt(func() {
			if q := queryReturnedBy(a.statement.Command); q != nil {
				give(a.inOrder(new(scope), q).asValue())
			} else {
				a.command(new(scope), a.statement.Command)
			}
		})
		if bad != nil {
			a.warn(bad.Line, bad.Reason)
			a.steps -= len(r.direct)
			r.direct = r.direct.with(a.allColumnsOf(a.tablesRead(a.statement.Mentions(a.Dialect))))
		}
	}
	bad := a.attempt(func() {
		if f.Outputs != nil && f.body != nil {
			give(a.combine(new(scope), f.Outputs...))
		}
		for _, name := range slices.Sorted(maps.Keys(a.variables)) {
			a.spend(len(r.indirect))
			r.indirect = r.indirect.with(a.variables[name].asValue().all())
		}
		r.value = a.withOneUsePerTable(r.value)
	})
	r.whole, r.guessed = returns && bad == nil && a.result.Warnings == nil, a.guessed
	return r
}

func queryReturnedBy(c syntax.Command) *syntax.Query {
	switch c := c.(type) {
	case *syntax.Query:
		return c
	case *syntax.Return:
		return c.Query
	case *syntax.Create:
		if c.View {
			return c.Query
		}
	}
	return nil
}

// withOneUsePerTable serves a value that has no rules, for which more uses would tell nothing.
func (a *analyzer) withOneUsePerTable(v value) value {
	return a.mergeUses(relation{columns: []column{{value: v}}}, 0).columns[0].value
}

// allowFor grants the work of a function's statement once. It may be in another script.
func (a *analyzer) allowFor(s *syntax.Statement) {
	if !a.allowed[s] {
		a.allowed[s] = true
		a.steps += stepsPerByte * len(s.Text)
	}
}
