package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"etlog/shared/access"
	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// wordsOf returns the names of columns, tags and owners in some facts.
func wordsOf(facts []metadata.Fact) (words []string) {
	for _, f := range facts {
		switch f.Kind {
		case metadata.Columns, metadata.Owners, metadata.Tags:
			words = append(words, f.Values...)
		case metadata.Tagged:
			words = append(words, f.Name)
		default:
		}
	}
	return words
}

// addWords adds words to a sorted list while that has room, since every question about a dataset reads its entry.
func addWords(list *[]string, words []string) (changed bool) {
	if len(words) == 0 {
		return false
	}
	room := 4 << 10
	for _, word := range *list {
		room -= len(word) + 3
	}
	for _, word := range words {
		i, found := slices.BinarySearch(*list, word)
		if !found && word != "" && word != lineage.Wildcard && len(word) < room {
			*list = slices.Insert(slices.Clip(*list), i, word)
			room -= len(word) + 3
			changed = true
		}
	}
	return changed
}

// AllWords returns the columns, tags and owners that the dataset has ever had.
func (d *Dataset) AllWords() []string {
	words := slices.Concat(d.Written, d.Words)
	for _, c := range d.Columns {
		words = append(words, c.Name)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// rewriteWords passes the words of every entry through edit.
func rewriteWords(ctx context.Context, db table.DB, edit func(string) string) error {
	changes := table.Changes{}
	err := Datasets(ctx, table.Consistent(db), "", "", func(d Dataset) bool {
		if slices.ContainsFunc(d.AllWords(), func(word string) bool { return edit(word) != word }) {
			changes[datasetKey(d.Name)] = editWords(edit)
		}
		return true
	})
	if err != nil {
		return err
	}
	return table.Merge(ctx, table.Consistent(db), changes)
}

// columnsOf returns the names of the columns that a form writes in one of its places.
func columnsOf(f *lineage.Form, index int) (names []string) {
	if t := f.Places[index].Type; t != lineage.Relational && t != lineage.Delimited {
		return nil // the paths of documents are without number
	}
	return f.WrittenFields(index)
}

// editWords is the change that passes an entry's words through edit.
func editWords(edit func(string) string) table.Change {
	return func(item *table.Item) (bool, error) {
		if item.Data == nil {
			return false, nil
		}
		d, err := pack.Unmarshal[Dataset](pack.Dataset, item.Data)
		if err != nil {
			return false, err
		}
		for _, list := range []*[]string{&d.Written, &d.Words} {
			var edited []string
			for _, word := range *list {
				addWords(&edited, []string{edit(word)})
			}
			*list = edited
		}
		return true, d.storeIn(item)
	}
}

// SearchIndex remembers the words of every dataset, so that a search reads only the entries that have
// changed since the last, and those that it finds. The zero value is empty, and it is safe for concurrent use.
type SearchIndex struct {
	mu        sync.Mutex
	texts     map[string]searchText // by Cursor
	sorted    []searchText
	loaded    time.Time // when all entries were last read
	refreshed time.Time
}

type searchText struct{ cursor, name, words string }

const (
	// An entry shows in the time index within this long of the time that it bears.
	indexLag = 5 * time.Second
	// All entries are read again after this long, for one that took longer or that an earlier release wrote.
	indexLife = 15 * time.Minute
)

// Candidates returns, in order, the cursors behind a given one of all datasets that may match.
// Match gets a name, and that name with the dataset's other words in lower case.
func (x *SearchIndex) Candidates(ctx context.Context, r table.Reader, after string, match func(name, words string) bool) ([]string, error) {
	texts, err := x.refresh(access.Whole(ctx), r)
	var cursors []string
	for _, text := range texts {
		if text.cursor > after && match(text.name, text.words) {
			cursors = append(cursors, text.cursor)
		}
	}
	return cursors, err
}

func (x *SearchIndex) refresh(ctx context.Context, r table.Reader) ([]searchText, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	now := time.Now()
	rng := table.Range{Table: table.Catalog, Partition: pack.Dataset.Partition}
	whole := now.Sub(x.loaded) > indexLife
	if whole {
		x.texts, x.sorted = map[string]searchText{}, nil
	} else {
		rng.ByTime, rng.From = true, changeTime(x.refreshed.Add(-indexLag))
	}
	err := table.Each(ctx, r, []table.Range{rng}, func(item table.Item) (bool, error) {
		d, err := pack.Unmarshal[Dataset](pack.Dataset, item.Data)
		text := searchText{item.Sort, d.Name, d.SearchText()}
		if err == nil && x.texts[item.Sort] != text {
			x.texts[item.Sort], x.sorted = text, nil
		}
		return true, err
	})
	if err != nil {
		return nil, err
	}
	if whole {
		x.loaded = now
	}
	x.refreshed = now
	if x.sorted == nil {
		x.sorted = slices.SortedFunc(maps.Values(x.texts), func(a, b searchText) int { return strings.Compare(a.cursor, b.cursor) })
	}
	return x.sorted, nil
}

// SearchText returns, in lower case, the dataset's name and all words that it has ever had.
func (d *Dataset) SearchText() string {
	return strings.ToLower(d.Name + "\n" + strings.Join(d.AllWords(), "\n"))
}

// changeTime is an entry's place in the time index.
func changeTime(t time.Time) string { return t.UTC().Format("20060102T150405") }

// DatasetsAt visits the datasets at some cursors, in that order, until visit returns false.
func DatasetsAt(ctx context.Context, r table.Reader, cursors []string, visit func(Dataset) bool) error {
	for size := 16; len(cursors) > 0; size = min(2*size, 128) {
		keys := make([]table.Key, min(size, len(cursors)))
		for i := range keys {
			keys[i] = table.Key{Table: table.Catalog, Partition: pack.Dataset.Partition, Sort: cursors[i]}
		}
		cursors = cursors[len(keys):]
		items, err := table.Find(ctx, r, keys, false)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if items[key].Data == nil {
				continue // it has been forgotten
			}
			d, err := pack.Unmarshal[Dataset](pack.Dataset, items[key].Data)
			if err != nil || !visit(d) {
				return err
			}
		}
	}
	return nil
}
