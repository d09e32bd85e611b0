package naming

import "strings"

// Family groups the systems that name things alike.
type Family uint8

// The families. Other covers unknown schemes and names without one.
const (
	Other Family = iota
	Files
	SQL
	Mongo
	KeyValue
)

// A system holds the naming rules of one URI scheme.
type system struct {
	family  Family
	port    string // filled in when the URI has none
	implied string // a port that is left out
	catalog string // the default catalog, where names are catalog.database.table
	schema  string // the default schema, where names are database.schema.table
	levels  int    // the parts of a table's full name
	opener  string // what stands before the first option, if not ? or ;
	// embedded says that the database is a file, whose path comes before the table's name.
	embedded bool

	fold        func(string) string // set where case matters in neither tables nor columns
	foldColumns func(string) string // set where it matters in tables alone
}

var systems = map[string]system{
	// PostgreSQL keeps the case of quoted names, and producers leave the quotes out, so "Users" may be meant.
	"postgres":     {family: SQL, port: "5432", levels: 3, schema: "public"},
	"redshift":     {family: SQL, port: "5439", levels: 3, schema: "public", fold: strings.ToLower},
	"mssql":        {family: SQL, port: "1433", levels: 3, schema: "dbo", fold: strings.ToLower},
	"snowflake":    {family: SQL, implied: "443", levels: 3, schema: "PUBLIC", fold: strings.ToUpper},
	"mysql":        {family: SQL, port: "3306", levels: 2, foldColumns: strings.ToLower},
	"oracle":       {family: SQL, port: "1521", levels: 3, fold: strings.ToUpper},
	"db2":          {family: SQL, levels: 3, opener: ":", fold: strings.ToUpper},
	"teradata":     {family: SQL, port: "1025", levels: 2, opener: "/", fold: strings.ToLower},
	"vertica":      {family: SQL, port: "5433", levels: 3, schema: "public", fold: strings.ToLower},
	"clickhouse":   {family: SQL, levels: 2},
	"cassandra":    {family: SQL, port: "9042", levels: 2},
	"trino":        {family: SQL, levels: 3, fold: strings.ToLower},
	"presto":       {family: SQL, levels: 3, fold: strings.ToLower},
	"hive":         {family: SQL, levels: 2, fold: strings.ToLower},
	"impala":       {family: SQL, levels: 2, fold: strings.ToLower},
	"spark":        {family: SQL, levels: 2, fold: strings.ToLower},
	"databricks":   {family: SQL, implied: "443", levels: 3, fold: strings.ToLower},
	"unitycatalog": {family: SQL, implied: "443", levels: 3, fold: strings.ToLower},
	"awsathena":    {family: SQL, implied: "443", levels: 3, catalog: awsCatalog, fold: strings.ToLower},
	"sqlite":       {embedded: true, levels: 1, foldColumns: strings.ToLower},
	"duckdb":       {embedded: true, levels: 3, foldColumns: strings.ToLower},
	"mongodb":      {family: Mongo, port: "27017"},
	"mongodb+srv":  {family: Mongo},
	"redis":        {family: KeyValue, port: "6379"},
	"memcached":    {family: KeyValue, port: "11211"},
	"kafka":        {port: "9092"},
	"file":         {family: Files},
	"s3":           {family: Files},
	"gs":           {family: Files},
	"hdfs":         {family: Files},
	"dbfs":         {family: Files},
	"abfss":        {family: Files},
	"wasbs":        {family: Files},
	"http":         {family: Files, implied: "80"},
	"https":        {family: Files, implied: "443"},
	"ftp":          {family: Files, implied: "21"},
	"sftp":         {family: Files, implied: "22"},
}

// spellings maps the other schemes of a system to its own.
var spellings = map[string]string{
	"postgresql": "postgres",
	"sqlserver":  "mssql",
	"mariadb":    "mysql",
	"ch":         "clickhouse",
	"hive2":      "hive",
	"rediss":     "redis",
	"s3a":        "s3",
	"s3n":        "s3",
	"gcs":        "gs",
	"abfs":       "abfss",
	"wasb":       "wasbs",
}

// Two systems have a namespace that is no URI.
const glue, bigQuery = "arn:aws:glue:", "bigquery"

const awsCatalog = "awsdatacatalog"

func inBigQuery(dataset string) bool { return strings.HasPrefix(dataset, bigQuery+"/") }

func systemOf(dataset string) system {
	const longestScheme = len("unitycatalog://")
	switch {
	case strings.HasPrefix(dataset, glue):
		return system{family: SQL, levels: 2, fold: strings.ToLower}
	case dataset == bigQuery || inBigQuery(dataset):
		return system{family: SQL, levels: 3, foldColumns: strings.ToLower}
	}
	if scheme, _, ok := strings.Cut(dataset[:min(len(dataset), longestScheme)], "://"); ok {
		return systems[scheme]
	}
	return system{}
}

// FamilyOf tells what kind of system holds a dataset.
func FamilyOf(dataset string) Family { return systemOf(dataset).family }

// Fold returns a column's name as the dataset's system compares it.
func Fold(dataset, column string) string {
	s := systemOf(dataset)
	switch {
	case s.fold != nil:
		return s.fold(unquoted(column))
	case s.foldColumns != nil:
		return s.foldColumns(unquoted(column))
	}
	return column
}

// FoldInID is Fold as the ids of transactions have it. Those never change, so it knows only the first release's systems.
func FoldInID(dataset, column string) string {
	for _, prefix := range []string{"snowflake://", "redshift://", "hive://", "awsathena://", glue} {
		if strings.HasPrefix(dataset, prefix) {
			return Fold(dataset, column)
		}
	}
	return column
}

// FoldTable returns a table's name, or a part of it, as the dataset's system compares it.
func FoldTable(dataset, name string) string {
	fold := systemOf(dataset).fold
	if fold == nil {
		return name
	}
	return fold(unquoted(name))
}
