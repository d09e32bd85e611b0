package sql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"etlog/shared/sql"
	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
	"etlog/shared/testing/must"
)

// repeated joins the texts that a pattern gives for the numbers from 1 to n, each with the one before it.
func repeated(n int, pattern, separator string) string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = strings.NewReplacer("<n>", fmt.Sprint(i+1), "<before>", fmt.Sprint(i)).Replace(pattern)
	}
	return strings.Join(texts, separator)
}

func analyzed(script string) *sql.Result {
	return must.Value(sql.Analyze(script, sql.Options{Database: testDatabase}))
}

func TestLargeQueriesAreUnderstood(t *testing.T) {
	for name, script := range map[string]string{
		"common tables that each read the last twice": "WITH c0 AS (SELECT a FROM t), " +
			repeated(200, "c<n> AS (SELECT x.a FROM c<before> x JOIN c<before> y ON x.a = y.a)", ", ") + " SELECT a FROM c200",
		"windows over windows": "WITH c0 AS (SELECT a, b FROM t), " +
			repeated(200, "c<n> AS (SELECT a, sum(b) OVER (PARTITION BY a) AS b FROM c<before>)", ", ") + " SELECT a, b FROM c200",
		"a long union":                           repeated(2000, "SELECT a FROM t WHERE b = <n>", " UNION ALL "),
		"a long sum":                             "SELECT a, " + repeated(2000, "c<n>", " + ") + " AS total FROM t",
		"a long list":                            "SELECT a FROM t WHERE b IN (" + repeated(100_000, "<n>", ", ") + ")",
		"many joins":                             "SELECT t.a FROM t " + repeated(100, "JOIN u<n> ON u<n>.a = t.a", " "),
		"nested subqueries":                      "SELECT a FROM " + strings.Repeat("(SELECT * FROM ", 200) + "t" + strings.Repeat(") x", 200),
		"a temporary table that is filled often": "CREATE TEMP TABLE s (a INT); " + repeated(300, "INSERT INTO s SELECT a FROM t;", "") + "SELECT a FROM s",
	} {
		r := analyzed(script)
		if r.Warnings != nil || len(r.Query.Sources) > 256 {
			t.Errorf("%s: %v, with %d sources", name, r.Warnings, len(r.Query.Sources))
			continue
		}
		if !slices.Contains(r.Query.Sources[0].MatchedOn, sql.Match{Column: "a", Source: sql.TargetRow, Equals: "a"}) {
			t.Errorf("%s: the rule is lost: %v", name, r.Query.Sources[0])
		}
	}
}

func TestHostileQueriesMeetALimitAndKeepTheirTables(t *testing.T) {
	const n = 5000
	for name, query := range map[string]string{
		"parentheses":         "SELECT " + strings.Repeat("(", n) + "a" + strings.Repeat(")", n) + " FROM t",
		"subqueries":          "SELECT a FROM " + strings.Repeat("(SELECT * FROM ", n) + "t" + strings.Repeat(")", n),
		"casts":               "SELECT a" + strings.Repeat("::text", n) + " FROM t",
		"cases":               "SELECT " + strings.Repeat("CASE WHEN ", n) + "a FROM t",
		"joins":               "SELECT 1 FROM t " + repeated(n, "JOIN t x<n> ON x<n>.a = x<before>.a", " "),
		"columns that double": "WITH c0 AS (SELECT 1 AS a FROM t), " + repeated(60, "c<n> AS (SELECT *, * FROM c<before>)", ", ") + " SELECT * FROM c60",
		"recursion in recursion": strings.Repeat("WITH RECURSIVE r AS (SELECT a FROM t UNION ALL SELECT a FROM r, (", 40) + "SELECT 1" +
			strings.Repeat(") x) SELECT a FROM r", 40),
	} {
		r := analyzed("CREATE TABLE made AS " + query)
		if len(r.Warnings) != 1 || len(r.Writes) != 1 || !slices.ContainsFunc(r.Writes[0].Sources, func(s sql.Source) bool { return s.Dataset == testDatabase+"/t" }) {
			t.Errorf("%s: %.300s", name, describe(r, nil))
		}
	}
	if _, err := sql.Analyze(strings.Repeat(" ", syntax.MaxBytes+1), sql.Options{}); err == nil || !strings.Contains(err.Error(), "16 MB") {
		t.Errorf("a script past the limit gives %v", err)
	}
}

func TestFunctionsThatCallEachOtherDoNotBlowUp(t *testing.T) {
	chain := func(n int) *sql.Result {
		return analyzed("CREATE FUNCTION f0() RETURNS int RETURN (SELECT a FROM t); " +
			repeated(n, "CREATE FUNCTION f<n>() RETURNS int RETURN f<before>() + f<before>();", " ") + fmt.Sprintf("SELECT f%d() AS a", n))
	}
	if got := describe(chain(2000), nil); got != "select\n  a <- t.a\n  from t\n" {
		t.Errorf("functions that each call the last twice give %.300s", got)
	}
	overloaded := analyzed(repeated(2000, "CREATE FUNCTION f() RETURNS int RETURN (SELECT a FROM t<n>);", " ") + repeated(2000, "SELECT f() AS a;", " "))
	if overloaded.Warnings == nil || len(overloaded.Query.Sources) > 32 {
		t.Errorf("a name with many definitions gives %d sources and %d warnings", len(overloaded.Query.Sources), len(overloaded.Warnings))
	}
	reversed := analyzed(repeated(2000, "CREATE FUNCTION f<before>() RETURNS int RETURN f<n>();", " ") + "SELECT f0() AS a")
	if reversed.Warnings == nil {
		t.Error("calls past the limit of depth give no warning")
	}
}

// FuzzAnalyze holds that any text gives lineage that is sound in itself, and never a panic.
func FuzzAnalyze(f *testing.F) {
	names := dialect.Names()
	for _, file := range caseFiles(f) {
		d, cases := readCases(file)
		for _, c := range cases {
			f.Add(c.script, uint8(slices.Index(names, d.Name)))
		}
	}
	f.Fuzz(func(t *testing.T, script string, n uint8) {
		checkConsistent(t, script, dialect.Named(names[int(n)%len(names)]))
	})
}

// TestDamagedScripts reads each case in every dialect, and in its own with each word left out.
func TestDamagedScripts(t *testing.T) {
	for _, file := range caseFiles(t) {
		d, cases := readCases(file)
		for _, c := range cases {
			for _, name := range dialect.Names() {
				checkConsistent(t, c.script, dialect.Named(name))
			}
			words := strings.SplitAfter(c.script, " ")
			for i := range words {
				checkConsistent(t, strings.Join(words[:i], ""), d)
				checkConsistent(t, strings.Join(slices.Concat(words[:i], words[i+1:]), ""), d)
			}
		}
	}
}

func checkConsistent(t *testing.T, script string, d *dialect.Dialect) {
	defer func() {
		if failure := recover(); failure != nil {
			t.Errorf("%s: %s", d.Name, script)
			panic(failure)
		}
	}()
	r, err := sql.Analyze(script, sql.Options{Database: testDatabase, Dialect: d})
	describe(r, err) // which follows every index
	if err != nil {
		return
	}
	for _, w := range r.Writes {
		for i, s := range w.Sources {
			if !slices.Contains(r.Reads, s.Dataset) || slices.ContainsFunc(s.MatchedOn, func(m sql.Match) bool { return m.Source == i }) {
				t.Errorf("%s: %s\nhas the source %v", d.Name, script, s)
			}
		}
	}
}
