package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Resolver knows which logged datasets overlap a name: the dataset under all its aliases, the directories above it,
// the files or partitions below it, and the patterns that match it. It serves one question, and reads each entry once.
type Resolver struct {
	Aliases *alias.Set

	r        table.Reader
	entries  map[string]*Dataset // nil for a name that was never logged
	listed   map[string]bool     // the prefixes whose names are all in entries
	sorted   []string            // the logged names in entries; Load sorts them
	patterns patternIndex

	// A wide question lists all datasets alongside its lookups, and needs none once that is done.
	lookups int
	rest    *table.Range

	stretch *Stretch
}

// A Stretch keeps a resolver to some of a directory's files, for a list that goes through them all in many calls.
type Stretch struct {
	// From is the first name that is wanted.
	From string
	// Until is set to the first name that may be missing, if any is.
	Until string
}

// stretchLength is about how many files one reply can tell of.
const stretchLength = 4096

// Lookup returns a resolver that has loaded a dataset, and the first logged version that starts with the given one.
// Either may be empty. It takes one round trip, unless the aliases have changed or a pattern matches.
func Lookup(ctx context.Context, r table.Reader, dataset, version string) (res *Resolver, logged string, err error) {
	return LookupStretch(ctx, r, dataset, version, nil)
}

// LookupStretch is Lookup for a stretch of the dataset's parts. Nil stands for all.
func LookupStretch(ctx context.Context, r table.Reader, dataset, version string, stretch *Stretch) (res *Resolver, logged string, err error) {
	res = &Resolver{r: r, entries: map[string]*Dataset{}, listed: map[string]bool{}, rest: new(withPrefix("")), stretch: stretch}
	res.Aliases = alias.Guess(ctx)
	names := slices.DeleteFunc([]string{dataset}, func(name string) bool { return name == "" })
	ranges := append(res.missing(names, true), table.Only(alias.Stamp))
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
		return res.enter(item)
	})
	if err == nil {
		res.Aliases, err = alias.Load(ctx, r, stamp)
	}
	if err == nil {
		err = res.Load(ctx, names, true)
	}
	return res, logged, err
}

// Load prepares Overlapping for some names. Without whole, it spares itself the entries of tables.
func (res *Resolver) Load(ctx context.Context, names []string, whole bool) error {
	for {
		known := res.patterns.count
		if err := res.read(ctx, res.missing(names, whole)); err != nil {
			return err
		}
		// A pattern that has just turned up may match, and then its entry is needed too.
		if res.patterns.count == known {
			slices.Sort(res.sorted)
			return nil
		}
	}
}

func (res *Resolver) read(ctx context.Context, ranges []table.Range) error {
	// Listing so many entries costs about as much as looking up one.
	const few, entriesPerLookup = 64, 16
	res.lookups += len(ranges)
	for left := entriesPerLookup * len(ranges); res.lookups > few && left > 0; {
		res.rest.Limit = left
		pages, err := res.r.Query(ctx, *res.rest)
		if err != nil {
			return err
		}
		for _, item := range pages[0].Items {
			if _, err := res.enter(item); err != nil {
				return err
			}
		}
		left -= len(pages[0].Items)
		res.rest = pages[0].Rest
		if res.rest == nil {
			return nil
		}
	}
	return table.Each(ctx, res.r, ranges, res.enter)
}

// missing returns the ranges that have yet to be read for some names, and counts them as read.
func (res *Resolver) missing(names []string, whole bool) (ranges []table.Range) {
	if res.rest == nil {
		return nil
	}
	for _, name := range names {
		own, above := res.around(name)
		for _, n := range slices.Concat(own, above) {
			if _, known := res.entries[n]; !known && (whole || isOneOfSeveral(n)) {
				res.entries[n] = nil
				ranges = append(ranges, table.Only(datasetKey(n)))
			}
		}
		for _, n := range own {
			if !naming.Nests(n) {
				continue
			}
			ranges = append(ranges, res.patterns.missing(n)...)
			prefix := naming.PartsPrefix(n)
			if !res.listed[prefix] {
				res.listed[prefix] = true
				ranges = append(ranges, res.partRanges(prefix)...)
			}
		}
	}
	return ranges
}

func (res *Resolver) partRanges(prefix string) []table.Range {
	parts := withPrefix(prefix)
	if res.stretch != nil {
		parts.From = max(parts.From, res.stretch.From)
	}
	if parts.From > parts.To {
		return nil
	}
	return []table.Range{parts}
}

// isOneOfSeveral reports whether a name may come up without having been logged, as a guess at what overlaps another.
func isOneOfSeveral(name string) bool {
	_, ambiguous := naming.OtherReading(name)
	return ambiguous || naming.Nests(name)
}

func (res *Resolver) enter(item table.Item) (more bool, err error) {
	if item.Partition == pack.Pattern.Partition {
		return res.patterns.enter(item)
	}
	d, err := pack.Unmarshal[Dataset](pack.Dataset, item.Data)
	if err != nil || res.entries[d.Name] != nil {
		return true, err
	}
	res.entries[d.Name] = &d
	res.sorted = append(res.sorted, d.Name)
	if naming.IsPattern(d.Name) {
		res.patterns.add(d.Name)
	}
	if res.stretch == nil || len(res.sorted) < stretchLength {
		return true, nil
	}
	res.stretch.Until = min(d.Name, cmp.Or(res.stretch.Until, d.Name))
	return false, nil
}

// around returns the names that lie in a dataset, together with all their parts, and those that hold it or some of it.
func (res *Resolver) around(name string) (own, above []string) {
	names := res.Aliases.Names(name)
	own = slices.Clone(names)
	for _, n := range names {
		if other, ok := naming.OtherReading(n); ok {
			own = append(own, res.Aliases.Names(other)...)
		}
		if !naming.Nests(n) {
			continue
		}
		for _, inner := range res.Aliases.Below(n) {
			own = append(own, res.Aliases.Names(inner)...)
		}
		for _, outer := range slices.Concat(naming.Containers(n), res.patterns.matching(n)) {
			above = append(above, res.Aliases.Names(outer)...)
		}
	}
	return own, above
}

// parts returns the loaded names that lie inside a directory, table or pattern, and those that a pattern only overlaps.
func (res *Resolver) parts(name string) (inside, overlapping []string) {
	if !naming.Nests(name) {
		return nil, nil
	}
	prefix := naming.PartsPrefix(name)
	from, _ := slices.BinarySearch(res.sorted, prefix)
	to, _ := slices.BinarySearch(res.sorted, prefix+table.End)
	if !naming.IsPattern(name) {
		return res.sorted[from:to], nil
	}
	pattern := naming.ParsePattern(name)
	for _, candidate := range res.sorted[from:to] {
		overlaps, covers := pattern.Match(candidate)
		if covers {
			inside = append(inside, candidate)
		} else if overlaps {
			overlapping = append(overlapping, candidate)
		}
	}
	return inside, overlapping
}

// Overlapping returns the logged names that lie inside a loaded one, and those that only hold it or some of it.
// A table whose entry was spared counts as logged. It is safe to call from several goroutines.
func (res *Resolver) Overlapping(name string) (inside, holding []string) {
	own, above := res.around(name)
	for _, n := range own {
		parts, overlapping := res.parts(n)
		inside = append(append(inside, n), parts...)
		above = append(above, overlapping...)
	}
	absent := func(n string) bool {
		entry, known := res.entries[n]
		return entry == nil && (known || res.rest == nil)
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
func (res *Resolver) Entry(name string) *Dataset { return res.entries[name] }
