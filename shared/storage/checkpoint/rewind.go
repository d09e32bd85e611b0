package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"etlog/shared/formats/singer/state"
)

// Rewind says how far to go back: to before a version, or else to a revision.
type Rewind struct {
	// Version may be the start of one.
	Version  string
	Revision int64
	// Stream, if set, is the only one to go back.
	Stream string
}

// Rewind appends a revision that takes entries back. History is kept, so a rewind can be rewound.
func (s *Store) Rewind(ctx context.Context, to Rewind) (Result, error) {
	return s.append(ctx, rewound, "", false, func(now *view) ([]change, error) {
		if err := s.knowsStream(now, to.Stream); err != nil {
			return nil, err
		}
		chosen := func(e state.Entry) bool { return to.Stream == "" || !e.Top && e.Stream() == to.Stream }
		if to.Version == "" {
			then, err := s.load(ctx, to.Revision)
			if err != nil {
				return nil, err
			}
			return now.changesTo(then.state(), chosen), nil
		}
		want, touched, err := s.before(ctx, to.Version, now.Number)
		return now.changesTo(want, func(e state.Entry) bool { return chosen(e) && touched[unit(e)] }), err
	})
}

// unit names what goes back together. Top-level keys do, since nothing is known of how they relate.
func unit(e state.Entry) string {
	if e.Top && !e.IsHint() {
		return ""
	}
	return e.ID()
}

// before returns the units that a version changed, and their entries before it first did.
func (s *Store) before(ctx context.Context, prefix string, newest int64) (want state.State, touched map[string]bool, err error) {
	version, first, err := s.findVersion(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	v, err := s.load(ctx, first-1)
	if err != nil {
		return nil, nil, err
	}
	touched = map[string]bool{}
	err = s.advance(ctx, v, newest, func(r *revision) {
		for _, c := range r.Changes {
			u := unit(c.Entry)
			if r.Version != version || touched[u] {
				continue
			}
			touched[u] = true
			if u == "" {
				want = append(want, slices.DeleteFunc(v.state(), func(e state.Entry) bool { return !e.Top || e.IsHint() })...)
			} else if old := v.find(u); old != nil {
				want = append(want, old.Entry)
			}
		}
	})
	return want, touched, err
}

// findVersion returns the version that a prefix means, and its first revision.
func (s *Store) findVersion(ctx context.Context, prefix string) (version string, first int64, err error) {
	firsts := map[string]int64{}
	var all, fits []string
	for r, err := range s.scan(ctx, s.between(revisions, 1, Latest)) {
		switch {
		case err != nil:
			return "", 0, err
		case r.Version == prefix:
			return prefix, r.Number, nil
		case r.Version != "" && firsts[r.Version] == 0:
			firsts[r.Version] = r.Number
			all = append(all, r.Version)
			if strings.HasPrefix(r.Version, prefix) {
				fits = append(fits, r.Version)
			}
		}
	}
	switch len(fits) {
	case 0:
		return "", 0, s.unknown("version", prefix, all)
	case 1:
		return fits[0], firsts[fits[0]], nil
	}
	return "", 0, fmt.Errorf("%q %w: %s", prefix, ErrAmbiguous, strings.Join(last(fits), ", "))
}

func (s *Store) knowsStream(v *view, stream string) error {
	entries := make(state.State, len(v.Slots))
	for i, slot := range v.Slots {
		entries[i] = slot.Entry
	}
	if streams := entries.Streams(); stream != "" && !slices.Contains(streams, stream) {
		return s.unknown("stream", stream, streams)
	}
	return nil
}

func (s *Store) unknown(kind, name string, known []string) error {
	message := fmt.Sprintf("no %s %q has changed the state %q", kind, name, s.name)
	if len(known) > 0 {
		message += "; these have: " + strings.Join(last(known), ", ")
	}
	return &Unknown{message, last(known)}
}

func last(names []string) []string { return names[max(len(names)-10, 0):] }
