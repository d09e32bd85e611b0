package lineage

import "slices"

// Link says that each of some source stores fed each of some target stores.
type Link struct {
	// Ends holds the stores of each Side.
	Ends [2][]End
	// Loose marks sources that `columns` leaves out. They fed the target's records, but no known field.
	Loose bool
	// Indirect marks source fields that only steered the work, as in a join or a filter.
	Indirect bool
}

// End is a store of a link.
type End struct {
	// Index is the store's place in the form.
	Index int
	// Place is the logged place, narrowed to the field that `columns` links.
	Place *Place
}

// At returns the store at an end. A narrowed store drops the value, which was the whole store's.
func (t *Transaction) At(e End) Store {
	if e.Place == t.Places[e.Index] {
		return t.Store(e.Index)
	}
	return Store{e.Place, Detail{Record: t.Details[e.Index].Record}}
}

// Links says what fed what. A transaction with `columns` links as one transaction per field would.
// Region.Across reads the links that stand for several fields.
func (f *Form) Links() []Link {
	if f.sameLinks != nil {
		return f.sameLinks.Links()
	}
	f.linksOnce.Do(func() {
		for _, c := range f.columns {
			if c.name == quotedWildcard {
				f.links = append(f.links, f.linksOfAll(c)...)
			} else {
				f.links = append(f.links, f.linksTo(f.targetsOf(raw(c.name)), c.inputs)...)
			}
		}
		f.links = append(f.links, f.unmappedLinks()...)
	})
	return f.links
}

// unmappedLinks links the stores that no link so far has.
func (f *Form) unmappedLinks() (links []Link) {
	mapped := make([]bool, len(f.Places))
	for _, link := range f.links {
		for _, e := range slices.Concat(link.Ends[:]...) {
			mapped[e.Index] = true
		}
	}
	sources, unmappedSources := f.ends(Source, mapped)
	targets, unmappedTargets := f.ends(Target, mapped)
	if len(unmappedTargets) > 0 {
		links = append(links, Link{Ends: [2][]End{sources, unmappedTargets}})
	}
	if len(unmappedSources) > 0 && len(unmappedTargets) < len(targets) {
		links = append(links, Link{Ends: [2][]End{unmappedSources, targets}, Loose: true})
	}
	return links
}

func (f *Form) ends(side Side, mapped []bool) (all, unmapped []End) {
	for i, to := f.Bounds(side); i < to; i++ {
		all = append(all, End{i, f.Places[i]})
		if !mapped[i] {
			unmapped = append(unmapped, End{i, f.Places[i]})
		}
	}
	return all, unmapped
}

// targetsOf returns the targets that have some fields, narrowed to those.
func (f *Form) targetsOf(fields raw) (ends []End) {
	for i, to := f.Bounds(Target); i < to; i++ {
		logged := f.Places[i]
		narrowed := logged.narrow(fields)
		switch {
		case narrowed == logged || logged.HasFields() && narrowed.HoldsFields(logged):
			ends = append(ends, End{i, logged})
		case logged.MatchFields(narrowed) != Apart:
			ends = append(ends, End{i, narrowed})
		}
	}
	return ends
}

// linksTo returns the direct link from some inputs to some targets, and an indirect one if there are such inputs.
func (f *Form) linksTo(targets []End, inputs []input) []Link {
	if len(targets) == 0 {
		return nil
	}
	direct := Link{Ends: [2][]End{Target: targets}}
	steering := Link{Ends: direct.Ends, Indirect: true}
	for _, in := range inputs {
		i := max(in.source, 0)
		narrowed := f.Places[i].narrow(raw(in.field))
		if narrowed.fieldsContent == f.Places[i].fieldsContent {
			narrowed = f.Places[i]
		}
		if in.indirect {
			steering.Ends[Source] = append(steering.Ends[Source], End{i, narrowed})
		} else {
			direct.Ends[Source] = append(direct.Ends[Source], End{i, narrowed})
		}
	}
	if steering.Ends[Source] == nil {
		return []Link{direct}
	}
	return []Link{direct, steering}
}

// linksOfAll returns the links of the entry "*". A direct "*" in it links the fields of one name that
// have no entry of their own. Its other inputs feed all written fields, by one link however many those are.
func (f *Form) linksOfAll(c column) (links []Link) {
	var byName, toAll []input
	for _, in := range c.inputs {
		if in.linksByName() {
			byName = append(byName, in)
		} else {
			toAll = append(toAll, in)
		}
	}
	if byName != nil {
		links = f.linksTo(f.targetsOf(allExcept(f.NamedColumns())), byName)
	}
	for _, link := range f.linksTo(f.targetsOf(f.writtenColumns()), toAll) {
		if link.Ends[Source] != nil {
			links = append(links, link)
		}
	}
	return links
}

// Written returns the target at an index of Places, narrowed to the fields that `columns` maps.
func (f *Form) Written(i int) *Place {
	logged := f.Places[i]
	if f.columns == nil || logged.HasFields() {
		return logged
	}
	narrowed := logged.narrow(f.writtenColumns())
	if !narrowed.wildcard {
		return narrowed
	}
	return logged
}
