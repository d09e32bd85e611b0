package naming

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Table names a table or collection. Any part may be empty, and table may be qualified.
func Table(address, database, schema, table string) string {
	if database == "" && schema == "" && table == "" {
		return Dataset(address)
	}
	u := parse(address)
	if u.family != Files {
		u.query = ""
	}
	directory, last := path.Split(u.path)
	_, port := cutPort(strings.TrimSuffix(directory, "/"))
	switch {
	case u.holdsTables():
		database, schema, table = u.complete(database, schema, table)
		u.path = ""
	case last == database && (directory != "" || u.scheme != ""), database == "" && u.scheme == "" && port != "":
		u.path, database = trimEnd(directory), last
	}
	u.join(u.qualify(database, schema, table))
	return Dataset(u.String())
}

// Database returns the database that a connection URI names.
func Database(address string) string {
	u := parse(address)
	if u.scheme == "" {
		_, u.path, _ = strings.Cut(u.path, "/")
	}
	database, _ := cutPart(u.path)
	return database
}

// DatabaseOf returns the URI of the database that holds a dataset, if that is a table.
func DatabaseOf(dataset string) (address string, ok bool) {
	u := parse(dataset)
	switch {
	case u.embedded:
		u.path = path.Dir(u.path)
	case u.family == SQL:
		u.path, _ = cutPart(u.path)
	default:
		return "", false
	}
	if u.path == "." {
		u.path = ""
	}
	return u.String(), true
}

func (s system) holdsTables() bool { return s.family != Other && s.family != Files }

func cutPart(path string) (first, rest string) {
	i := strings.IndexAny(path, "./")
	if i < 0 {
		return path, ""
	}
	return path[:i], path[i+1:]
}

// complete takes the missing parts of a name from the URI: its path is `database`, `database/schema`
// or a table's full name, and an option may choose the schema.
func (u uri) complete(database, schema, table string) (_, _, _ string) {
	inPath, rest := cutPart(u.path)
	var schemaInPath string
	if u.levels == 3 && (strings.Contains(u.path, "/") || strings.Contains(rest, ".") || table != "" && rest != table) {
		schemaInPath, rest = cutPart(rest)
	}
	if schema == "" && u.levels == 3 && !strings.Contains(table, ".") {
		chosen, _, _ := strings.Cut(option(u.options, "currentschema", "search_path", "schema"), ",")
		schema = cmp.Or(schemaInPath, chosen)
	}
	// Where there are no schemas, tools call the database so, and may put a catalog before it.
	if u.levels == 2 && schema != "" && slices.Contains([]string{"", schema, "def", "spark_catalog", awsCatalog}, strings.ToLower(database)) {
		database, schema = schema, ""
	}
	return cmp.Or(database, inPath), schema, cmp.Or(table, rest)
}

// qualify joins the parts of a table's name, taking from table those that it gives itself.
func (s system) qualify(database, schema, table string) string {
	given := strings.Count(table, ".") + 1
	if s.family == Mongo { // a collection's name may hold dots
		given = 1
	}
	if given > 1 && (strings.HasPrefix(table, schema+".") || strings.HasPrefix(table, database+"."+schema+".")) ||
		s.levels == 2 && schema == database {
		schema = ""
	}
	if schema == "" && given > 1 && given >= s.levels && (s.levels > 0 || strings.HasPrefix(table, database+".")) {
		return table
	}
	if given == 1 && database != "" && table != "" {
		schema = cmp.Or(schema, s.schema)
	}
	if s.schema != "" && schema != "" {
		// Two parts would read as database.table, so a missing part keeps its place.
		return database + "." + schema + "." + table
	}
	return strings.Join(slices.DeleteFunc([]string{database, schema, table}, func(s string) bool { return s == "" }), ".")
}

// tablePath spells a qualified SQL name without quotes, with its default parts, in the system's case.
func (u uri) tablePath() string {
	address, table, ok := strings.Cut(u.path, "/")
	if ok && u.scheme != "" && strings.Contains(table, ".") && !strings.Contains(table, "/") {
		// This is a connection's URI with a qualified table behind it.
		database, _ := cutPart(address)
		u.path = u.qualify(database, "", table)
	}
	parts := strings.Split(u.path, ".")
	for i, part := range parts {
		parts[i] = unquoted(part)
		if u.fold != nil {
			parts[i] = u.fold(parts[i])
		}
	}
	inGlue := u.scheme == "" && u.host != bigQuery
	if inGlue && len(parts) == 3 && parts[0] == awsCatalog {
		parts = parts[1:]
	}
	switch {
	case len(parts) != 2:
	case inGlue && !strings.Contains(u.path, "/"):
		return "table/" + parts[0] + "/" + parts[1]
	case u.schema != "" && parts[0] == u.schema:
		parts = slices.Insert(parts, 0, "")
	case u.schema != "":
		parts = slices.Insert(parts, 1, u.schema)
	case u.catalog != "" && parts[0] != u.catalog:
		parts = slices.Insert(parts, 0, u.catalog)
	}
	return strings.Join(parts, ".")
}

var databaseExtensions = []string{".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb"}

// embeddedPath spells the table behind the file of a SQLite or DuckDB database. The file's own name keeps its case.
func (u uri) embeddedPath() string {
	directory, table := path.Split(u.path)
	file := path.Base(u.host + "/" + directory)
	isDatabase := func(name string) bool { return slices.Contains(databaseExtensions, path.Ext(name)) }
	if table == "" || !isDatabase(file) || isDatabase(table) {
		return u.path
	}
	parts := strings.Split(strings.ToLower(table), ".")
	for i, part := range parts {
		parts[i] = unquoted(part)
	}
	const defaultSchema = "main"
	database, _ := cutPart(strings.ToLower(file)) // DuckDB names it after its file
	switch {
	case u.levels == 1 && len(parts) == 2 && parts[0] == defaultSchema:
		parts = parts[1:]
	case u.levels == 1 || len(parts) > 2:
	case len(parts) == 1 || parts[0] == database:
		parts = []string{database, defaultSchema, parts[len(parts)-1]}
	default:
		parts = slices.Insert(parts, 0, database)
	}
	return directory + strings.Join(parts, ".")
}

// withoutSnapshot drops the decorator that reads a BigQuery table as it was at some time, as in orders@-3600000.
func withoutSnapshot(name string) string {
	table, moment, _ := strings.Cut(name, "@")
	if onlyDigits(strings.ReplaceAll(moment, "-", "")) {
		return table
	}
	return name
}

// OtherReading returns the other name that SQL Server's two-part a.t may stand for, if the dataset is one of the two:
// the table in database a, as Spark means it, or in schema a, as Synapse does.
func OtherReading(dataset string) (other string, ok bool) {
	scheme, host, name := Split(dataset)
	if scheme != "mssql://" {
		return "", false
	}
	parts := strings.Split(name, ".")
	defaultSchema := systems["mssql"].schema
	switch {
	case len(parts) != 3:
		return "", false
	case parts[0] == "" && parts[1] != defaultSchema:
		parts[0], parts[1] = parts[1], defaultSchema
	case parts[0] != "" && parts[1] == defaultSchema:
		parts[0], parts[1] = "", parts[0]
	default:
		return "", false
	}
	return scheme + host + "/" + strings.Join(parts, "."), true
}

// unquoted removes the quotes around an identifier. BigQuery's enclose a whole name, so one may be missing.
func unquoted(identifier string) string {
	if strings.HasPrefix(identifier, "[") {
		return strings.Trim(identifier, "[]")
	}
	return strings.Trim(identifier, "\"`")
}
