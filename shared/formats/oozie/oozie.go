// Package oozie reads Oozie workflows as declared lineage, and holds them against the port conventions.
package oozie

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Project is what some workflows declare.
type Project struct {
	// Workflows counts the workflow files.
	Workflows int
	Hops      []Hop
	// Findings is ordered by file and line.
	Findings []Finding
}

// Read reads the workflows in some folders or files, and the sub-workflows that they call.
// The overrides take precedence over each job.properties. What is wrong with a workflow is a Finding.
func Read(paths []string, overrides Properties) (*Project, error) {
	lib := &library{files: map[string]*workflow{}, byEnding: map[string][]*workflow{}, copies: map[string]int{}}
	for _, path := range paths {
		found := len(lib.listed)
		if err := lib.search(path); err != nil {
			return nil, err
		}
		if len(lib.listed) == found {
			return nil, fmt.Errorf("%s holds no Oozie workflow, which is an XML file with <workflow-app> at its root", path)
		}
	}

	p := new(Project)
	var ports []port
	for _, j := range lib.jobs(overrides) {
		p.Hops = append(p.Hops, j.hops...)
		ports = append(ports, j.ports...)
		p.Findings = append(p.Findings, j.findings...)
	}
	p.Findings = append(p.Findings, checkConnections(ports)...)
	for _, w := range lib.files {
		p.Workflows++
		p.Findings = append(append(p.Findings, w.faults...), checkNames(w)...)
	}
	slices.SortFunc(p.Findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Rule, b.Rule),
			strings.Compare(a.Message, b.Message), strings.Compare(string(a.Severity), string(b.Severity)))
	})
	// A workflow that is called twice is at fault once.
	p.Findings = slices.CompactFunc(p.Findings, func(a, b Finding) bool {
		a.Severity = b.Severity
		return a == b
	})
	return p, nil
}

// jobs follows each workflow that is submitted: one that no other calls, or that has a job.properties.
func (l *library) jobs(overrides Properties) (jobs []*job) {
	called, followed := map[*workflow]bool{}, map[*workflow]bool{}
	inner := func(w *workflow) bool { return called[w] && !exists(w.beside(jobFile)) }
	for _, w := range l.listed {
		if followed[w] || inner(w) {
			continue
		}
		j := follow(l, w, overrides)
		jobs = append(jobs, j)
		followed[w] = true
		for _, child := range j.called {
			called[child] = called[child] || child != w // a loop must not hide its own error
		}
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return inner(j.root) })
}
