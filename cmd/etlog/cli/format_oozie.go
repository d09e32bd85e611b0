package cli

import (
	"context"
	"fmt"
	"io"

	"etlog/clients/render"
	"etlog/shared/formats/oozie"
)

func oozieFormat() format {
	f := format{name: "oozie", about: "a folder of Oozie workflows, as declared lineage", flags: newFlags()}
	properties := oozieFlags(f.flags)
	f.start = func() (reader, error) {
		overrides, err := properties()
		return func(_ context.Context, s *sender, in input, _ io.Reader) error {
			if in.size < 0 {
				return usagef("--format oozie reads a folder or a workflow's file, not %s", in)
			}
			project, err := oozie.Read([]string{in.path}, overrides)
			if err != nil {
				return err
			}
			return sendWorkflows(s, in, project)
		}, err
	}
	return f
}

func sendWorkflows(s *sender, in input, project *oozie.Project) (err error) {
	file := func(path string) *sink { return s.sink(input{path: path, modified: in.modified}) }
	for _, f := range project.Findings {
		switch f.Loss {
		case oozie.Workflow:
			if err := file(f.File).Reject(f.Line, f.Message); err != nil {
				return err
			}
		case oozie.Detail:
			file(f.File).Warn(f.Line, f.Message)
		}
	}
	unresolved := 0
	for _, hop := range project.Hops {
		text, err := hop.MarshalJSON()
		if err != nil {
			return err
		}
		path, line := hop.Position()
		if err := file(path).Transaction(line, text); err != nil {
			return err
		}
		if !hop.Resolved() {
			unresolved++
		}
	}
	if unresolved > 0 {
		s.sink(in).Warn(0, fmt.Sprintf("the paths of %s have unresolved parts, which `etlog history` names: set variables with -D name=value",
			render.Plural(unresolved, "action")))
	}
	return nil
}
