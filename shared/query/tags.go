package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// TagList holds the datasets and columns that have tags.
type TagList struct {
	Items []Tagged `json:"items" nullable:"false"`
	// Unknown keeps the list from passing for whole.
	Unknown   []Reader `json:"unknown" nullable:"false" doc:"The datasets that a job made from a tagged column without logging its columns."`
	Truncated bool     `json:"truncated,omitzero" required:"false" doc:"There are more than a reply holds. Ask for one tag."`
}

// Tagged is a tag on a dataset or a column.
type Tagged struct {
	Tag     string   `json:"tag"`
	Dataset string   `json:"dataset"`
	Column  string   `json:"column" doc:"Empty for a tag of the dataset."`
	Derived []Column `json:"derived,omitzero" required:"false" doc:"For a tag that follows lineage: the columns that it came through, from the one that was tagged. The middle of a long path is left out."`
}

// Tags lists what has a tag, or any if it is empty. A tag such as pii also finds pii=email.
func Tags(ctx context.Context, db table.DB, tag string) (TagList, error) {
	return open(ctx, db, Selection{Window: lineage.Always}, func(v *view) (TagList, error) {
		list, err := v.tags(ctx, tag)
		size := 0
		for i, item := range list.Items {
			size += (1 + len(item.Derived)) * (len(item.Dataset) + len(item.Column) + 40)
			if size > maxGraphBytes {
				list.Items, list.Truncated = list.Items[:i], true
				break
			}
		}
		return list, err
	})
}

// SetTag puts a tag on a dataset or column, or takes it off. Off, it also keeps a derived tag from passing there.
func SetTag(ctx context.Context, db table.DB, sel Selection, column, tag string, on bool) (Tagged, error) {
	tag = strings.TrimSpace(tag)
	if tag == "" {
		return Tagged{}, invalidf("the tag is empty")
	}
	dataset, err := ask(ctx, db, sel, func(s *scope) (string, error) { return s.Region.Dataset, s.checkColumn(ctx, column) })
	if err != nil {
		return Tagged{}, err
	}
	f := metadata.Fact{Kind: metadata.Tagged, Column: column, Name: tag, Time: lineage.TimeOf(time.Now()), Values: []string{metadata.Off}}
	if on {
		f.Values[0] = metadata.On
	}
	f = f.Clean()
	sheet := metadata.Sheet{Dataset: dataset, Facts: metadata.Set{f}}
	return Tagged{Tag: f.Name, Dataset: dataset, Column: column}, catalog.KeepFacts(ctx, db, []metadata.Sheet{sheet})
}

// A tagging is a tag on a column, in the spelling by which both compare.
type tagging struct {
	tag    string
	column Column
}

// A tagSearch spreads tags down the current graph.
type tagSearch struct {
	*view
	found   map[tagging]Tagged
	stopped map[tagging]bool
	hops    map[Column][]CurrentHop
	unknown map[readerKey]Reader
	// within holds the datasets that it keeps to, or is nil.
	within map[string]bool
}

// newTagSearch begins with the tags that were set, of one name or of any.
func (v *view) newTagSearch(ctx context.Context, asked string) (*tagSearch, error) {
	s := &tagSearch{
		view: v, found: map[tagging]Tagged{}, stopped: map[tagging]bool{},
		hops: map[Column][]CurrentHop{}, unknown: map[readerKey]Reader{},
	}
	return s, s.readOwn(ctx, strings.ToLower(asked))
}

// all returns the tags that were set, and those that follow from them.
func (s *tagSearch) all(ctx context.Context) (_ []Tagged, err error) {
	for level := slices.SortedFunc(maps.Values(s.found), compareTagged); len(level) > 0; {
		if level, err = s.spread(ctx, level); err != nil {
			return nil, err
		}
	}
	return append([]Tagged{}, slices.SortedFunc(maps.Values(s.found), compareTagged)...), nil
}

func (v *view) tags(ctx context.Context, asked string) (list TagList, err error) {
	s, err := v.newTagSearch(ctx, asked)
	if err != nil {
		return list, err
	}
	if list.Items, err = s.all(ctx); err != nil {
		return list, err
	}
	list.Unknown, err = v.withOwners(ctx, s.unknown)
	return list, err
}

