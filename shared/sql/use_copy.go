package sql

import (
	"slices"

	"etlog/shared/sql/syntax"
)

// A copier makes new uses of the same tables, for rows that are read once more.
type copier struct {
	*analyzer
	copies map[useNumber]useNumber
	// outer is the scope, if any, whose row stays the same. Its uses are not copied.
	outer *scope
}

func (a *analyzer) newCopier(outer *scope) *copier {
	return &copier{a, map[useNumber]useNumber{}, outer}
}

func (c *copier) ref(r ref) ref {
	original := r.use()
	copied, ok := c.copies[original]
	switch {
	case ok:
	case c.outer.reads(original):
		copied = original
		c.copies[original] = original
	default:
		copied = c.newUse(c.uses[original].table)
		c.copies[original] = copied
		links := slices.Clone(c.uses[original].links)
		c.spend(len(links))
		for i := range links {
			links[i].to = c.ref(links[i].to)
		}
		c.uses[copied].links = links
	}
	return refTo(copied, r.column())
}

func (c *copier) refs(s refs) refs {
	c.spend(len(s))
	return s.mapped(c.ref)
}

func (c *copier) value(v value) value { return value{c.refs(v.direct), c.refs(v.indirect)} }

// addCopy puts a common or temporary table into FROM, with uses of its own.
func (a *analyzer) addCopy(s *scope, r relation, c *copier, t *syntax.TableName) {
	r.indirect = c.refs(r.indirect)
	for _, b := range a.add(s, r, t.Alias, t.Name).columns {
		isCopy := slices.Equal(b.direct, b.matches) && slices.Equal(b.direct, b.witnesses)
		b.value = c.value(b.value)
		if isCopy { // most are, and so share one set
			b.matches, b.witnesses = b.direct, b.direct
		} else {
			b.matches, b.witnesses = c.refs(b.matches), c.refs(b.witnesses)
		}
		b.ifNotNull = c.pairs(b.ifNotNull)
	}
}

func (c *copier) pairs(pairs []refPair) []refPair {
	c.spend(len(pairs))
	copied := slices.Clone(pairs)
	for i, p := range copied {
		copied[i] = refPair{c.ref(p.from), c.ref(p.to)}
	}
	return copied
}
