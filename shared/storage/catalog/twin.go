package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage/naming"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Twins returns the probable twins of some tables or topics. Files have too many namesakes to tell.
//
// It is a hint beside an answer, so it takes one round trip, and looks at only so many names of the same system.
// `alias suggest` looks at all.
func (res *Resolver) Twins(ctx context.Context, datasets []string) ([]alias.Twin, error) {
	const mostNames = 1000
	asked, prefixes := map[string]bool{}, map[string]bool{}
	for _, name := range datasets {
		asked[name] = true
		for _, prefix := range twinPrefixes(name) {
			prefixes[prefix] = true
		}
	}
	var ranges []table.Range
	for _, prefix := range slices.Sorted(maps.Keys(prefixes))[:min(len(prefixes), table.Width)] {
		rng := withPrefix(prefix)
		rng.Limit = mostNames
		ranges = append(ranges, rng)
	}
	if ranges == nil {
		return nil, nil
	}
	pages, err := res.r.Query(ctx, ranges...)
	if err != nil {
		return nil, err
	}
	names := slices.Clone(datasets)
	for _, page := range pages {
		for _, item := range page.Items {
			d, err := pack.Unmarshal[Dataset](pack.Dataset, item.Data)
			if err != nil {
				return nil, err
			}
			names = append(names, d.Name)
		}
	}
	twins := slices.DeleteFunc(res.Aliases.Twins(names), func(t alias.Twin) bool {
		other, _ := naming.OtherReading(t.Name)
		return asked[t.Name] == asked[t.Dataset] || other == t.Dataset || naming.FamilyOf(t.Name) == naming.Files
	})
	slices.SortFunc(twins, func(a, b alias.Twin) int {
		return cmp.Or(cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Name, b.Name))
	})
	return twins, nil
}

// twinPrefixes returns what the likeliest twins of a dataset start with. A broker may be named without its scheme.
func twinPrefixes(dataset string) []string {
	const kafka = "kafka://"
	scheme, host, _ := naming.Split(dataset)
	family := naming.FamilyOf(dataset)
	switch {
	case family == naming.Files:
		return nil
	case scheme == kafka:
		return []string{kafka, host + "/"}
	case scheme != "":
		return []string{scheme}
	case family == naming.SQL:
		return []string{host + "/"}
	}
	return []string{kafka + host + "/"}
}
