package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Every table and every generated query has the columns a, b and c, so that any of them fits wherever one can stand.
var (
	tableNames  = []string{"p", "q", "r"}
	columnNames = []string{"a", "b", "c"}
)

const (
	sourceTables = "CREATE TABLE p (a INT, b INT, c INT); CREATE TABLE q (a INT, b INT, c INT); CREATE TABLE r (a INT, b INT, c INT);\n"
	rowsInTable  = 4
)

// A generator makes SQL that SQLite runs, and whose result does not depend on the order of rows.
type generator struct {
	*rand.Rand
	aliases int
	// extra has the common and temporary tables so far.
	extra []string
}

func pick[T any](g *generator, among []T) T { return among[g.IntN(len(among))] }

func (g *generator) oneOf(texts ...string) string { return pick(g, texts) }

func (g *generator) cell() any {
	if g.IntN(8) == 0 {
		return nil
	}
	return int64(g.IntN(4))
}

func (g *generator) tables() map[string][]row {
	tables := map[string][]row{}
	for _, name := range tableNames {
		for range rowsInTable {
			tables[name] = append(tables[name], row{"a": g.cell(), "b": g.cell(), "c": g.cell()})
		}
	}
	return tables
}

// script makes the table `result`, perhaps by way of a temporary table that is changed in place.
func (g *generator) script() string {
	var text string
	if g.IntN(4) == 0 {
		text = "CREATE TEMP TABLE stage AS " + g.query(0) + ";\n"
		switch g.IntN(4) {
		case 0:
			text += "INSERT INTO stage (c, a, b) " + g.query(0) + ";\n"
		case 1:
			text += fmt.Sprintf("UPDATE stage SET %s = %s WHERE %s;\n", pick(g, columnNames), g.value([]string{"stage"}), g.condition([]string{"stage"}))
		case 2:
			text += fmt.Sprintf("UPDATE stage SET b = s.most FROM (SELECT a, max(c) AS most FROM q GROUP BY a) s WHERE s.a = %s;\n", g.column([]string{"stage"}))
		default:
			text += "DELETE FROM stage WHERE " + g.condition([]string{"stage"}) + ";\n"
		}
		g.extra = append(g.extra, "stage", "stage")
	}
	text += "CREATE TABLE result AS "
	if g.IntN(3) == 0 {
		text += "WITH shared AS (" + g.query(0) + ") "
		g.extra = append(g.extra, "shared", "shared")
	}
	return text + g.query(1+g.IntN(4)/3)
}

func (g *generator) query(depth int) string {
	if depth > 0 && g.IntN(6) == 0 {
		return g.selection(depth-1) + g.oneOf(" UNION ALL ", " UNION ", " INTERSECT ", " EXCEPT ") + g.selection(depth-1)
	}
	if g.IntN(12) == 0 {
		return g.selection(depth) + " ORDER BY 1, 2, 3 LIMIT 3"
	}
	return g.selection(depth)
}

func (g *generator) table(depth int) (text, alias string) {
	g.aliases++
	alias = fmt.Sprint("t", g.aliases)
	if depth > 0 && g.IntN(3) == 0 {
		return "(" + g.query(depth-1) + ") " + alias, alias
	}
	return pick(g, append(g.extra, tableNames...)) + " " + alias, alias
}

func (g *generator) from(depth int) (text string, aliases []string) {
	text, first := g.table(depth)
	aliases = []string{first}
	for range g.IntN(5) / 2 {
		table, alias := g.table(depth)
		on := g.column(aliases) + " = " + g.column([]string{alias})
		aliases = append(aliases, alias)
		if g.IntN(4) == 0 {
			on += g.oneOf(" AND ", " AND ", " OR ") + g.column(aliases) + g.oneOf(" = ", " = ", " < ", " IS ") + g.column(aliases)
		}
		text += g.oneOf(" JOIN ", " JOIN ", " JOIN ", " LEFT OUTER JOIN ", " LEFT OUTER JOIN ", " RIGHT OUTER JOIN ", " FULL OUTER JOIN ") + table
		if len(aliases) == 2 && g.IntN(5) == 0 {
			text += " USING (" + pick(g, columnNames) + ")"
		} else {
			text += " ON " + on
		}
	}
	return text, aliases
}

func (g *generator) column(aliases []string) string {
	return pick(g, aliases) + "." + pick(g, columnNames)
}

func (g *generator) selection(depth int) string {
	from, aliases := g.from(depth)
	if g.IntN(2) == 0 {
		from += " WHERE " + g.condition(aliases)
	}
	items := []string{g.value(aliases), g.value(aliases), g.value(aliases)}
	switch g.IntN(8) {
	case 0:
		return "SELECT " + pick(g, aliases) + ".* FROM " + from
	case 1, 2:
		items[0], items[1] = g.column(aliases), g.column(aliases)+g.oneOf("", "", " % 2")
		items[2] = g.oneOf("sum", "max", "count") + "(" + g.column(aliases) + ")"
		from += " GROUP BY " + g.oneOf("1, 2", items[0]+", "+items[1]) + g.oneOf("", "", " HAVING count(*) > 1")
		if g.IntN(4) == 0 {
			items[2] = "sum(" + items[2] + ") OVER (PARTITION BY " + items[0] + ")"
		}
	case 3:
		partition := g.oneOf("", "PARTITION BY "+g.column(aliases), "PARTITION BY "+g.column(aliases)+", "+g.column(aliases))
		items[2] = fmt.Sprintf("%s OVER (%s ORDER BY %s)", g.oneOf("rank()", "sum("+g.value(aliases)+")"), partition, g.column(aliases))
	}
	for i, name := range columnNames {
		items[i] += " AS " + name
	}
	return "SELECT " + g.oneOf("", "", "", "DISTINCT ") + strings.Join(items, ", ") + " FROM " + from
}

func (g *generator) value(aliases []string) string {
	switch g.IntN(12) {
	case 0:
		return g.column(aliases) + " + " + g.column(aliases)
	case 1:
		return "coalesce(" + g.column(aliases) + ", " + g.column(aliases) + ")"
	case 2:
		return "CASE WHEN " + g.condition(aliases) + " THEN " + g.column(aliases) + " ELSE 0 END"
	case 3:
		return g.subquery(aliases, g.oneOf("max(%s)", "count(%s)"))
	case 4:
		return "CAST(" + g.column(aliases) + " AS INT)"
	}
	return g.column(aliases)
}

func (g *generator) condition(aliases []string) string {
	switch g.IntN(8) {
	case 0:
		return g.oneOf("", "NOT ") + "EXISTS " + g.subquery(aliases, "%s")
	case 1:
		return g.column(aliases) + g.oneOf(" IN ", " IN ", " NOT IN ") + g.subquery(aliases, "%s")
	case 2:
		return g.condition(aliases) + g.oneOf(" AND ", " OR ") + g.condition(aliases)
	case 3, 4:
		return g.column(aliases) + " = " + g.column(aliases)
	}
	return g.column(aliases) + g.oneOf(" > 0", " <> 2", " IS NOT NULL")
}

// subquery selects one item, and is mostly correlated.
func (g *generator) subquery(outer []string, item string) string {
	table, alias := g.table(0)
	own := []string{alias}
	text := "(SELECT " + fmt.Sprintf(item, g.column(own)) + " FROM " + table
	if g.IntN(3) > 0 {
		text += " WHERE " + g.column(own) + g.oneOf(" = ", " = ", " = ", " > ") + g.column(outer)
	}
	return text + ")"
}
