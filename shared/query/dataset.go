package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"

	"github.com/go-json-experiment/json"
)

// Dataset is a dataset under its main name.
type Dataset struct {
	catalog.Dataset
	Aliases []string `json:"aliases,omitempty" doc:"Its other names."`
}

// Datasets lists the datasets with a name that starts with a prefix and contains some words, in any case.
// Each is listed once, where the first such name that was logged belongs.
func Datasets(ctx context.Context, db table.DB, prefix, words string, p Paging) (List[Dataset], error) {
	page, err := newPager[Dataset]("datasets", p)
	if err != nil {
		return page.List, err
	}
	err = db.View(ctx, func(r table.Reader) error {
		resolver, _, err := catalog.Lookup(ctx, r, "", "")
		if err != nil {
			return err
		}
		l := &datasetList{page, resolver, naming.Prefix(prefix), containing(words)}
		return l.fill(ctx, r)
	})
	return page.List, err
}

type datasetList struct {
	*pager[Dataset]
	resolver *catalog.Resolver
	prefix   string
	found    func(name string) bool
}

// fill takes the catalog's entries in batches, so that their aliases are looked up together.
func (l *datasetList) fill(ctx context.Context, r table.Reader) (failed error) {
	const atOnce = 128
	var batch []catalog.Dataset
	flush := func() (more bool) {
		more, failed = l.addAll(ctx, batch)
		batch = batch[:0]
		return more
	}
	err := catalog.Datasets(ctx, r, l.prefix, l.after, func(entry catalog.Dataset) bool {
		batch = append(batch, entry)
		return len(batch) < atOnce || flush()
	})
	if err == nil && len(batch) > 0 {
		flush()
	}
	return cmp.Or(err, failed)
}

func (l *datasetList) addAll(ctx context.Context, entries []catalog.Dataset) (more bool, err error) {
	var aliased []string
	matching := make([][]string, len(entries)) // all names of each entry of which one is found
	for i, entry := range entries {
		if names := l.resolver.Aliases.Names(entry.Name); slices.ContainsFunc(names, l.found) {
			matching[i] = names
		}
		if len(matching[i]) > 1 {
			aliased = append(aliased, entry.Name)
		}
	}
	if err := l.resolver.Load(ctx, aliased, true); err != nil {
		return false, err
	}
	for i, entry := range entries {
		names := matching[i]
		entry.WholeKeys = false // it speaks of the storage
		d, wanted := Dataset{Dataset: entry}, names != nil
		if len(names) > 1 {
			first := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, l.prefix) && l.resolver.Entry(name) != nil })
			d, wanted = merged(l.resolver, names), entry.Name == names[max(0, first)]
		}
		if !l.add(d, wanted, entry.Cursor(), d.size()) {
			return false, nil
		}
	}
	return true, nil
}

// containing returns the test of whether a text has all of some words, in any case.
func containing(words string) func(text string) bool {
	terms := strings.Fields(strings.ToLower(words))
	return func(text string) bool {
		return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(strings.ToLower(text), term) })
	}
}

func merged(resolver *catalog.Resolver, names []string) (d Dataset) {
	d.Name = resolver.Aliases.Main(names[0])
	for _, name := range names {
		if entry := resolver.Entry(name); entry != nil {
			d.Add(*entry)
		}
		if name != d.Name {
			d.Aliases = append(d.Aliases, name)
		}
	}
	return d
}

// size is roughly the length of the dataset's JSON.
func (d *Dataset) size() int {
	text, _ := json.Marshal(d) // it holds only text
	return len(text)
}
