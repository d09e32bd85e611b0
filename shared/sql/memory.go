package sql

import "sync"

// memory holds the lists that an analysis makes by the thousand. No Result points into it, so the next analysis can use it
// again. Fresh memory would take as long as all the other work.
type memory struct {
	bindings slab[binding]
	outputs  slab[output]
	columns  slab[column]
	items    slab[item]
}

var memories = sync.Pool{New: func() any { return new(memory) }}

func (m *memory) release() {
	m.freeSince(mark{})
	m.columns.freeSince(0)
	memories.Put(m)
}

// A mark is how much is used of the lists that only the scope of one SELECT points to.
type mark struct{ bindings, outputs, items int }

func (m *memory) mark() mark {
	return mark{len(m.bindings.used), len(m.outputs.used), len(m.items.used)}
}

func (m *memory) freeSince(start mark) {
	m.bindings.freeSince(start.bindings)
	m.outputs.freeSince(start.outputs)
	m.items.freeSince(start.items)
}

// A slab hands out parts of one list.
type slab[T any] struct{ used []T }

const slabSize = 4096

// take returns n zero values. Once the slab is used up, they are fresh.
func (s *slab[T]) take(n int) []T {
	if s.used == nil {
		s.used = make([]T, 0, slabSize)
	}
	start := len(s.used)
	if start+n > slabSize {
		return make([]T, n)
	}
	s.used = s.used[:start+n]
	return s.used[start : start+n : start+n]
}

func (s *slab[T]) freeSince(start int) {
	clear(s.used[start:])
	s.used = s.used[:start]
}
