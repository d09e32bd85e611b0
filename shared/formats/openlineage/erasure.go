package openlineage

import (
	"maps"
	"slices"
)

// Names reports whether the run speaks of any of some datasets.
func (r *Run) Names(datasets func(name string) bool) bool {
	names := slices.Concat(r.Inputs, r.targets(), slices.Collect(maps.Keys(r.Primary)), slices.Collect(maps.Values(r.Primary)))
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
	for target, f := range r.feeds {
		sources := feed{Wires: r.wires(target, f)}.sources()
		if erased(target) || sources != nil && len(slices.DeleteFunc(sources, erased)) == 0 {
			gone[target] = true
		}
	}
	return gone
}

// WouldMask reports whether a mask would change the run's code.
func (r *Run) WouldMask(mask func(code string) string) bool {
	return mask(r.SQL.Value.Text) != r.SQL.Value.Text || mask(r.Source.Value.Text) != r.Source.Value.Text
}

// Mask masks the run's code. Its version stays.
func (r *Run) Mask(mask func(code string) string) {
	r.SQL.Value.Text, r.Source.Value.Text = mask(r.SQL.Value.Text), mask(r.Source.Value.Text)
}

// Erase takes datasets out of the run, and the targets that it Loses with them.
func (r *Run) Erase(erased func(name string) bool) {
	gone := r.Loses(erased)
	fromErased := func(w wire) bool { return erased(w.Source) }
	without := func(f feed) feed { return feed{f.Known, slices.DeleteFunc(slices.Clone(f.Wires), fromErased)} }

	spelledOut := len(r.Lineage.Value) > 0
	maps.DeleteFunc(r.Lineage.Value, func(name string, _ feed) bool { return gone[r.primary(name)] })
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
			o.Lineage = fact[feed]{r.Lineage.stamp, feed{Known: true}} // or every input would now feed it
		}
	}
	r.Inputs = slices.DeleteFunc(r.Inputs, erased)
	maps.DeleteFunc(r.Primary, func(other, name string) bool { return erased(other) || erased(name) })
}

// Event returns an event that says all that a stored run does. It reports false if that is no run.
func (r *Run) Event() (Event, bool) {
	if r.Name == "" || slices.Contains(slices.Collect(maps.Values(r.Outputs)), nil) {
		return Event{}, false
	}
	return Event{Run: r, Datasets: set(slices.Concat(r.Inputs, r.targets()))}, true
}
