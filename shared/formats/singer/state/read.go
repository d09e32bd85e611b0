package state

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"etlog/shared/lineage/jsonstream"
)

// Skipped describes text that gave no state. Reading goes on after it.
type Skipped struct {
	Line int
	// Cause is nil for a target's other output, and says what is wrong with text that began like a state.
	Cause error
}

func (s *Skipped) Error() string {
	if s.Cause == nil {
		return fmt.Sprintf("line %d: a state must be a JSON object, or a STATE message with one", s.Line)
	}
	return fmt.Sprintf("line %d: %v", s.Line, s.Cause)
}

var errCutOff = errors.New("the JSON is cut off")

// Read yields the states in a target's output or a file, each as soon as its last line has arrived.
// They are bare objects or STATE messages, of one line or many. An error other than *Skipped is the last.
func Read(r io.Reader) iter.Seq2[State, error] {
	return func(yield func(State, error) bool) {
		reader := jsonstream.Reader{Limit: 2 * MaxSize, WholeLines: true}
		skippedLine := 0
		afterBroken := false // indented lines are then the remains of a value, and no states of their own
		for v, err := range reader.Values(r) {
			if err != nil {
				yield(nil, err)
				return
			}
			if errors.Is(v.Err, jsonstream.ErrTooLarge) {
				yield(nil, fmt.Errorf("line %d: %w", v.Line, ErrTooLarge))
				return
			}
			afterBroken = afterBroken && !v.StartsLine
			if afterBroken || v.Line == skippedLine || errors.Is(v.Err, jsonstream.ErrMissing) {
				continue
			}
			s, err := stateOf(v)
			if s == nil || err != nil {
				skippedLine, afterBroken = v.Line, v.Err != nil && isObject(v.Text)
				s, err = nil, &Skipped{v.Line, err}
			}
			if !yield(s, err) {
				return
			}
		}
	}
}

// stateOf returns nil for a target's other output, and an error for text that only begins like a state.
func stateOf(v *jsonstream.Value) (State, error) {
	switch {
	case v.InArray && !v.StartsLine || !isObject(v.Text):
		return nil, nil
	case errors.Is(v.Err, jsonstream.ErrNUL):
		return nil, fmt.Errorf("the text %w", v.Err)
	case errors.Is(v.Err, jsonstream.ErrCutOff):
		return nil, errCutOff
	case len(v.Trailing) > 0 && !isObject(v.Trailing):
		return nil, errors.New("text follows the JSON")
	}
	s, err := Parse(v.Text)
	if err != nil {
		return nil, err
	}
	return unwrap(s)
}

// unwrap returns the value of a STATE message, nil for another message or a log record, or else s.
func unwrap(s State) (State, error) {
	if s.hasBookmarks() {
		return s, nil
	}
	fields := map[string][]byte{}
	for _, e := range s {
		fields[e.Name] = e.Value
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return fields[name] != nil })
	}
	switch kind := strings.ToUpper(unquote(fields["type"])); {
	case kind == "STATE" && has("value"):
		return Parse(fields["value"])
	case slices.Contains([]string{"RECORD", "SCHEMA", "ACTIVATE_VERSION", "BATCH"}, kind) && has("stream"),
		slices.Contains([]string{"STATE", "METRIC", "LOG"}, kind),
		has("type") && has("metric"),
		has("level", "levelname", "severity") && has("message", "msg", "event"):
		return nil, nil
	}
	return s, nil
}

// Each visits the states of a whole file. It is an error if one is broken, or if there is none.
func Each(r io.Reader, visit func(State)) error {
	none := errors.New("there is no state in it")
	for s, err := range Read(r) {
		switch skipped, ok := errors.AsType[*Skipped](err); {
		case err == nil:
			visit(s)
			none = nil
		case !ok || skipped.Cause != nil:
			return err
		case none != nil:
			none = err
		}
	}
	return none
}
