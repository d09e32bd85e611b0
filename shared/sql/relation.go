package sql

import (
	"slices"
	"strings"
)

// A relation is the lineage of a table's or a query's rows.
type relation struct {
	columns []column
	// indirect has what decides which rows there are. It names each use in FROM, if only by rowsOnly.
	indirect refs
}

// A value is what an expression is made from.
type value struct{ direct, indirect refs }

func (v value) with(other value) value {
	return value{v.direct.with(other.direct), v.indirect.with(other.indirect)}
}

func (v value) all() refs { return v.direct.with(v.indirect) }

// A rule says which rows of the tables belong to a row, by the value that it has in one column.
type rule struct {
	// matches are equal to the value, or null with it, in every row that their uses gave to this row.
	matches refs
	// witnesses have the value, unless it is null, in some row that their uses gave to this row.
	witnesses refs
	// ifNotNull has the links that hold unless the value is null, as those from an outer join's kept side do.
	ifNotNull []refPair
}

// A refPair is a link with the use that it starts from.
type refPair struct{ from, to ref }

// A column is one of a relation, or all those of a table whose schema is not known.
type column struct {
	name     string
	key      string // the name in lower case
	declared string // the type, if it is known
	value
	rule
	// star marks an unexpanded *, which lacks the columns in except.
	star   bool
	except []string
	// implied marks a column that is only listed for its rule. It is one of those behind a star, or one that an UPDATE leaves alone.
	implied bool
}

func named(name string, v value) column {
	return column{name: name, key: strings.ToLower(name), value: v}
}

func starOf(v value) column { return column{name: Star, star: true, value: v} }

func (c column) renamed(name string) column {
	c.name, c.key = name, strings.ToLower(name)
	return c
}

// covers reports whether a column is a star that may stand for a name.
func (c *column) covers(key string) bool {
	return c.star && !hasName(c.except, key)
}

// whole returns the value of a column, or of all behind a star at once.
func (c *column) whole() value {
	if !c.star {
		return c.value
	}
	direct := c.direct.mapped(func(r ref) ref {
		if r.column() == sameName {
			return refTo(r.use(), allColumns)
		}
		return r
	})
	return value{direct, c.indirect}
}

// behind returns the column of a name that a star stands for.
func (a *analyzer) behind(star *column, name string) column {
	a.spend(costOfColumn + len(star.direct))
	choose := func(r ref) ref {
		if r.column() == sameName {
			return refTo(r.use(), a.uses[r.use()].number(name))
		}
		return r
	}
	c := named(name, value{star.direct.mapped(choose), star.indirect})
	c.rule = rule{star.matches.mapped(choose), star.witnesses.mapped(choose), star.ifNotNull}
	c.implied = true
	return c
}

// columnOf returns the column of a name, which may be behind a star.
func (a *analyzer) columnOf(r relation, name string) (found column, ok bool) {
	a.spend(len(r.columns) / scansPerStep)
	key := strings.ToLower(name)
	for i := range r.columns {
		if r.columns[i].key == key && !r.columns[i].star {
			return r.columns[i], true
		}
	}
	for i := range r.columns {
		if !r.columns[i].covers(key) {
			continue
		}
		c := a.behind(&r.columns[i], name)
		if ok {
			c.value, c.rule = c.with(found.value), rule{}
		}
		found, ok = c, true
	}
	return found, ok
}

// listed returns the columns that have a position, stars included.
func (r relation) listed() []column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return c.implied })
}

func (r relation) hasStar() bool { return slices.ContainsFunc(r.columns, isStar) }

func isStar(c column) bool { return c.star }

// whole returns the value of all columns at once.
func (r relation) whole() value {
	var direct, indirect []ref
	for i := range r.columns {
		v := r.columns[i].whole()
		direct, indirect = append(direct, v.direct...), append(indirect, v.indirect...)
	}
	return value{setOf(direct), setOf(indirect)}
}

// uses lists the uses that give anything to the relation, in order.
func (r relation) uses() []useNumber {
	var uses []useNumber
	add := func(s refs) {
		for _, ref := range s {
			if len(uses) == 0 || uses[len(uses)-1] != ref.use() {
				uses = append(uses, ref.use())
			}
		}
	}
	add(r.indirect)
	for i := range r.columns {
		if c := &r.columns[i]; !c.implied {
			add(c.direct)
			add(c.indirect)
		}
	}
	slices.Sort(uses)
	return slices.Compact(uses)
}

func (r relation) withoutRules() relation {
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].rule = rule{}
	}
	return r
}

// schema returns nil unless all columns are known.
func (r relation) schema() []Field {
	if r.hasStar() {
		return nil
	}
	fields := slices.Grow([]Field(nil), len(r.columns))
	for _, c := range r.columns {
		if !c.implied {
			fields = append(fields, Field{c.name, c.declared})
		}
	}
	return fields
}

// renamed gives the columns names by position. Any beyond the names keep theirs.
func (r relation) renamed(names []string) relation {
	if len(names) == 0 {
		return r
	}
	r.columns = spread(r.listed(), len(names))
	for i, name := range names[:min(len(names), len(r.columns))] {
		r.columns[i] = r.columns[i].renamed(name)
	}
	return r
}

// spread turns a list with stars into count columns. Those between the first star and the last could each be any of them.
func spread(columns []column, count int) []column {
	first := slices.IndexFunc(columns, isStar)
	if first < 0 {
		return columns
	}
	end := len(columns)
	for !columns[end-1].star {
		end--
	}
	middle := column{value: relation{columns: columns[first:end]}.whole()}
	width := max(1, count-first-(len(columns)-end))
	return slices.Concat(columns[:first], slices.Repeat([]column{middle}, width), columns[end:])
}
