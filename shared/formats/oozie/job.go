package oozie

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"etlog/shared/lineage/secret"
)

// The limits of one job. Oozie's own limit of depth is the same.
const (
	maxDepth   = 50
	maxActions = 50_000
	// maxSettings limits the properties, arguments and ports of one node.
	maxSettings = 2000
)

// A job is a submitted workflow, with all that it calls.
type job struct {
	library *library
	root    *workflow
	// configured says that it has a job.properties, so that all its variables should be known.
	configured bool
	modified   time.Time
	// identity tells it from other jobs.
	identity string

	called []*workflow
	hops   []Hop
	// ports holds those of actions and of workflows.
	ports   []port
	actions int
	findings
	// undefined holds the gravest finding for each variable.
	undefined map[symbol]Finding
	failed    bool
}

// fail ends the job at its first fault, since later ones may only follow from it.
func (j *job) fail(r rule, at position, format string, args ...any) {
	if !j.failed {
		j.add(r, at, format, args...)
		j.failed = true
	}
}

func follow(l *library, w *workflow, overrides Properties) *job {
	j := &job{library: l, root: w, undefined: map[symbol]Finding{}}
	var given Properties
	if file, found := w.jobFile(); found {
		given, j.configured, j.modified = j.loadFile(file), true, modified(file)
	}
	if j.fatal() || w.faults.fatal() {
		j.failed = true
		return j
	}
	j.identity = l.identify(w, given)
	s := newScope(j, w)
	s.given = definitions(append(given, overrides...))
	s.appPath = symbol{"wf:appPath()", s, true}.value()
	if deployed, ok := s.lookup(appPath); ok {
		s.appPath = folderOf(deployed)
	}
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		s.lookup(name) // Oozie refuses a recursive property even if nothing uses it
	}
	s.run(&action{scope: s, position: w.root.position, nameNode: s.findNameNode(nil)}, nil)
	j.findings = slices.AppendSeq(j.findings, maps.Values(j.undefined))
	if j.failed {
		j.hops, j.ports = nil, nil
		j.findings = slices.DeleteFunc(j.findings, func(f Finding) bool { return f.Loss != Workflow })
	}
	return j
}

// identify describes a job by its workflow and properties. Copies of one job count in the order of their paths.
func (l *library) identify(w *workflow, given Properties) string {
	lines := []string{w.version}
	for _, p := range slices.Concat(w.defaults, given) {
		lines = append(lines, secret.Scrub(p.name+"="+p.raw))
	}
	content := digest(strings.Join(lines, "\n"), 32)
	l.copies[content]++
	return content + strconv.Itoa(l.copies[content])
}

func folderOf(app value) value {
	if isXML(app.text) {
		return app.part(app.text[:max(0, strings.LastIndexByte(app.text, '/'))])
	}
	return app.part(strings.TrimRight(app.text, "/"))
}

// run follows every action, whichever branch it is on. The workflow is a node itself: as a whole it is
// the action `self`, which gave it some ports.
func (s *scope) run(self *action, given []port) {
	j, first := s.job, len(s.job.hops)
	outer := s.parameterPorts()
	s.checkVariables()
	for _, e := range s.workflow.root.all("action") {
		j.actions++
		if j.actions > maxActions {
			j.fail(tooLarge, e.position, "%s runs more than %d actions, the limit", j.root.path, maxActions)
		}
		if j.failed {
			return
		}
		a := s.newAction(e)
		switch a.body.name {
		case "sub-workflow":
			a.call()
		case "fs":
			a.move()
		case "hive", "hive2":
			a.hive()
		case "sqoop":
			a.sqoop()
		default:
			a.declare(a.ports())
		}
	}

	inner := j.hops[first:]
	j.ports = append(j.ports, outer...)
	lendSchemas(inner, slices.Concat(outer, given))
	if outer == nil {
		outer = given
	}
	self.bridge(outer, inner)
}

// parameterPorts returns the ports among the <parameters>.
func (s *scope) parameterPorts() []port {
	n := node{action: &action{scope: s, position: s.workflow.root.position, nameNode: s.findNameNode(nil)}}
	for _, p := range s.workflow.root.child("parameters").properties() {
		n.settings = append(n.settings, setting{property: p, value: s.variable(p.name)})
	}
	return n.conventionalPorts()
}

// lendSchemas gives the schemas of a workflow's ports to its actions' ports that have none.
func lendSchemas(hops []Hop, outer []port) {
	for _, o := range outer {
		for _, h := range hops {
			for i, p := range h.ports {
				if p.schema == "" && p.dataset == o.dataset {
					h.ports[i].schema = o.schema
				}
			}
		}
	}
}

// bridge declares the workflow's ports that none of its actions accounts for, as a hop of the whole workflow.
func (a *action) bridge(outer []port, inner []Hop) {
	var unused [2][]port
	var used []port // outputs
	for _, o := range outer {
		if !slices.ContainsFunc(inner, func(h Hop) bool {
			return slices.ContainsFunc(h.ports, func(p port) bool { return p.side == o.side && p.overlaps(o.location) })
		}) {
			unused[o.side] = append(unused[o.side], o)
		} else if o.side == output {
			used = append(used, o)
		}
	}
	a.hop(slices.Concat(on(input, outer), unused[output]))
	if unused[input] != nil {
		a.hop(slices.Concat(unused[input], used))
	}
}
