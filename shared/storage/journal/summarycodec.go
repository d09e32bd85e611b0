package journal

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

func (s *flowSummary) encode() []byte {
	content := binary.AppendUvarint([]byte{byte(s.state)}, s.epoch)
	content = s.starts.append(content)
	content = binary.AppendUvarint(content, uint64(len(s.recent)))
	for _, digest := range slices.Sorted(maps.Keys(s.recent)) {
		var flow []byte
		f := s.recent[digest]
		if f.Flow != nil {
			flow = f.encodeCopy()
		}
		content = binary.AppendUvarint(pack.AppendBytes(content, digest), uint64(f.version))
		content = pack.AppendBytes(content, flow)
	}
	content = binary.AppendUvarint(content, uint64(len(s.older)))
	for _, f := range s.older {
		content = binary.AppendUvarint(pack.AppendBytes(content, f.encodeCopy()), uint64(f.Versions))
		content = binary.AppendUvarint(content, uint64(len(f.ends)))
		previous := f.Window.Since
		for _, end := range f.ends {
			content = binary.AppendUvarint(content, uint64(end/minute-previous/minute))
			previous = end
		}
	}
	return pack.FlowSummary.Compress(content)
}

// encodeCopy leaves out the members of a runFlow, but not the fact that it has some.
func (f *Flow) encodeCopy() []byte {
	if f.ofRuns {
		return append(f.encode(), 0)
	}
	return f.encode()
}

// decodeSummary takes a missing or damaged summary for a stale one.
func decodeSummary(data []byte) (*flowSummary, error) {
	s := &flowSummary{recent: map[string]recentFlow{}}
	content, err := pack.FlowSummary.Expand(data)
	if err == nil {
		err = s.read(content)
	}
	switch {
	case errors.Is(err, pack.ErrDamaged):
		s.discard()
	case err != nil:
		return nil, unreadable("a summary of flows", err)
	}
	return s, nil
}

func (s *flowSummary) read(content []byte) error {
	r := pack.NewReader(content)
	readFlow := func() *Flow {
		data := r.Bytes()
		if len(data) == 0 {
			return nil
		}
		f, _, err := decodeFlow(data)
		if err != nil {
			r.Fail()
		}
		return &f
	}
	s.state, s.epoch = summaryState(r.Uint()), r.Uint()
	s.starts = readMinuteSet(&r)
	for range r.Count() {
		digest, version := string(r.Bytes()), int64(r.Uint())
		s.recent[digest] = recentFlow{readFlow(), version}
	}
	for range r.Count() {
		f := readFlow()
		if f == nil {
			return pack.ErrDamaged
		}
		f.Merged, f.Versions = true, r.Below(math.MaxInt32)
		f.ends = make([]lineage.Time, r.Count())
		previous := f.Window.Since
		for i := range f.ends {
			previous += lineage.Time(r.Uint()) * minute
			f.ends[i] = previous
		}
		s.older = append(s.older, f)
	}
	return r.Err()
}

// changeSummary returns the change that edits a stored summary.
func changeSummary(edit func(*flowSummary) (changed bool, err error)) table.Change {
	return func(item *table.Item) (bool, error) {
		s, err := decodeSummary(item.Data)
		if err != nil {
			return false, err
		}
		if changed, err := edit(s); err != nil || !changed {
			return false, err
		}
		item.Data = s.encode()
		if len(item.Data) > maxSummaryBytes {
			wasReady := s.state == summaryReady
			s.discard()
			if wasReady {
				s.state = summaryTooLarge
			}
			item.Data = s.encode()
		}
		return true, nil
	}
}
