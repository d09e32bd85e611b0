package oozie

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sqlformat "etlog/shared/formats/sql"
	"etlog/shared/lineage"
	"etlog/shared/sql"
)

// Hop is an action with its ports. As JSON it is a transaction.
type Hop struct {
	action *action
	ports  []port
	// statement is nil unless the hop comes from SQL. Its sources are then the input ports, in their order.
	statement *statement
}

type statement struct {
	code    string
	view    bool
	lineage sqlformat.Lineage
}

// hop declares that the action makes its outputs, if it has any, from its inputs.
func (a *action) hop(ports []port) {
	if on(output, ports) != nil {
		a.job.hops = append(a.job.hops, Hop{action: a, ports: slices.Clone(ports)})
	}
}

// declareWrite declares what a statement does. The symbols of code are those that its names may hold.
func (a *action) declareWrite(w *sql.Write, code value) {
	l := sqlformat.LineageOf(w)
	h := Hop{action: a, statement: &statement{w.Code, w.View, l}}
	add := func(side direction, s sqlformat.Store) {
		isHeld := func(v symbol) bool {
			return strings.Contains(strings.ToLower(s.Dataset), strings.ToLower(v.value().text))
		}
		symbols := slices.DeleteFunc(slices.Clone(code.symbols), func(v symbol) bool { return !isHeld(v) })
		if symbols != nil && s.Type == lineage.Relational && len(l.Columns) == 0 && strings.HasPrefix(s.Dataset, "oozie:") {
			s.Type = ""
		}
		h.ports = append(h.ports, port{location: location{s.Dataset, symbols}, side: side, inSQL: s, from: property{position: a.position}})
	}
	for _, s := range l.Source {
		add(input, s)
	}
	add(output, l.Target)
	a.job.hops = append(a.job.hops, h)
}

// Position returns where the action is written.
func (h Hop) Position() (file string, line int) { return h.action.file, h.action.line }

// Resolved reports whether all its paths are concrete.
func (h Hop) Resolved() bool {
	return !slices.ContainsFunc(h.ports, func(p port) bool { return len(p.symbols) > 0 })
}

type store struct {
	sqlformat.Store
	Port       string   `json:"port,omitempty"`
	Schema     string   `json:"schema,omitempty"`
	Unresolved []string `json:"unresolved,omitempty"`
}

// MarshalJSON depends on the files alone, so that reading them again gives the same transaction.
func (h Hop) MarshalJSON() ([]byte, error) {
	a := h.action
	sides := [2][]store{{}, {}}
	for _, p := range h.ports {
		s := store{Store: p.inSQL, Port: p.name, Schema: p.schema}
		s.Type, s.Dataset = cmp.Or(s.Type, lineage.File), p.dataset
		for _, symbol := range p.symbols {
			s.Unresolved = append(s.Unresolved, symbol.name)
		}
		sides[p.side] = append(sides[p.side], s)
	}
	script := lineage.Script{URI: "file:///" + strings.TrimPrefix(filepath.ToSlash(a.workflow.absolute), "/"), Version: a.workflow.version, Language: "oozie"}
	what := "workflow"
	if a.body != nil {
		script.URI, what = script.URI+"#"+a.name, a.body.name
	}
	changed, hop := a.modified(), lineage.Declared
	if a.script != nil {
		script.Version = digest(script.Version+a.script.version, 12)
		changed = slices.MaxFunc([]time.Time{changed, a.script.modified}, time.Time.Compare)
	}
	said := cmp.Or(h.statement, new(statement))
	script.Code = said.code
	if said.view {
		hop = lineage.View
	}
	return sqlformat.Marshal(struct {
		Timestamp time.Time           `json:"timestamp"`
		Hop       lineage.Hop         `json:"hop"`
		Action    string              `json:"action"`
		Script    lineage.Script      `json:"script"`
		Source    []store             `json:"source"`
		Target    []store             `json:"target"`
		Columns   sqlformat.Columns   `json:"columns,omitempty"`
		Guessed   bool                `json:"guessed_columns,omitzero"`
		Unused    map[string][]string `json:"unused_columns,omitempty"`
		Workflow  string              `json:"workflow,omitempty"`
		Node      string              `json:"node,omitempty"`
		Via       []string            `json:"via,omitempty"`
		Kind      string              `json:"kind,omitempty"`
	}{
		changed.UTC(), hop, what, script, sides[input], sides[output],
		said.lineage.Columns, said.lineage.GuessedColumns, said.lineage.Unused, a.workflow.name(), a.name, a.callers(), a.kind(),
	})
}

// modified is when the workflow, its callers or the job's properties last changed.
func (s *scope) modified() time.Time {
	outer := s.job.modified
	if s.caller != nil {
		outer = s.caller.modified()
	}
	return slices.MaxFunc([]time.Time{outer, s.workflow.modified}, time.Time.Compare)
}

// kind is the special kind that the action's name tells, or else that of the action which calls its workflow.
func (a *action) kind() string {
	name := a.name
	switch {
	case strings.HasPrefix(name, "skip-"):
		return "skip"
	case strings.HasSuffix(name, "_collapser"):
		return "collapser"
	case strings.HasSuffix(name, "_union"):
		return "union"
	case strings.HasPrefix(name, "transformers_"), strings.HasPrefix(name, "transformer_"):
		return "transformer"
	case a.caller != nil:
		return a.caller.kind()
	}
	return ""
}
