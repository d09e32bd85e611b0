package sql

import (
	"cmp"
	"os"
	"strings"

	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// Dataset returns the dataset of a table, which is named as in SQL. A dataset's own name is returned in its normal spelling.
func (o Options) Dataset(table string) string {
	parts, ok := syntax.ParseName(table, o.dialect())
	switch {
	case ok:
	case strings.Contains(table, "/"):
		return naming.Join("", table)
	default:
		parts = strings.Split(o.dialect().Fold(table), ".")
	}
	o.Database = secret.Scrub(o.Database)
	return (&analyzer{Options: o}).complete(parts)
}

// DatabaseOf returns the Database in which a table's last name alone means it.
func DatabaseOf(dataset string) string {
	slash := strings.LastIndexByte(dataset, '/')
	parts := strings.Split(dataset[slash+1:], ".")
	if len(parts) > 2 && naming.FamilyOf(dataset) == naming.SQL && parts[0] != "" && !strings.HasPrefix(dataset, "duckdb:") {
		return dataset[:slash+1] + strings.Join(parts[:len(parts)-1], "/")
	}
	if len(parts) == 2 {
		return dataset[:slash+1] + parts[0]
	}
	return dataset[:max(0, slash)]
}

// SchemaKey is equal for the datasets that share a schema. Where a dialect keeps the case of names, it mostly ignores it too.
func (o Options) SchemaKey(dataset string) string {
	if o.dialect().Has(dialect.LowerCaseNames | dialect.UpperCaseNames) {
		return dataset
	}
	return strings.ToLower(dataset)
}

func (a *analyzer) dataset(name syntax.Name) string {
	if name.Dataset != "" {
		return name.Dataset
	}
	if name.Path != "" {
		return a.file(a.substitute(name.Path))
	}
	written := strings.Join(name.Parts, ".")
	dataset, ok := a.datasets[written]
	if !ok {
		parts := name.Parts
		if strings.Contains(written, "${") {
			parts = strings.Split(a.substitute(written), ".")
		}
		dataset = a.complete(parts)
		a.datasets[written] = dataset
	}
	return dataset
}

// complete names a table by what USE chose, and by the database's URI.
func (a *analyzer) complete(parts []string) string {
	database, schema, n := a.current.Database, a.current.Schema, len(parts)
	switch {
	case n == 0:
		return a.Database
	case n == 2:
		schema = parts[0]
	case n > 2:
		database, schema = cmp.Or(strings.Join(parts[:n-2], "."), database), parts[n-2]
	}
	return naming.Table(a.Database, database, schema, parts[n-1])
}

func (a *analyzer) file(path string) string {
	if syntax.IsTemplate(path) {
		a.warn(a.statement.Line, "a path holds Jinja, and is taken as it stands: compile it first")
	}
	if stage, ok := strings.CutPrefix(path, "@"); ok { // Snowflake's stages are named like tables
		stage, _, _ = strings.Cut(stage, "/")
		parts := strings.Split(stage, ".")
		parts[len(parts)-1] = "@" + parts[len(parts)-1]
		return a.complete(parts)
	}
	if a.File != nil {
		return a.File(path)
	}
	return naming.Join("", path)
}

func (a *analyzer) table(dataset string) *table {
	t := a.tables[dataset]
	if t == nil {
		t = &table{dataset: dataset, numbers: map[string]columnNumber{}}
		a.tables[dataset] = t
	}
	return t
}

// schema returns nil if the columns are not known.
func (a *analyzer) schema(dataset string) []Field {
	fields, defined := a.result.Schemas[a.SchemaKey(dataset)]
	if !defined && a.Schema != nil {
		fields = a.Schema(dataset)
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

func (a *analyzer) use(u *syntax.Use) {
	a.current = chosen(a.current, syntax.Use{Database: a.substitute(u.Database), Schema: a.substitute(u.Schema)})
	clear(a.datasets)
}

// chosen returns what is in force after a USE, which may be empty.
func chosen(before, u syntax.Use) syntax.Use {
	if u == (syntax.Use{}) {
		return before
	}
	return syntax.Use{Database: cmp.Or(u.Database, before.Database), Schema: u.Schema}
}

func (a *analyzer) set(s *syntax.Setting) {
	const longest = 4096
	if value := a.substitute(s.Value); len(value) <= longest {
		a.settings[withoutNamespace(s.Name)] = value
		clear(a.datasets)
	}
}

// substitute replaces each ${name} that has a value.
func (a *analyzer) substitute(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return os.Expand(text, func(name string) string {
		if value, ok := a.settings[withoutNamespace(name)]; ok {
			return value
		}
		return "${" + name + "}"
	})
}

func withoutNamespace(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "hivevar:"), "hiveconf:")
}
