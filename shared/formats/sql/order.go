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
	waiting := others
	for key, first := range creators {
		waiting[key] = append(first, others[key]...)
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
			// A script that changes the table itself waits only for those before it.
			for len(waiting[key]) > 0 && waiting[key][0] != s {
				next := waiting[key][0]
				waiting[key] = waiting[key][1:]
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
