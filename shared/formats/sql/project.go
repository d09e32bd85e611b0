package sql

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/sql"
	"etlog/shared/sql/syntax"
)

// File is a script of a project.
type File struct {
	// Path is where it was read, and URI its name as a script. Standard input has no URI.
	Path, URI string
	Text      string
	Modified  time.Time
}

// Options say how a project's files are read.
type Options struct {
	sql.Options
	// Target is the table that a bare SELECT makes. By default that has the name of its file.
	Target string
	// Version is by default a hash of each file.
	Version string
	// Run and Time say that the files ran. Without either, their lineage is declared.
	Run  string
	Time time.Time
	// Proposed says that the files are a change to be checked. The tables and columns that it drops are then told too.
	Proposed bool
}

// A script is a file with its lineage.
type script struct {
	File
	tree   *syntax.Script
	result *sql.Result
	// asked has the keys of the schemas that its analysis looks for.
	asked []string
}

type project struct {
	Options
	schemas map[string][]sql.Field
	// modified is the time of the newest file, since any of them may change the lineage of the others.
	modified time.Time
	ordinal  int
}

// Read logs the lineage of some files. Each may define the tables and functions that others use, in any order.
func Read(files []File, options Options, sink Sink) error {
	p := &project{Options: options, schemas: map[string][]sql.Field{}}
	p.Functions = sql.Functions{}
	var scripts []*script
	for _, f := range slices.SortedStableFunc(slices.Values(files), func(a, b File) int { return cmp.Compare(a.Path, b.Path) }) {
		s, err := p.parse(f)
		if failure, ok := errors.AsType[*syntax.Error](err); ok {
			if err := sink.Reject(Position{f.Path, failure.Line}, failure.Message); err != nil {
				return err
			}
			continue
		}
		scripts = append(scripts, s)
		if f.Modified.After(p.modified) {
			p.modified = f.Modified
		}
	}
	for _, s := range scripts {
		p.survey(s)
	}
	for _, s := range p.inOrder(scripts) {
		if slices.ContainsFunc(s.asked, func(key string) bool { return p.schemas[key] != nil }) {
			p.analyze(s, func(key string) []sql.Field { return p.schemas[key] })
		}
		for key, fields := range s.result.Schemas {
			p.schemas[key] = fields
		}
		if err := p.log(s, sink); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) parse(f File) (*script, error) {
	f.Text = lineEnds.Replace(f.Text)
	tree, err := sql.Parse(f.Text, p.Options.Options)
	if err != nil {
		return nil, err
	}
	p.Functions.Add(tree)
	return &script{File: f, tree: tree}, nil
}

// survey analyzes a script without the schemas of the others, which tells what it needs of them.
func (p *project) survey(s *script) {
	p.analyze(s, func(key string) []sql.Field {
		s.asked = append(s.asked, key)
		return nil
	})
	for key, fields := range s.result.Schemas {
		if fields != nil {
			p.schemas[key] = fields
		}
	}
}

func (p *project) analyze(s *script, schema func(key string) []sql.Field) {
	options := p.Options.Options
	options.Schema = func(dataset string) []sql.Field { return schema(options.SchemaKey(dataset)) }
	s.result = sql.AnalyzeScript(s.tree, options)
	if target := p.targetOf(s); target != "" {
		w := *s.result.Query
		w.Target, w.Action = options.Dataset(target), sql.Replace
		s.result.Writes = append(s.result.Writes, w)
		s.result.Schemas[options.SchemaKey(w.Target)] = w.Schema
		s.result.Query = nil
	}
}

// targetOf names the table that a script's bare SELECT makes, if any. In a script that fills tables, it is only a check.
func (p *project) targetOf(s *script) string {
	query := s.result.Query
	switch {
	case query == nil:
		return ""
	case p.Target != "":
		return p.Target
	case s.URI == "", slices.ContainsFunc(s.result.Writes, movesData), len(query.Sources) == 0 && len(s.tree.Statements) > 1:
		return ""
	}
	name := strings.TrimSuffix(path.Base(s.URI), ".gz")
	return strings.TrimSuffix(name, path.Ext(name))
}

func movesData(w sql.Write) bool { return len(w.Sources) > 0 }

func (p *project) ran() bool { return p.Run != "" || !p.Time.IsZero() }

func (p *project) log(s *script, sink Sink) error {
	for _, w := range s.result.Warnings {
		sink.Warn(Position{s.Path, w.Line}, w.Message)
	}
	if q := s.result.Query; q != nil && s.URI == "" && !slices.ContainsFunc(s.result.Writes, movesData) {
		return sink.Reject(Position{s.Path, q.Line}, "a bare SELECT makes no table: name one with --target")
	}
	at := cmp.Or(p.Time, p.modified).UTC()
	source := lineage.Script{URI: s.URI, Version: cmp.Or(p.Version, versionOf(s.Text)), Language: "sql"}
	writes := slices.DeleteFunc(slices.Clone(s.result.Writes), func(w sql.Write) bool { return !p.tells(&w) })
	for _, w := range writes {
		t := Transaction{Timestamp: at, Hop: lineage.Declared, Action: string(w.Action), Script: source, Lineage: LineageOf(&w)}
		t.Script.Code = w.Code
		if len(writes) == 1 && len(s.Text) <= maxCode { // with the temporary tables and comments around it
			t.Script.Code = strings.TrimSpace(s.Text)
		}
		if p.ran() && !w.InRoutine {
			t.Run, t.Hop, t.Ordinal = p.Run, lineage.Written, new(p.ordinal)
			p.ordinal++
		}
		if w.View {
			t.Hop = lineage.View
		}
		if err := t.Log(sink, Position{s.Path, w.Line}); err != nil {
			return err
		}
	}
	if p.Proposed {
		return logDroppedColumns(s, Transaction{Timestamp: at, Hop: lineage.Declared, Action: string(sql.Drop), Script: source}, sink)
	}
	return p.logSchemas(s, at, sink)
}

// logDroppedColumns logs a transaction like t for each column that a script drops, and does not add again.
func logDroppedColumns(s *script, t Transaction, sink Sink) error {
	for _, dropped := range s.result.DroppedColumns {
		t.Target = Store{Type: lineage.Relational, Dataset: dropped.Dataset, Column: dropped.Column}
		if err := t.Log(sink, Position{s.Path, dropped.Line}); err != nil {
			return err
		}
	}
	return nil
}

// tells reports whether a write is worth a transaction. One from nowhere matters only if it happened, or made a table's columns.
func (p *project) tells(w *sql.Write) bool {
	return movesData(*w) || p.Proposed && w.Action == sql.Drop && !w.InRoutine ||
		p.ran() && !w.InRoutine || len(w.Columns) > 0 && w.Schema != nil
}

// logSchemas tells the columns of the tables that a script declares with their types.
func (p *project) logSchemas(s *script, at time.Time, sink Sink) error {
	for _, w := range s.result.Writes {
		if len(w.Schema) == 0 || slices.ContainsFunc(w.Schema, func(f sql.Field) bool { return f.Type == "" }) {
			continue
		}
		if err := sink.Event(func() any { return schemaEvent(at, w.Target, w.Schema) }); err != nil {
			return err
		}
	}
	return nil
}

// lineEnds makes a file the same in every checkout.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func versionOf(code string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(code)))
	return hex.EncodeToString(sum[:6])
}
