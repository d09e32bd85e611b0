package openlineage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	sqlformat "etlog/shared/formats/sql"
	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/sql"
	"etlog/shared/sql/dialect"
)

// A sqlReader reads a run's `sql` facet, and gives its tables the names that the run's events have for them.
type sqlReader struct {
	*Run
	// words is the SQL in lower case, without quotes.
	words string
	// byTable holds the run's datasets and their symlinks by the table's own name.
	byTable map[string][]string
	// database is that of one of the run's tables, or empty if it has only files.
	database string
}

// sqlWrites returns what the run's SQL does to each of its targets. It returns nothing unless the SQL
// gives no warning, and reads only what the run does.
func (r *Run) sqlWrites() map[string][]sql.Write {
	targets := r.targets()
	if r.SQL.Value.Text == "" || r.SQL.Value.Partial || len(targets) == 0 || len(r.Lineage.Value) > 0 {
		return nil
	}
	s := r.newSQLReader()
	result, err := sql.Analyze(r.SQL.Value.Text, s.options())
	if err != nil || result.Warnings != nil {
		return nil
	}
	writes := slices.DeleteFunc(result.Writes, func(w sql.Write) bool { return w.InRoutine })
	if len(writes) == 0 && len(targets) == 1 && s.makesOutput(result.Query, targets[0]) {
		result.Query.Target = targets[0]
		writes = append(writes, *result.Query)
	}
	var read []string
	byTarget := map[string][]sql.Write{}
	for _, w := range writes {
		for i := range w.Sources {
			name, ok := s.dataset(w.Sources[i].Dataset)
			if !ok {
				return nil
			}
			w.Sources[i].Dataset = name
			read = append(read, name)
		}
		w.Target, _ = s.dataset(w.Target)
		byTarget[w.Target] = append(byTarget[w.Target], w)
	}
	unread := r.indexInputs().without(append(read, targets...))
	for target, writes := range byTarget {
		if slices.ContainsFunc(writes, r.overrules) {
			delete(byTarget, target)
		} else {
			byTarget[target] = steeredBy(foldPreparation(writes), unread)
		}
	}
	return byTarget
}

