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
	m.bindings.reset()
	m.outputs.reset()
	m.columns.reset()
	m.items.reset()
	memories.Put(m)
}

// A slab hands out parts of one list.
type slab[T any] struct{ used []T }

const slabSize = 2048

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

func (s *slab[T]) reset() {
	clear(s.used)
	s.used = s.used[:0]
}
