package oozie

import (
	"slices"
	"strings"
)

// checkConnections finds the inputs whose schema is not that of the output they read.
func checkConnections(ports []port) (found findings) {
	written := map[string][]port{}
	for _, p := range on(output, ports) {
		if p.schema != "" && !slices.ContainsFunc(written[p.dataset], func(q port) bool { return q.schema == p.schema }) {
			written[p.dataset] = append(written[p.dataset], p)
		}
	}
	for _, p := range on(input, ports) {
		for _, q := range written[p.dataset] {
			if p.schema != "" && p.schema != q.schema {
				found.add(schemaMismatch, p.from.position, "the input port %s expects %s, but the output port %s at %s writes %s",
					p.name, p.schema, q.name, q.from.position, q.schema)
			}
		}
	}
	return found
}

// checkPrepare makes sure that the action can start again after a failure.
func (n *node) checkPrepare(ports []port) {
	var deleted []location
	for _, e := range n.body.child("prepare").all("delete") {
		path := n.expand(e.attribute("path"), e.position)
		if path.absent() {
			continue
		}
		gone := n.locate(path)
		deleted = append(deleted, gone)
		for _, p := range on(input, ports) {
			if gone.holds(p.location) {
				n.job.add(deletedInput, e.position, "<prepare> deletes the input %s of %s", p.name, n.name)
			}
		}
	}
	cleared := func(l location) bool {
		return slices.ContainsFunc(deleted, func(d location) bool { return d.holds(l) })
	}
	if n.body.name == "ssh" { // it has no <prepare>
		return
	}
	for _, p := range on(output, ports) {
		if !cleared(p.location) {
			n.job.add(unprepared, p.from.position, "<prepare> should delete what the port %s writes, so that %s can be restarted", p.name, n.name)
		}
	}
	s := n.workingDir()
	if !s.value.absent() && !cleared(n.locate(s.value)) {
		n.job.add(unprepared, s.position, "<prepare> should delete the working directory, so that %s can be restarted", n.name)
	}
}

// checkVariables reports each variable that nothing defines, where it is first used.
func (s *scope) checkVariables() {
	check := func(v value, raw string, at position) {
		for _, symbol := range v.symbols {
			if s.caller == nil || strings.Contains(raw, symbol.name) { // what a caller hands down is reported there
				s.checkSymbol(symbol, at, leftToSubmitter)
			}
		}
	}
	for _, p := range s.workflow.root.child("parameters").properties() {
		check(s.variable(p.name), p.name+" "+p.raw, p.position)
	}
	var visit func(e *element)
	visit = func(e *element) {
		if e.name == "parameters" || e.name == "description" {
			return
		}
		check(s.expand(e.text, e.position), e.text, e.position)
		for _, a := range e.attributes {
			check(s.expand(a.Value, e.position), a.Value, e.position)
		}
		for _, child := range e.children {
			visit(child)
		}
	}
	visit(s.workflow.root)
}

// checkPath reports the variables that leave a port unconnected.
func (a *action) checkPath(p port) {
	for _, symbol := range p.symbols {
		if symbol.name != workingDir && symbol.name != nameNode && strings.Contains(p.from.raw, symbol.name) {
			a.checkSymbol(symbol, p.from.position, undefined)
		}
	}
}

// checkSymbol reports an undefined variable. Without a job.properties it may yet be given on submission:
// then a parameter is no finding, and another variable breaks the rule `open`.
func (s *scope) checkSymbol(v symbol, at position, open rule) {
	if v.runTime {
		return
	}
	r := undefined
	if v.owner.caller == nil && !s.job.configured {
		for scope := range s.outward {
			if slices.ContainsFunc(scope.workflow.defaults, func(p property) bool { return p.name == v.name }) {
				return
			}
		}
		r = open
	}
	var found findings
	found.add(r, at, "nothing defines ${%s}", v.name)
	if earlier, seen := s.job.undefined[v]; !seen || earlier.Severity == Warning && r == undefined {
		s.job.undefined[v] = found[0]
	}
}
