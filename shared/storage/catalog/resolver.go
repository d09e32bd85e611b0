package catalog

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Resolver knows which logged datasets overlap a name: the dataset under all its aliases, the directories
// above it and the files below it. It serves one question, and reads each entry once.
type Resolver struct {
	Aliases *alias.Set

	r       table.Reader
	entries map[string]*Dataset // nil for a name that was never logged
	listed  map[string]bool     // the directories whose files are in entries
	sorted  []string            // the logged names in entries; Load sorts them

	// A wide question lists all datasets alongside its lookups, and needs none once that is done.
	lookups int
	rest    *table.Range
}

// Lookup returns an resolver that has loaded a dataset, and the first logged version that starts with
// the given one. Either may be empty. It takes one round trip, unless the aliases have changed.
func Lookup(ctx context.Context, r table.Reader, dataset, version string) (a *Resolver, logged string, err error) {
	a = &Resolver{r: r, entries: map[string]*Dataset{}, listed: map[string]bool{}, rest: new(withPrefix(""))}
	a.Aliases, _ = alias.Guess()
	names := slices.DeleteFunc([]string{dataset}, func(name string) bool { return name == "" })
	ranges := append(a.missing(names, true), table.Only(alias.Stamp))
	if version != "" {
		ranges = append(ranges, versionRange(version))
	}
	var stamp string
	err = table.Each(ctx, r, ranges, func(item table.Item) (bool, error) {
		switch item.Partition {
		case alias.Stamp.Partition:
			stamp = string(item.Data)
			return true, nil
		case pack.ScriptVersion.Partition:
			v, err := pack.Unmarshal[Version](pack.ScriptVersion, item.Data)
			if strings.HasPrefix(v.Version, version) {
				logged = v.Version
			}
			return logged == "", err
		}
		return a.enter(item)
	})
	if err == nil {
		a.Aliases, err = alias.Load(ctx, r, stamp)
	}
	if err == nil {
		err = a.Load(ctx, names, true)
	}
	return a, logged, err
}

// Load prepares Overlapping for some names. Without whole, it spares itself the entries of tables.
func (a *Resolver) Load(ctx context.Context, names []string, whole bool) error {
	// Listing so many entries costs about as much as looking up one.
	const few, entriesPerLookup = 64, 16
	ranges := a.missing(names, whole)
	if a.lookups += len(ranges); a.lookups > few && len(ranges) > 0 {
		a.rest.Limit = entriesPerLookup * len(ranges)
		pages, err := a.r.Query(ctx, *a.rest)
		if err != nil {
			return err
		}
		for _, item := range pages[0].Items {
			if _, err := a.enter(item); err != nil {
				return err
			}
		}
		if a.rest = pages[0].Rest; a.rest == nil {
			ranges = nil
		}
	}
	err := table.Each(ctx, a.r, ranges, a.enter)
	slices.Sort(a.sorted)
	return err
}

// missing returns the ranges that have yet to be read for some names, and counts them as read.
func (a *Resolver) missing(names []string, whole bool) (ranges []table.Range) {
	for _, name := range names {
		if a.rest == nil {
			break
		}
		own, above := a.around(name)
		for _, n := range slices.Concat(own, above) {
			if _, known := a.entries[n]; !known && (whole || nests(n)) {
				a.entries[n], ranges = nil, append(ranges, table.Only(datasetKey(n)))
			}
		}
		for _, n := range own {
			if nests(n) && !a.listed[n] {
				a.listed[n], ranges = true, append(ranges, withPrefix(directory(n)))
			}
		}
	}
	return ranges
}

func (a *Resolver) enter(item table.Item) (bool, error) {
	d, err := pack.Unmarshal[Dataset](pack.Dataset, item.Data)
	if a.entries[d.Name] == nil && err == nil {
		a.entries[d.Name], a.sorted = &d, append(a.sorted, d.Name)
	}
	return true, err
}

// nests reports whether a name may be a directory, or lie in one.
func nests(name string) bool {
	family := naming.FamilyOf(name)
	return family == naming.Files || family == naming.Other
}

func directory(name string) string { return strings.TrimSuffix(name, "/") + "/" }

// around returns the names that lie in a dataset, together with all below them, and those of the directories above it.
func (a *Resolver) around(name string) (own, above []string) {
	const maxParents = 64 // deeper than any real directory
	names := a.Aliases.Names(name)
	own = slices.Clone(names)
	for _, n := range names {
		if !nests(n) {
			continue
		}
		for _, inner := range a.Aliases.Below(n) {
			own = append(own, a.Aliases.Names(inner)...)
		}
		parents := naming.Parents(n)
		for _, parent := range parents[max(0, len(parents)-maxParents):] {
			above = append(above, a.Aliases.Names(parent)...)
		}
	}
	return own, above
}

// Overlapping returns the logged names that lie inside a loaded one, and those that only hold it.
// A table whose entry was spared counts as logged. It is safe to call from several goroutines.
func (a *Resolver) Overlapping(name string) (inside, holding []string) {
	own, above := a.around(name)
	absent := func(n string) bool {
		entry, known := a.entries[n]
		return entry == nil && (known || a.rest == nil)
	}
	for _, n := range own {
		if inside = append(inside, n); nests(n) {
			from, _ := slices.BinarySearch(a.sorted, directory(n))
			to, _ := slices.BinarySearch(a.sorted, directory(n)+table.End)
			inside = append(inside, a.sorted[from:to]...)
		}
	}
	slices.Sort(inside)
	slices.Sort(above)
	inside = slices.DeleteFunc(slices.Compact(inside), absent)
	return inside, slices.DeleteFunc(slices.Compact(above), func(n string) bool {
		_, isInside := slices.BinarySearch(inside, n)
		return isInside || absent(n)
	})
}

// Entry returns what is known of a loaded name, or nil.
func (a *Resolver) Entry(name string) *Dataset { return a.entries[name] }