// overrules reports whether a write rests on a guess, and the producer told more: the lineage of columns, a column that the
// write lacks, or other inputs.
func (r *Run) overrules(w sql.Write) bool {
	o := r.output(w.Target)
	isUnread := func(s sql.Source) bool { return !r.reads(s.Dataset) && s.Dataset != w.Target }
	isUnwritten := func(name string) bool {
		return !slices.ContainsFunc(w.Columns, func(c sql.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	return !w.Exact && (o.Columns.Value.Known || slices.ContainsFunc(o.Schema.Value, isUnwritten) || slices.ContainsFunc(w.Sources, isUnread))
}

var unquoter = strings.NewReplacer(`"`, "", "`", "", "[", "", "]", "")

func (r *Run) newSQLReader() *sqlReader {
	s := &sqlReader{Run: r, words: unquoter.Replace(strings.ToLower(r.SQL.Value.Text)), byTable: map[string][]string{}}
	for _, name := range set(slices.AppendSeq(slices.Concat(r.Inputs, r.targets()), maps.Keys(r.Primary))) {
		table := lastOf(strings.Split(lastOf(partsOf(name)), ".")) // a table in a warehouse's directory has its database before it
		s.byTable[table] = append(s.byTable[table], name)
	}
	for _, name := range slices.Concat(r.targets(), r.Inputs, slices.Sorted(maps.Keys(r.Primary))) {
		if database, ok := naming.DatabaseOf(name); ok {
			s.database = database
			break
		}
	}
	return s
}

// options reads the SQL of a run that has only files as Spark's, which gives files the names of tables.
func (s *sqlReader) options() sql.Options {
	return sql.Options{Database: cmp.Or(s.database, "spark://warehouse"), Dialect: dialect.Named(s.SQL.Value.Dialect), Schema: s.schema}
}

func (s *sqlReader) schema(table string) (fields []sql.Field) {
	name, _ := s.dataset(table)
	for _, column := range s.Schemas[name].Value {
		fields = append(fields, sql.Field{Name: column})
	}
	return fields
}

// dataset returns the run's name for a table or file that its SQL names. The analysis has completed that
// name by a guess at the session's database and schema, unless the SQL spells those out.
func (s *sqlReader) dataset(table string) (name string, ok bool) {
	name = s.primary(table)
	if s.reads(name) || s.Outputs[name] != nil {
		return name, true
	}
	parts := partsOf(table)
	candidates := s.byTable[lastOf(parts)]
	qualified := strings.Contains(s.words, strings.Join(parts[max(0, len(parts)-2):], "."))
	if qualified {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
			return len(parts) > 1 && !strings.Contains(strings.ToLower(candidate), parts[len(parts)-2]+".") &&
				!slices.Contains(partsOf(candidate), parts[len(parts)-2])
		})
	}
	meant := set(mapped(candidates, s.primary))
	if len(meant) == 1 {
		return meant[0], true
	}
	// dbt declares only what a model names through ref or source. In Spark, any other name may be a view of the job's own.
	return table, meant == nil && s.database != "" && (qualified || len(s.Inputs) == 0) && s.Kind.Value.Integration != spark
}

// makesOutput reports whether a bare SELECT is all that made the run's output, as in dbt or an export.
// Spark goes on from a query's result, and so may any job whose output has other columns.
func (s *sqlReader) makesOutput(query *sql.Write, target string) bool {
	integration := s.Kind.Value.Integration
	if query == nil || integration == spark {
		return false
	}
	o := s.output(target)
	reported := append(slices.Clone(o.Schema.Value), o.Columns.Value.columns()...)
	lacks := func(column string) bool {
		return !slices.ContainsFunc(query.Columns, func(c sql.Column) bool { return c.Name == sql.Star || strings.EqualFold(c.Name, column) })
	}
	return integration == dbt || !slices.ContainsFunc(reported, lacks)
}

// foldPreparation drops the statements that only make or empty a table before it is filled.
// The one that fills it then overwrites it.
func foldPreparation(writes []sql.Write) []sql.Write {
	first := slices.IndexFunc(writes, func(w sql.Write) bool { return len(w.Sources) > 0 })
	if first <= 0 {
		return writes
	}
	var emptied bool
	for _, w := range writes[:first] {
		switch w.Action {
		case sql.Create, sql.Replace, sql.Overwrite, sql.Truncate, sql.Drop:
			emptied = true
		case sql.Insert, sql.OverwritePartition, sql.Update, sql.Delete, sql.Merge:
			return writes
		}
	}
	if emptied && writes[first].Action == sql.Insert {
		writes[first].Action = sql.Overwrite
	}
	return writes[first:]
}

// steeredBy adds the inputs that the SQL does not read to the last of some writes, as indirect sources.
func steeredBy(writes []sql.Write, inputs []string) []sql.Write {
	last := &writes[len(writes)-1]
	for _, input := range inputs {
		if len(last.Columns) > 0 {
			last.Indirect = append(last.Indirect, sql.Input{Source: len(last.Sources), Column: sql.Star, Indirect: true})
		}
		last.Sources = append(last.Sources, sql.Source{Dataset: input})
	}
	return writes
}

// sqlTransactions returns a transaction for each of some writes of one target, or nothing if one would pass a limit.
func (r *Run) sqlTransactions(h header, writes []sql.Write) (lines []byte) {
	reported := h.Action
	for i, w := range writes {
		h.Action = cmp.Or(string(w.Action), reported)
		if len(writes) == 1 {
			h.Action = cmp.Or(reported, h.Action)
		} else {
			h.Ordinal = i + 1
		}
		if w.View {
			h.Hop = r.hop(true)
		}
		text := canonical(struct {
			header
			sqlformat.Lineage
		}{h, sqlformat.LineageOf(&w)})
		if len(text) >= lineage.MaxBytes || len(w.Sources) > lineage.MaxPairs {
			return nil
		}
		lines = append(append(lines, text...), '\n')
	}
	return lines
}
