// Package state reads, converts, splits and merges Singer state. It never alters a value:
// numbers keep their digits and strings their escapes.
package state

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/jsonstream"
)

// MaxSize limits the text of a state.
const MaxSize = 16 << 20

// ErrTooLarge says that a state is past MaxSize.
var ErrTooLarge = fmt.Errorf("the state has more than %d MB, the limit", MaxSize>>20)

const (
	bookmarks  = "bookmarks"
	partitions = "partitions"
	contextKey = "context"
	// syncing names the stream that a run is at. It is a hint for ordering, and no position.
	syncing = "currently_syncing"
)

// State is a state taken apart, in the order in which it was written. Its entries have distinct IDs.
// The place of the bookmarks is held by a top-level entry of that name whose value is {}.
type State []Entry

// Parse takes a JSON object apart. What follows no known form stays whole within its entry.
func Parse(text []byte) (State, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the text is not UTF-8")
	}
	text, err := compact(text)
	if err != nil {
		return nil, err
	}
	if !isObject(text) {
		return nil, errors.New("a state must be a JSON object")
	}
	s := State{}
	for _, m := range members(text) {
		if m.name != bookmarks || !isObject(m.value) {
			s = append(s, Entry{Top: true, Name: m.name, Value: m.value})
			continue
		}
		s = append(s, Entry{Top: true, Name: bookmarks, Value: emptyObject})
		for _, bookmark := range members(m.value) {
			entries, err := unnest(bookmark.name, bookmark.value)
			if err != nil {
				entries = State{{Name: bookmark.name, Value: bookmark.value}}
			}
			s = append(s, entries...)
		}
	}
	return s, s.distinct()
}

// unnest returns a stream's own fields, then each partition that it lists the SDK's way.
func unnest(stream string, value jsontext.Value) (State, error) {
	fields, list := take(value, partitions)
	if !hasItems(list) {
		return State{{Name: stream, Value: value}}, nil
	}
	s := State{{Name: stream, Value: fields}}
	for i, partition := range jsonstream.Children(list) {
		fields, context := take(partition, contextKey)
		if !isObject(context) || isEmpty(context) {
			return nil, fmt.Errorf("%s: partition %d has no context", s[0], i+1)
		}
		s = append(s, Entry{Name: stream, Context: context, Value: fields})
	}
	return s, s.distinct()
}

func (s State) distinct() error {
	seen := make(map[string]bool, len(s))
	for _, e := range s {
		id := e.ID()
		if seen[id] {
			return fmt.Errorf("conflict: %s occurs twice", e)
		}
		seen[id] = true
	}
	return nil
}

// JSON puts the state together again, each entry in the form in which it was written.
func (s State) JSON() jsontext.Value {
	var top, streams []member
	at, nested := map[string]int{}, map[string][]jsontext.Value{}
	for _, e := range s {
		if e.Top {
			top = append(top, member{e.Name, e.Value})
			continue
		}
		if _, ok := at[e.Name]; !ok {
			at[e.Name] = len(streams)
			streams = append(streams, member{e.Name, emptyObject})
		}
		if e.Context == nil {
			streams[at[e.Name]].value = e.Value
		} else {
			nested[e.Name] = append(nested[e.Name], object(append([]member{{contextKey, e.Context}}, members(e.Value)...)))
		}
	}
	for name, list := range nested {
		if stream := &streams[at[name]]; canNest(stream.value) {
			fields, _ := take(stream.value, partitions)
			stream.value = object(append(members(fields), member{partitions, array(list)}))
		}
	}
	if streams != nil {
		i := slices.IndexFunc(top, func(m member) bool { return m.name == bookmarks })
		if i < 0 {
			i = len(top)
			top = append(top, member{name: bookmarks})
		}
		top[i].value = object(streams)
	}
	return object(top)
}

// canNest reports whether a stream's value has room for a list of partitions.
func canNest(value jsontext.Value) bool {
	_, list := take(value, partitions)
	return isObject(value) && (list == nil || isEmpty(list))
}

// Opaque reports whether the state says something, but has no bookmarks to take apart.
func (s State) Opaque() bool {
	return !s.hasBookmarks() && slices.ContainsFunc(s, func(e Entry) bool { return !e.IsHint() })
}

func (s State) hasBookmarks() bool { return slices.ContainsFunc(s, Entry.holdsBookmarks) }

// Streams returns the names of the streams, each once.
func (s State) Streams() []string {
	var names []string
	for _, part := range s.byStream() {
		names = append(names, part[0].Stream())
	}
	return names
}

func (s State) byStream() (parts []State) {
	at := map[string]int{}
	for _, e := range s {
		if e.Top {
			continue
		}
		stream := e.Stream()
		i, ok := at[stream]
		if !ok {
			i = len(parts)
			at[stream] = i
			parts = append(parts, nil)
		}
		parts[i] = append(parts[i], e)
	}
	return parts
}
