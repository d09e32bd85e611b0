package openlineage

import (
	"slices"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage/metadata"
)

// An event that is sent again after an erasure must lose what its stored run has lost.

// Text returns all that the run says, to be searched.
func (r *Run) Text() string { return string(canonical(r)) }

// Text returns all that the event says, to be searched.
func (e Event) Text() string { return string(canonical(e)) }

// Names returns every dataset that the event speaks of.
func (e Event) Names() []string {
	names := slices.Clone(e.Datasets)
	e.Run.Names(func(name string) bool {
		names = append(names, name)
		return false
	})
	for _, link := range e.Symlinks {
		names = append(names, link.Names[:]...)
	}
	for _, x := range e.Exposures {
		names = append(names, x.Dataset, x.Dashboard)
	}
	return set(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
}

// Without returns the event without some datasets, and with its code masked.
func (e Event) Without(erased func(name string) bool, mask func(code string) string) Event {
	e.Run = e.Run.clone()
	e.Run.Mask(mask)
	e.Run.Erase(erased)
	e.Datasets = without(e.Datasets, erased)
	e.Symlinks = without(e.Symlinks, func(link Symlink) bool { return slices.ContainsFunc(link.Names[:], erased) })
	e.Facts = without(e.Facts, func(s metadata.Sheet) bool { return erased(s.Dataset) })
	e.Exposures = without(e.Exposures, func(x Exposure) bool { return erased(x.Dataset) || erased(x.Dashboard) })
	return e
}

// Renamed returns the event as Run.Rewrite leaves it. The facts that would change are left out: the log has them already.
func (e Event) Renamed(name, text func(string) string) Event {
	e.Run = e.Run.clone()
	e.Run.Rewrite(name, text)
	e.Datasets = mapped(e.Datasets, name)
	e.Symlinks = mapped(e.Symlinks, func(link Symlink) Symlink {
		link.Names = [2]string{name(link.Names[0]), name(link.Names[1])}
		return link
	})
	e.Exposures = mapped(e.Exposures, func(x Exposure) Exposure {
		x.Dataset, x.Dashboard = name(x.Dataset), name(x.Dashboard)
		return x
	})
	e.Facts = without(e.Facts, func(s metadata.Sheet) bool {
		all := string(canonical(s))
		return name(s.Dataset) != s.Dataset || text(all) != all
	})
	return e
}

func without[T any](list []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), drop)
}

func (r *Run) clone() *Run {
	copied := new(Run)
	_ = json.Unmarshal(canonical(r), copied) // it reads what it wrote
	return copied
}
