package oozie

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// call follows a sub-workflow action.
func (a *action) call() {
	j := a.job
	n := node{action: a, settings: a.configuration(a.body.child("configuration").properties())}
	given := n.conventionalPorts()
	j.ports = append(j.ports, given...)
	n.checkLayout(given)

	written := a.body.child("app-path")
	deployed := a.expand(written.content(), a.position)
	w := a.findChild(deployed)
	if w == nil {
		j.add(missingChild, a.position, "the sub-workflow %s of %s was not found, so only the ports that the action names are known", written.content(), a.name)
	}
	if w == nil || w.faults.fatal() {
		a.hop(given)
		return
	}
	j.called = append(j.called, w)
	route := []string{w.path}
	for s := range a.outward {
		route = slices.Insert(route, 0, s.workflow.path)
		if s.workflow == w {
			j.fail(recursion, a.position, "the sub-workflow is recursive: %s", strings.Join(route, " → "))
		}
	}
	if a.depth >= maxDepth {
		j.fail(tooLarge, a.position, "sub-workflows nest more than %d deep, the limit", maxDepth)
	}

	s := newScope(j, w)
	s.caller, s.depth, s.appPath = a, a.depth+1, folderOf(deployed)
	s.propagated = a.body.child("propagate-configuration") != nil
	for _, inline := range n.settings {
		s.resolved[inline.name] = inline.value
	}
	s.run(a, given)
}

// findChild finds the file that is deployed at a path: by the way there from a workflow whose own
// deployed path is known, or else by the path's end.
func (a *action) findChild(deployed value) *workflow {
	lib := a.job.library
	if deployed.absent() {
		return nil
	}
	if !deployed.absolute() && !deployed.open() {
		return lib.below(a.workflow, path.Clean(deployed.text))
	}
	for s := range a.outward {
		if within(deployed.text, s.appPath.text) {
			return lib.below(s.workflow, path.Clean("./"+deployed.text[len(s.appPath.text):]))
		}
		relative, err := filepath.Rel(a.locate(s.appPath).dataset, a.locate(deployed).dataset)
		if err == nil {
			w := lib.below(s.workflow, filepath.ToSlash(relative))
			if w != nil {
				return w
			}
		}
	}
	return lib.ending(deployed.text, false)
}
