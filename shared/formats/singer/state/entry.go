package state

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Entry is the bookmark of one stream or partition, or a top-level key. It is only ever replaced whole.
type Entry struct {
	Top     bool           `json:"top,omitzero" doc:"The key is at the top level, not among the bookmarks."`
	Name    string         `json:"name" doc:"The key as written: a stream, or a partition in the flat form."`
	Context jsontext.Value `json:"context,omitzero" doc:"The context of a partition in the SDK's form."`
	Value   jsontext.Value `json:"value,omitzero"`
}

// admit checks an entry that did not come from Parse, and makes it like one that did.
func (e *Entry) admit() (err error) {
	if e.Value, err = compact(e.Value); err != nil {
		return fmt.Errorf("the value of %.200q: %w", e.Name, err)
	}
	if e.Context == nil {
		return nil
	}
	if e.Context, err = compact(e.Context); err != nil || e.Top || !isObject(e.Context) || isEmpty(e.Context) || !canHoldContext(e.Value) {
		return errors.Join(fmt.Errorf("a partition of %.200q needs objects as its context and value", e.Name), err)
	}
	return nil
}

func canHoldContext(value jsontext.Value) bool {
	_, context := take(value, contextKey)
	return isObject(value) && context == nil
}

// place returns the entry's stream, and its context if it is a partition.
func (e Entry) place() (stream string, context jsontext.Value) {
	if e.Top || e.Context != nil {
		return e.Name, e.Context
	}
	return parseKey(e.Name)
}

// Stream is the stream that a bookmark belongs to.
func (e Entry) Stream() string {
	stream, _ := e.place()
	return stream
}

// ID is the same for one stream or partition in either form, whatever the order of its context.
func (e Entry) ID() string {
	if e.Top {
		return "." + e.Name
	}
	stream, context := e.place()
	if context == nil {
		return ":" + stream
	}
	return canonical(context) + stream
}

// Key is the entry's key in the flat form.
func (e Entry) Key() string {
	if e.Context == nil {
		return e.Name
	}
	return formatKey(e.Name, e.Context)
}

// String names the entry in a message.
func (e Entry) String() string {
	stream, context := e.place()
	switch {
	case e.Top:
		return fmt.Sprintf("the top-level key %.200q", e.Name)
	case context == nil:
		return fmt.Sprintf("stream %.200q", stream)
	}
	return fmt.Sprintf("stream %.200q, partition %.200s", stream, formatKey("", context)[1:])
}

// Equal reports whether two entries say the same in the same form.
func (e Entry) Equal(other Entry) bool {
	return e.Name == other.Name && equal(e.Context, other.Context) && equal(e.Value, other.Value)
}

// Size is about the length of the entry's text.
func (e Entry) Size() int { return len(e.Name) + len(e.Context) + len(e.Value) + 4 }

// IsEmpty reports whether the entry says no more than a missing one would.
func (e Entry) IsEmpty() bool { return isEmpty(jsontext.Value(e.Position())) }

// IsHint reports whether the entry holds no position: it is currently_syncing, or the place of the bookmarks.
func (e Entry) IsHint() bool { return e.Top && e.Name == syncing || e.holdsBookmarks() }

func (e Entry) holdsBookmarks() bool { return e.Top && e.Name == bookmarks && isObject(e.Value) }

// The SDK keeps these during a run and never resumes from them. It also strips them from the streams that it does not sync.
var scratchFields = []string{"progress_markers", "starting_replication_value", "replication_key_signpost"}

// Position is equal for values from which a run would resume at the same place.
func (e Entry) Position() string {
	if !isObject(e.Value) {
		return canonical(e.Value)
	}
	return canonical(object(slices.DeleteFunc(members(e.Value), func(m member) bool { return slices.Contains(scratchFields, m.name) })))
}

// These only ever move forward, so a tap does not clear them.
var watermarkFields = []string{"replication_key", "replication_key_value", "version", "lsn", "scn", "gtid", "log_file", "log_pos"}

// MayFinish reports whether e could be what a tap prints on finishing a scan that stood at midway.
// Resuming from midway after that would skip rows.
func (e Entry) MayFinish(midway Entry) bool {
	fields := fieldsOf(e.Value)
	return slices.ContainsFunc(members(jsontext.Value(midway.Position())), func(m member) bool {
		name := strings.ToLower(m.name)
		if strings.Contains(name, "offset") || strings.Contains(name, "page") {
			return !equal(m.value, fields[m.name])
		}
		return isEmpty(fields[m.name]) && !isEmpty(m.value) && !slices.Contains(watermarkFields, name)
	})
}
