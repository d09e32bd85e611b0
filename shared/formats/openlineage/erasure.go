package openlineage

import (
	"maps"
	"slices"
)

// Names reports whether the run speaks of any of some datasets.
func (r *Run) Names(datasets func(name string) bool) bool {
	names := slices.Concat(r.Inputs, r.targets(), slices.Collect(maps.Keys(r.Primary)), slices.Collect(maps.Values(r.Primary)))
	names = slices.AppendSeq(names, maps.Keys(r.Schemas))
	for _, o := range r.Outputs {
		names = append(slices.Concat(names, o.Lineage.Value.sources(), o.Columns.Value.sources()), o.Change.Value.Previous)
	}
	for _, f := range r.Lineage.Value {
		names = append(names, f.sources()...)
	}
	return slices.ContainsFunc(names, datasets)
}

// Loses returns the targets that go with some datasets: themselves, and those that only they fed.
func (r *Run) Loses(erased func(name string) bool) map[string]bool {
	gone := map[string]bool{}
	for w := range r.writes {
		sources := w.sources()
		if erased(w.target) || sources != nil && len(slices.DeleteFunc(sources, erased)) == 0 {
			gone[w.target] = true
		}
	}
	return gone
}

// WouldMask reports whether a mask would change the run's code.
func (r *Run) WouldMask(mask func(code string) string) bool {
	return slices.ContainsFunc(r.texts(), func(text *string) bool { return mask(*text) != *text })
}

// Mask masks the run's code and its error. Its version stays.
func (r *Run) Mask(mask func(code string) string) {
	if mask(r.SQL.Value.Text) != r.SQL.Value.Text {
		r.SQL.Value.Partial = true
	}
	for _, text := range r.texts() {
		*text = mask(*text)
	}
}

// Erase takes datasets out of the run, and the targets that it Loses with them.
func (r *Run) Erase(erased func(name string) bool) {
	if r.SQL.Value.Text != "" && r.Names(erased) {
		r.SQL.Value.Partial = true
	}
	gone := r.Loses(erased)
	fromErased := func(w edge) bool { return erased(w.Source) }
	without := func(d derivation) derivation {
		return derivation{d.Known, slices.DeleteFunc(slices.Clone(d.Edges), fromErased), slices.DeleteFunc(slices.Clone(d.Matches), fromErased)}
	}

	spelledOut := len(r.Lineage.Value) > 0
	maps.DeleteFunc(r.Lineage.Value, func(name string, _ derivation) bool { return gone[r.primary(name)] })
	for name, f := range r.Lineage.Value {
		r.Lineage.Value[name] = without(f)
	}
	maps.DeleteFunc(r.Outputs, func(name string, _ *output) bool { return gone[name] })
	for _, o := range r.Outputs {
		o.Lineage.Value, o.Columns.Value = without(o.Lineage.Value), without(o.Columns.Value)
		if erased(o.Change.Value.Previous) {
			o.Change.Value.Previous = ""
		}
		if spelledOut && len(r.Lineage.Value) == 0 && !o.Lineage.Value.Known && !o.Columns.Value.Known {
			o.Lineage = fact[derivation]{r.Lineage.stamp, derivation{Known: true}} // or every input would now feed it
		}
	}
	r.Inputs = slices.DeleteFunc(r.Inputs, erased)
	maps.DeleteFunc(r.Schemas, func(name string, _ fact[[]string]) bool { return erased(name) })
	maps.DeleteFunc(r.Primary, func(other, name string) bool { return erased(other) || erased(name) })
}

// Event returns an event that says all that a stored run does. It reports false if that is no run.
func (r *Run) Event() (Event, bool) {
	if r.Name == "" || slices.Contains(slices.Collect(maps.Values(r.Outputs)), nil) {
		return Event{}, false
	}
	return Event{Run: r, Datasets: set(slices.Concat(r.Inputs, r.targets()))}, true
}
