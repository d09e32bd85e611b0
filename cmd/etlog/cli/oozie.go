package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"etlog/clients/render"
	"etlog/shared/formats/oozie"
)

// oozieFlags declares the flags that configure a job, and returns what reads them.
func oozieFlags(flags *pflag.FlagSet) func() (oozie.Properties, error) {
	defines := flags.StringArrayP("define", "D", nil, "set a job's property, as `NAME=VALUE`; it wins over every file")
	files := flags.StringArray("properties", nil, "a properties or XML configuration `FILE` that wins over job.properties")
	return func() (overrides oozie.Properties, err error) {
		for _, file := range *files {
			if err := overrides.Load(file); err != nil {
				return nil, fmt.Errorf("--properties: %w", err)
			}
		}
		for _, assignment := range *defines {
			if err := overrides.Define(assignment); err != nil {
				return nil, fmt.Errorf("-D: %w", err)
			}
		}
		return overrides, nil
	}
}

func (a *app) oozieCommand() *cobra.Command {
	lint := &cobra.Command{
		Use: "lint DIR...", Short: "Check workflows against the port conventions",
		Args: someArguments("name a folder of workflows"),
		Long: `Check the workflows in a folder, and those that they call, against the port conventions.

Style is a warning. Broken wiring is an error, and makes the command fail.`,
		Example: "  etlog oozie lint workflows/\n  etlog oozie lint --json -D workingDir=/jobs workflows/",
	}
	properties := oozieFlags(lint.Flags())
	lint.RunE = runs(func(_ context.Context, paths []string) error {
		overrides, err := properties()
		if err != nil {
			return usageError{err}
		}
		project, err := oozie.Read(paths, overrides)
		if err != nil {
			return err
		}
		return a.printFindings(project)
	})
	return group("oozie", "Check Oozie workflows", lint)
}

func (a *app) printFindings(project *oozie.Project) (err error) {
	count := map[oozie.Severity]int{}
	for _, f := range project.Findings {
		count[f.Severity]++
		if !a.json && err == nil {
			_, err = fmt.Fprintln(a.stdout, render.Printable(f.String()))
		}
	}
	if a.json {
		err = a.printJSON(struct {
			Workflows int             `json:"workflows"`
			Errors    int             `json:"errors"`
			Warnings  int             `json:"warnings"`
			Findings  []oozie.Finding `json:"findings"`
		}{project.Workflows, count[oozie.Error], count[oozie.Warning], append([]oozie.Finding{}, project.Findings...)})
	} else {
		a.notef("Checked %s: %s, %s.", render.Plural(project.Workflows, "workflow"), render.Plural(count[oozie.Error], "error"), render.Plural(count[oozie.Warning], "warning"))
	}
	if err == nil && count[oozie.Error] > 0 {
		return errReported
	}
	return err
}
