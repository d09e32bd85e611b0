// Package dbt reads the artifacts of a dbt project: the lineage of its compiled SQL, its runs, and what it says of its datasets.
package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	sqlformat "etlog/shared/formats/sql"
	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/sql"
	"etlog/shared/sql/dialect"
)

// Manifest is the artifact that a folder must hold.
const Manifest = "manifest.json"

// Options say how a project is read.
type Options struct {
	// Options need no Schema. Without a Dialect, the project's adapter gives it.
	sql.Options
	// Version is by default the checksum of each node's file.
	Version string
	// Open gives a file's text in UTF-8.
	Open func(path string) (io.ReadCloser, error)
}

type project struct {
	Options
	folder string
	sink   sqlformat.Sink

	manifest manifest
	catalog  catalog
	run      runResults

	nodes   map[string]*node
	results map[string]*result
	// schemas has the columns of datasets by their SchemaKey.
	schemas map[string][]sql.Field
	// tests has the names of each dataset's tests, once they are needed.
	tests map[string]words
}

// Read logs what the artifacts in a folder say: manifest.json, and catalog.json and run_results.json if they are there.
func Read(folder string, options Options, sink sqlformat.Sink) error {
	p := &project{Options: options, folder: folder, sink: sink}
	err := errors.Join(p.decode(Manifest, &p.manifest, true), p.decode("catalog.json", &p.catalog, false), p.decode("run_results.json", &p.run, false))
	if err != nil {
		return err
	}
	if p.manifest.Nodes == nil {
		return fmt.Errorf("%s is not as dbt writes it: it has no nodes", p.path(Manifest))
	}
	p.index()
	for _, id := range slices.Sorted(maps.Keys(p.nodes)) {
		if err := p.log(p.nodes[id]); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) path(artifact string) string { return filepath.Join(p.folder, artifact) }

func (p *project) index() {
	m := &p.manifest
	p.Dialect = cmp.Or(p.Dialect, dialect.Named(m.Metadata.Adapter), dialect.Of(p.Database))
	p.nodes, p.results, p.schemas = map[string]*node{}, map[string]*result{}, map[string][]sql.Field{}
	p.Schema = func(dataset string) []sql.Field { return p.schemas[p.SchemaKey(dataset)] }
	for _, nodes := range []map[string]*node{m.Nodes, m.Sources, m.Exposures, m.Metrics, m.SemanticModels, m.Functions} {
		maps.Copy(p.nodes, nodes)
	}
	maps.DeleteFunc(p.nodes, func(_ string, n *node) bool { return n == nil })
	for _, id := range slices.Sorted(maps.Keys(p.nodes)) {
		n := p.nodes[id]
		n.id = id
		n.dataset = p.datasetOf(n)
		if fields := p.knownColumns(n); fields != nil {
			p.schemas[p.SchemaKey(n.dataset)] = fields
		}
	}
	// Other commands, such as compile and docs generate, report success too, and write nothing.
	if slices.Contains([]string{"run", "build", "seed", "snapshot", "test", "retry"}, p.run.Args.Command) {
		for _, r := range p.run.Results {
			if r != nil && r.Status != "skipped" && r.Status != "no-op" {
				p.results[r.ID] = r
			}
		}
	}
}

// datasetOf returns "" for a node that is no dataset, such as a test or an ephemeral model.
func (p *project) datasetOf(n *node) string {
	switch {
	case n.Kind == "exposure":
		return naming.Join("", cmp.Or(n.URL, n.id)) // as dbt's OpenLineage events name it
	case !slices.Contains([]string{"model", "seed", "snapshot", "source"}, n.Kind), n.Config.Materialized == "ephemeral":
		return ""
	case n.Relation != "":
		return p.Dataset(n.Relation)
	}
	return p.Dataset(strings.TrimLeft(n.Database+"."+n.Schema+"."+cmp.Or(n.Identifier, n.Alias, n.Name), "."))
}

// catalogTable returns an empty one for a node that the catalog lacks.
func (p *project) catalogTable(n *node) *catalogTable {
	return cmp.Or(p.catalog.Nodes[n.id], p.catalog.Sources[n.id], new(catalogTable))
}

// knownColumns returns those of the catalog, or of a seed's file. Documented columns are seldom all.
func (p *project) knownColumns(n *node) []sql.Field {
	columns := p.catalogTable(n).Columns
	fields := slices.Grow([]sql.Field(nil), len(columns))
	for _, c := range columns {
		fields = append(fields, sql.Field{Name: c.Name, Type: c.Type})
	}
	if fields == nil && n.Kind == "seed" {
		_, header := p.seedFile(n)
		for _, name := range header {
			fields = append(fields, sql.Field{Name: p.Dialect.Fold(name)})
		}
	}
	return fields
}

// log tells of a node once, after those that it depends on: their columns expand its stars.
func (p *project) log(n *node) error {
	if n == nil || n.analyzed {
		return nil
	}
	n.analyzed = true
	for _, id := range n.DependsOn.Nodes {
		if err := p.log(p.nodes[id]); err != nil {
			return err
		}
	}
	if n.Kind == "test" {
		return p.logTest(n)
	}
	if n.dataset == "" {
		return nil
	}
	var transactions []sqlformat.Transaction
	switch n.Kind {
	case "model", "snapshot":
		transactions = append(transactions, p.model(n))
	case "seed":
		transactions = append(transactions, p.seed(n))
	case "exposure":
		transactions = append(transactions, p.exposure(n))
	}
	for _, t := range transactions {
		if err := p.logWrite(n, t); err != nil {
			return err
		}
	}
	return p.sink.Event(func() any { return p.description(n) })
}

// script names a node's file as it lies in the project.
func (p *project) script(n *node) lineage.Script {
	const shortHash = 12
	uri := filepath.ToSlash(n.Path)
	if root := p.manifest.Metadata.Project; root != "" && n.Package != root {
		uri = "dbt_packages/" + n.Package + "/" + uri
	}
	if n.Kind == "exposure" || n.Kind == "test" || n.Kind == "snapshot" && !strings.HasSuffix(uri, "/"+n.Name+".sql") {
		uri += "#" + n.Name // their files hold several
	}
	return lineage.Script{URI: uri, Version: cmp.Or(p.Version, n.Checksum.Checksum[:min(shortHash, len(n.Checksum.Checksum))])}
}

// position is that of a line of a node's compiled code.
func (p *project) position(n *node, line int) sqlformat.Position {
	if line == 0 {
		return sqlformat.Position{File: p.path(Manifest)}
	}
	return sqlformat.Position{File: filepath.Join(p.folder, "compiled", n.Package, n.Path), Line: line}
}

// parents lists the datasets that a node depends on, through those nodes that are none.
func (p *project) parents(n *node) []string {
	var datasets []string
	seen := map[*node]bool{}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		for _, id := range queue[0].DependsOn.Nodes {
			parent := p.nodes[id]
			switch {
			case parent == nil || seen[parent]:
			case parent.dataset == "":
				queue = append(queue, parent)
			default:
				datasets = append(datasets, parent.dataset)
			}
			seen[parent] = true
		}
	}
	return datasets
}

func (p *project) exposure(n *node) sqlformat.Transaction {
	t := sqlformat.Transaction{Script: p.script(n), Hop: lineage.View, Lineage: sqlformat.LineageOf(p.withParents(n, &sql.Write{}))}
	t.Target = sqlformat.Store{Type: "dashboard", Dataset: n.dataset}
	return t
}

// withParents adds the datasets that a node depends on, and that its SQL does not read.
func (p *project) withParents(n *node, w *sql.Write) *sql.Write {
	read := map[string]bool{}
	for _, s := range w.Sources {
		read[s.Dataset] = true
	}
	for _, dataset := range p.parents(n) {
		if !read[dataset] {
			read[dataset] = true
			w.Sources = append(w.Sources, sql.Source{Dataset: dataset})
		}
	}
	return w
}
