package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// targets returns the datasets that the catalog says the work may have written. A run narrows the window.
func (o *origin) targets(ctx context.Context) ([]string, error) {
	if o.run == "" && o.Region != nil {
		return nil, nil
	}
	if o.run == "" {
		return o.targetsOfScript(ctx)
	}
	family, err := familyOf(ctx, o.r, o.run)
	window := lineage.Window{Since: lineage.Forever, Until: lineage.Never}
	o.runs, o.byTarget = map[string][]catalog.Run{}, map[string][]*catalog.Run{}
	for i, run := range family {
		o.runs[run.Name], window = append(o.runs[run.Name], run), window.Hull(run.Window())
		for _, target := range run.Targets {
			o.byTarget[target] = append(o.byTarget[target], &family[i])
		}
	}
	o.Window = o.Window.Intersect(window)
	return slices.Sorted(maps.Keys(o.byTarget)), err
}

// targetsOfScript reads the list of versions. Without a version that list may be far longer than that of
// all datasets, which will then do as well.
func (o *origin) targetsOfScript(ctx context.Context) (names []string, err error) {
	const (
		versionsPerDataset = 8 // that cost as much to list as its flows do to read
		fewVersions        = 8
	)
	versions := map[string]bool{}
	read, checkAt := 0, 256
	var all []string
	var listing error
	err = catalog.Versions(ctx, o.r, o.Version, func(v catalog.Version) bool {
		if o.Script == "" || v.Script == o.Script {
			names, versions[v.Version] = append(names, v.Target), true
		}
		read++
		if read == checkAt && o.Version == "" {
			all, listing = allDatasets(ctx, o.r, read/versionsPerDataset)
			checkAt *= 2
		}
		return all == nil && listing == nil
	})
	if all != nil || cmp.Or(err, listing) != nil {
		return all, cmp.Or(err, listing)
	}
	if o.Version != "" && len(versions) <= fewVersions {
		o.versions = slices.Sorted(maps.Keys(versions))
	}
	if names == nil && o.Script != "" {
		return nil, o.unknownScript(ctx)
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// allDatasets returns their names, or nil if there are more than some number.
func allDatasets(ctx context.Context, r table.Reader, most int) (names []string, err error) {
	err = catalog.Datasets(ctx, r, "", "", func(d catalog.Dataset) bool {
		names = append(names, d.Name)
		return len(names) <= most
	})
	if len(names) > most {
		return nil, err
	}
	return names, err
}

func (o *origin) unknownScript(ctx context.Context) error {
	scripts := &guesser{name: o.Script, left: namesToTry}
	if err := catalog.Versions(ctx, o.r, o.Version, func(v catalog.Version) bool { return scripts.consider(v.Script) }); err != nil {
		return err
	}
	if o.Version != "" {
		return scripts.unknown("script of version " + table.Clip(o.Version))
	}
	return scripts.unknown("script")
}
