package journal

import (
	"encoding/binary"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
)

// texts lists a flow's text in stored order.
func (f *Flow) texts() [9]*string {
	return [...]*string{
		&f.Datasets[0], &f.Datasets[1], (*string)(&f.Types[0]), (*string)(&f.Types[1]),
		&f.Script.URI, &f.Script.Version, &f.Script.Language, &f.Script.Code, (*string)(&f.Hop),
	}
}

// The mark of a stored flow is one of the first two, or else its two shapes with a bit for named.
// A guess names no fields, so it never overflows.
const (
	overflowingFlow = 1
	guessedFlow     = 2
	namedFlow       = 4
	shapeShift      = 3
	copyShapeShift  = shapeShift + 32
)

func (f *Flow) mark() uint64 {
	switch {
	case f.Overflow:
		return overflowingFlow
	case f.Guessed:
		return guessedFlow
	}
	mark := uint64(f.copyShape)<<copyShapeShift | uint64(f.Shape)<<shapeShift
	if f.named && f.Shape != Mixed {
		mark |= namedFlow
	}
	return mark
}

func (f *Flow) setMark(mark uint64) {
	f.Overflow, f.Guessed = mark == overflowingFlow, mark == guessedFlow
	f.Shape, f.named = Shape(mark>>shapeShift), mark&namedFlow != 0
	f.copyShape = Shape(mark >> copyShapeShift)
}

// pack packs the flow's edges, or drops them if they take too much room. They are compressed on their
// own, since a graph of datasets reads thousands of flows and none of their edges.
func (f *Flow) pack() {
	if len(f.packed) == 0 && len(f.edges) > 0 {
		content := binary.AppendUvarint(nil, uint64(len(f.edges)))
		for _, edge := range f.edges {
			for _, text := range edge {
				content = pack.AppendBytes(content, text)
			}
		}
		f.packed = pack.Flow.Compress(content)
	}
	if f.Overflow || len(f.packed) > maxFlowBytes {
		f.edges, f.Overflow, f.packed = nil, true, nil
	}
}

func (f *Flow) encode() []byte {
	f.pack()
	data := pack.Flow.Begin(256 + len(f.packed))
	for _, text := range f.texts() {
		data = pack.AppendBytes(data, *text)
	}
	data = span{f.Window, f.Started}.append(data)
	return pack.AppendBytes(binary.AppendUvarint(data, f.mark()), f.packed)
}

// decodeFlow returns a flow, and what was stored behind it.
func decodeFlow(data []byte) (f Flow, rest pack.Reader, err error) {
	content, err := pack.Flow.Open(data)
	rest = pack.NewReader(content)
	if err == nil {
		for _, text := range f.texts() {
			*text = string(rest.Bytes())
		}
		times := readSpan(&rest)
		f.Window, f.Started = times.Window, times.Started
		f.setMark(rest.Uint())
		f.packed = rest.Bytes()
		f.ofRuns = hasMore(rest)
		err = rest.Err()
	}
	if err != nil {
		return f, rest, unreadable("a flow", err)
	}
	return f, rest, nil
}

// hasMore looks ahead in a copy of a reader.
func hasMore(r pack.Reader) bool {
	r.Take(1)
	return r.Err() == nil
}

// Edges returns the pairs of fields that the flow links.
func (f *Flow) Edges() ([]Edge, error) {
	if len(f.edges) > 0 || len(f.packed) == 0 {
		return f.edges, nil
	}
	content, err := pack.Flow.Expand(f.packed)
	if err == nil {
		r := pack.NewReader(content)
		f.edges, f.packed = make([]Edge, r.Count()), nil
		for i := range f.edges {
			f.edges[i] = Edge{string(r.Bytes()), string(r.Bytes()), string(r.Bytes())}
		}
		err = r.Err()
	}
	if err != nil {
		return nil, unreadable("the list of a flow's edges", err)
	}
	return f.edges, nil
}

// A span holds the times of a flow, which are whole minutes. Its zero value holds none.
type span struct {
	Window  lineage.Window
	Started lineage.Time
}

const minute = lineage.Time(time.Minute)

func (s span) append(dst []byte) []byte {
	for _, t := range [...]lineage.Time{s.Window.Since, s.Window.Until, s.Started} {
		dst = binary.AppendVarint(dst, int64(t/minute))
	}
	return dst
}

func readSpan(r *pack.Reader) span {
	read := func() lineage.Time { return lineage.Time(r.Int()) * minute }
	return span{lineage.Window{Since: read(), Until: read()}, read()}
}
