package sql

import "slices"

// maxUses is how many uses a relation keeps apart. Common tables that each read the last twice would double them without end.
const maxUses = 128

// mergeUses makes one use of all that a relation has of each table, among those from first on. It keeps the rules that
// held for them all.
func (a *analyzer) mergeUses(r relation, first useNumber) relation {
	members := map[useNumber][]useNumber{}
	merged, ofTable := map[useNumber]useNumber{}, map[*table]useNumber{}
	for _, u := range r.uses() {
		if u < first {
			continue
		}
		t := a.uses[u].table
		if _, ok := ofTable[t]; !ok {
			ofTable[t] = a.newUse(t)
		}
		merged[u] = ofTable[t]
		members[merged[u]] = append(members[merged[u]], u)
	}
	move := func(from ref) ref {
		a.spend(1)
		if to, ok := merged[from.use()]; ok {
			return refTo(to, from.column())
		}
		return from
	}
	for to, from := range members {
		a.uses[to].links = slices.DeleteFunc(a.commonLinks(from, move), func(l link) bool { return l.to.use() == to })
	}
	result := relation{slices.Clone(r.columns), r.indirect.mapped(move)}
	for i, c := range r.columns {
		column := &result.columns[i]
		column.value = value{c.direct.mapped(move), c.indirect.mapped(move)}
		column.witnesses, column.ifNotNull = c.witnesses.mapped(move), nil
		column.matches = c.matches.mapped(move).filtered(func(m ref) bool {
			return !slices.ContainsFunc(members[m.use()], func(u useNumber) bool { return !c.matches.has(refTo(u, m.column())) })
		})
	}
	return result
}

func (a *analyzer) commonLinks(uses []useNumber, move func(ref) ref) []link {
	var common []link
	for _, l := range a.uses[uses[0]].links {
		l.to = move(l.to)
		lacks := func(u useNumber) bool {
			return !slices.ContainsFunc(a.uses[u].links, func(k link) bool { return k.column == l.column && move(k.to) == l.to })
		}
		if !slices.ContainsFunc(uses, lacks) {
			common = append(common, l)
		}
	}
	return common
}

// bounded merges a relation's uses from first on, if there are too many.
func (a *analyzer) bounded(r relation, first useNumber) relation {
	if len(a.uses)-int(first) <= maxUses {
		return r
	}
	live := r.uses()
	r = a.withoutDeadRules(r, first, live)
	if len(live) <= maxUses {
		return r
	}
	return a.mergeUses(r, first)
}

// withoutDeadRules forgets the rules of the uses from first on that give nothing any more. Each copy would take them along.
func (a *analyzer) withoutDeadRules(r relation, first useNumber, live []useNumber) relation {
	isLive := func(m ref) bool {
		_, found := slices.BinarySearch(live, m.use())
		return found || m.use() < first
	}
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		c := &r.columns[i]
		a.spend(1 + len(c.matches) + len(c.ifNotNull))
		c.matches, c.witnesses = c.matches.filtered(isLive), c.witnesses.filtered(isLive)
		c.ifNotNull = slices.DeleteFunc(slices.Clone(c.ifNotNull), func(p refPair) bool { return !isLive(p.from) || !isLive(p.to) })
	}
	for _, u := range live {
		if u >= first {
			a.uses[u].links = slices.DeleteFunc(a.uses[u].links, func(l link) bool { return !isLive(l.to) })
		}
	}
	return r
}

func (a *analyzer) nextUse() useNumber { return useNumber(len(a.uses)) }
