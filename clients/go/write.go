package etlog

import (
	"cmp"
	"fmt"
)

// Write is one transaction of a run.
type Write struct {
	From, To Record
	// Column narrows the write to a cell: a column's name or position, or a path in a document.
	Column any
	// Inputs made the Column, where the job's Columns do not say so.
	Inputs []any
	// Value is what was written.
	Value any
	// Action replaces the job's. With "delete", the job's Columns do not apply.
	Action string
}

const deleted = "delete"

// Columns maps each field of the target to the source fields that made it: names, positions from 1, or Fields.
type Columns map[string][]any

// Copied returns the Columns of fields that keep their names.
func Copied(names ...string) Columns {
	columns := Columns{}
	for _, name := range names {
		columns[name] = []any{name}
	}
	return columns
}

// Field is a field of one of several sources, which count from 0.
type Field struct {
	Source int
	Column any
	// Indirect says that it only steered the work, as in a join or a filter.
	Indirect bool
}

// spread returns the columns for a transaction in which source i has the stores from ends[i] up to ends[i+1].
func (c Columns) spread(ends []int) Columns {
	spread := Columns{}
	for name, inputs := range c {
		spread[name] = []any{}
		for _, input := range inputs {
			field, explicit := input.(Field)
			if !explicit {
				field.Column = input
			}
			if !explicit && len(ends) > 2 || field.Source < 0 || field.Source+1 >= len(ends) {
				return c // for the service to judge
			}
			for i := ends[field.Source]; i < ends[field.Source+1]; i++ {
				spread[name] = append(spread[name], Field{i, field.Column, field.Indirect})
			}
		}
	}
	return spread
}

// A form holds what the transactions of a run share, as JSON.
type form struct {
	head    string // an unclosed object with the script and the run
	action  string
	sources []place
	target  place
	columns Columns
	mapping encoder // the columns as a member
	stamps  []stamp // of the sources, until the first write
}

func formOf(job Job, script Script, run string) form {
	var head encoder
	head.raw(`{"script":`)
	head.marshal(script)
	head.raw(`,"run":`)
	head.string(run)
	f := form{head: string(head.text), action: job.Action, target: placeOf(job.Target), columns: job.Columns}
	if job.Source != "" {
		f.sources = append(f.sources, placeOf(job.Source))
	}
	for _, source := range job.Sources {
		f.sources = append(f.sources, placeOf(source))
	}
	f.mapping.columns(job.Columns)
	f.stampSources()
	return f
}

func (e *encoder) columns(c Columns) {
	if len(c) == 0 {
		return
	}
	e.raw(`,"columns":`)
	object(e, c, func(inputs []any) {
		e.raw("[")
		for _, input := range inputs {
			e.comma()
			e.input(input)
		}
		e.raw("]")
	})
}

func (e *encoder) input(input any) {
	field, ok := input.(Field)
	if !ok {
		e.value(input)
		return
	}
	e.raw(`{"source":`)
	e.int(int64(field.Source))
	e.raw(`,"column":`)
	e.value(field.Column)
	if field.Indirect {
		e.raw(`,"indirect":true`)
	}
	e.raw("}")
}

// finish appends the rest of a transaction.
func (f *form) finish(e *encoder, from, to Record, w *Write) {
	action := cmp.Or(w.Action, f.action)
	if action != "" {
		e.raw(`,"action":`)
		e.string(action)
	}
	e.raw(`,"source":[`)
	ends := f.appendSources(e, from)
	e.raw(`],"target":`)
	e.open(&f.target, to)
	if w.Column != nil {
		e.field(&f.target, to, w.Column)
	}
	if w.Value != nil {
		e.raw(`,"value":`)
		e.value(w.Value)
	}
	e.raw("}")

	columns := f.columnsOf(w)
	switch {
	case w.Inputs != nil && w.Column == nil:
		e.fail("a write with Inputs needs a Column")
	case action == deleted:
	case ends != nil:
		e.columns(columns.spread(ends))
	case w.Inputs != nil:
		e.columns(columns)
	default:
		e.text = append(e.text, f.mapping.text...)
		e.err = cmp.Or(e.err, f.mapping.err)
	}
	e.raw("}")
}

func (f *form) columnsOf(w *Write) Columns {
	if w.Inputs != nil {
		return Columns{fmt.Sprint(w.Column): w.Inputs}
	}
	return f.columns
}

// appendSources returns where the stores of each source begin and end, unless each has just one.
func (f *form) appendSources(e *encoder, from Record) (ends []int) {
	each, listed := from.(Many)
	n := len(f.sources)
	switch {
	case from == nil:
		each = make(Many, n)
	case n == 1:
		each = Many{from}
	case !listed || len(each) != n:
		e.fail("the run has %d sources, so a write takes a Many of %[1]d records", n)
		return nil
	}
	stores := 0
	for i, record := range each {
		group, combined := record.(Many)
		if !combined {
			group = Many{record}
		}
		for _, record := range group {
			e.comma()
			e.open(&f.sources[i], record)
			e.raw("}")
		}
		if ends == nil && len(group) != 1 {
			for k := range i + 1 {
				ends = append(ends, k)
			}
		}
		stores += len(group)
		if ends != nil {
			ends = append(ends, stores)
		}
	}
	return ends
}
