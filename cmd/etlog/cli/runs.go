package cli

import (
	"context"
	"strings"
	"time"

	"etlog/cmd/etlog/render"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/shared/storage/catalog"
)

func (a *app) runsCommand() *cobra.Command {
	l := &listing[catalog.Run]{
		list: etlog.Runs, header: []string{"STARTED", "TOOK", "STATUS", "RUN", "SCRIPT", "VERSION"}, empty: "No run matches.",
		rows: func(r catalog.Run) [][]string { return [][]string{runRow(r)} },
	}
	cmd := &cobra.Command{
		Use: "runs [RUN]", Short: "List runs, newest first, or one with its descendants", Args: optionalArgument("name at most one run"),
		Long: `List runs by their start, newest first: those that OpenLineage reported, and those that transactions name.
With --until, one that ended then or later is still running.

Given a run, list it and its descendants with what each wrote. --json adds their SQL.`,
		Example: "  etlog runs --status failed --since 2024-03-04\n  etlog runs 0197833d-6cec-7609-a80f-8f4e0f8a5b1f",
	}
	l.about = &selection{parameters: parameters{}, cmd: cmd}
	l.about.parameters["status"] = choice(cmd, "status", "only runs with this status", "", "running", "complete", "failed", "aborted", "logged")
	l.about.filterFlags(cmd)
	l.flags(cmd)
	cmd.RunE = runs(func(ctx context.Context, args []string) error {
		values, err := l.about.values("")
		if err != nil {
			return err
		}
		if len(args) > 0 {
			values.Set("run", args[0])
			l.header = append(l.header, "PARENT", "WROTE")
			l.rows = func(r catalog.Run) [][]string {
				return [][]string{append(runRow(r), r.Parent, strings.Join(r.Targets, ", "))}
			}
		}
		return l.print(ctx, a, values)
	})
	return cmd
}

func runRow(r catalog.Run) []string {
	took, script := "", r.Script.URI
	if !r.Ended.IsZero() {
		took = r.Ended.Sub(r.Started).Round(time.Second).String()
	}
	if r.Job.Name != "" {
		script = r.Job.String()
	} else if script == "" {
		script = render.Shorten(r.Script.Code, 40)
	}
	return []string{r.Started.Format(time.RFC3339), took, string(r.Status), r.Name, script, render.ShortVersion(r.Script.Version)}
}
