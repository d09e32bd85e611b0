package sql

import (
	"maps"
	"slices"

	"etlog/shared/sql"
)

// inOrder puts each script behind those that define or fill the tables that it uses. In a cycle, the names decide.
func (p *project) inOrder(scripts []*script) []*script {
	creators, others := map[string][]*script{}, map[string][]*script{}
	for _, s := range scripts {
		creates := map[string]bool{}
		for key := range s.result.Schemas {
			creates[key] = false
		}
		for _, w := range s.result.Writes {
			key := p.SchemaKey(w.Target)
			creates[key] = creates[key] || w.Action == sql.Create || w.Action == sql.Replace || w.Action == sql.CreateIfMissing
		}
		for key, created := range creates {
			if created {
				creators[key] = append(creators[key], s)
			} else {
				others[key] = append(others[key], s)
			}
		}
	}
	queues := map[string]*queue{}
	for _, writers := range []map[string][]*script{creators, others} {
		for key, list := range writers {
			if queues[key] == nil {
				queues[key] = &queue{place: map[*script]int{}}
			}
			queues[key].add(list)
		}
	}

	var ordered []*script
	visited := map[*script]bool{}
	var visit func(*script)
	visit = func(s *script) {
		if visited[s] {
			return
		}
		visited[s] = true
		for _, key := range slices.Concat(s.asked, slices.Sorted(maps.Keys(s.result.Schemas))) {
			for next := queues[key].takeBefore(s); next != nil; next = queues[key].takeBefore(s) {
				visit(next)
			}
		}
		ordered = append(ordered, s)
	}
	for _, s := range scripts {
		visit(s)
	}
	return ordered
}

// A queue has the scripts that change one table, those that create it first.
type queue struct {
	scripts []*script
	place   map[*script]int
	taken   int
}

func (q *queue) add(scripts []*script) {
	for _, s := range scripts {
		q.place[s] = len(q.scripts)
		q.scripts = append(q.scripts, s)
	}
}

// takeBefore returns the next script that another must wait for, or nil. One that only reads the table waits for all.
func (q *queue) takeBefore(s *script) *script {
	if q == nil || q.taken == len(q.scripts) {
		return nil
	}
	if place, changes := q.place[s]; changes && place <= q.taken {
		return nil
	}
	q.taken++
	return q.scripts[q.taken-1]
}