// tagsOf returns those of one dataset and its columns. It reads only what lies upstream of that.
func (v *view) tagsOf(ctx context.Context, dataset string) ([]Tagged, error) {
	s, err := v.newTagSearch(ctx, "")
	if err != nil {
		return nil, err
	}
	if s.hasColumnTags() {
		if s.within, err = v.everUpstream(ctx, dataset); err != nil {
			return nil, err
		}
	}
	all, err := s.all(ctx)
	return slices.DeleteFunc(all, func(t Tagged) bool { return t.Dataset != dataset }), err
}

func (s *tagSearch) hasColumnTags() bool {
	for _, t := range s.found {
		if t.Column != "" {
			return true
		}
	}
	return false
}

func compareTagged(a, b Tagged) int {
	return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(len(a.Derived), len(b.Derived)), cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Column, b.Column))
}

func (t *Tagged) key() tagging {
	return tagging{strings.ToLower(t.Tag), Column{t.Dataset, t.Column}.folded()}
}

// readOwn finds the tags that producers and people have set. What a person said last outranks any producer.
func (s *tagSearch) readOwn(ctx context.Context, asked string) error {
	type setting struct {
		Tagged
		said metadata.Fact
	}
	var settings []setting
	wanted := func(tag string) bool {
		name, _, _ := strings.Cut(strings.ToLower(tag), "=")
		return asked == "" || asked == name || asked == strings.ToLower(tag)
	}
	err := catalog.AllTags(ctx, s.r, func(sheet metadata.Sheet) {
		dataset := s.resolver.Aliases.Main(sheet.Dataset)
		for pair := range slices.Chunk(sheet.Facts.Get(metadata.Tags).Values, 2) {
			if len(pair) == 2 && wanted(pair[1]) {
				t := Tagged{Tag: pair[1], Dataset: dataset, Column: pair[0]}
				s.found[t.key()] = t
			}
		}
		for _, f := range sheet.Facts.All(metadata.Tagged) {
			if wanted(f.Name) {
				settings = append(settings, setting{Tagged{Tag: f.Name, Dataset: dataset, Column: f.Column}, f})
			}
		}
	})
	slices.SortFunc(settings, func(a, b setting) int { return cmp.Compare(a.said.Time, b.said.Time) })
	for _, set := range settings {
		s.stopped[set.key()] = set.said.Value(0) == metadata.Off
		s.found[set.key()] = set.Tagged
	}
	maps.DeleteFunc(s.found, func(key tagging, _ Tagged) bool { return s.isStopped(key) })
	return err
}

func (s *tagSearch) isStopped(key tagging) bool {
	if stopped, said := s.stopped[key]; said {
		return stopped
	}
	key.tag, _, _ = strings.Cut(key.tag, "=")
	return s.stopped[key]
}

// spread gives the tags of some columns to those that are made from them, and returns the ones that are new.
func (s *tagSearch) spread(ctx context.Context, level []Tagged) (next []Tagged, err error) {
	var unread []Column
	for _, t := range level {
		column := t.key().column
		if _, read := s.hops[column]; !read && t.Column != "" && (s.within == nil || s.within[t.Dataset]) {
			s.hops[column], unread = nil, append(unread, column)
		}
	}
	hops, err := s.columnHops(ctx, unread, false)
	if err != nil {
		return nil, err
	}
	for i, column := range unread {
		s.hops[column] = hops[i]
	}
	for _, t := range level {
		from := Column{t.Dataset, t.Column}
		for _, h := range s.hops[from.folded()] {
			if h.Coarser {
				reader := readerAt(h, from, "")
				s.unknown[reader.key()] = reader
			}
			if !h.copiesColumn() {
				continue
			}
			for _, name := range h.Far.FieldSpellings() {
				derived := Tagged{t.Tag, h.Far.Dataset, name, extendPath(t.Derived, from)}
				if _, known := s.found[derived.key()]; !known && !s.isStopped(derived.key()) {
					s.found[derived.key()] = derived
					next = append(next, derived)
				}
			}
		}
	}
	return next, nil
}

// extendPath keeps a path's start and its last steps.
func extendPath(path []Column, last Column) []Column {
	const longest = 16
	if len(path) == longest {
		return slices.Concat(path[:1], path[2:], []Column{last})
	}
	return append(slices.Clip(path), last)
}
