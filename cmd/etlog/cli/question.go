package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/clients/render"
	"etlog/shared/lineage"
)

func (a *app) askCommands() []*cobra.Command {
	return []*cobra.Command{
		a.withLookups(a.sourcesCommand()),
		a.withLookups(a.targetsCommand()),
		a.recordsCommand(),
		a.historyCommand(),
		a.withLookups(a.traceCommand()),
		a.withLookups(a.whyCommand()),
		a.withLookups(a.impactCommand()),
		a.mcpCommand(),
	}
}

// question completes a command that lists something about a selection.
func question[T any](a *app, cmd *cobra.Command, l *listing[T]) (*cobra.Command, *selection) {
	cmd.Use = string(l.list) + " DATASET"
	cmd.Long = cmp.Or(cmd.Long, cmd.Short+".") + `

DATASET is a name in any spelling, a directory of files, or a store as JSON. The flags narrow it.`
	sel := a.selectionFlags(cmd)
	l.about, l.empty = sel, cmp.Or(l.empty, "Nothing that was logged matches.")
	l.flags(cmd)
	cmd.RunE = runs(func(ctx context.Context, args []string) error {
		values, err := sel.values(args[0])
		if err != nil {
			return err
		}
		return l.print(ctx, a, values)
	})
	return cmd, sel
}

func (a *app) neighborCommand(list etlog.List, short, example string) *cobra.Command {
	cmd, _ := question(a, &cobra.Command{
		Short: short, Example: example,
		Long: short + `.

A dataset gets datasets, a column gets columns, and a record or cell gets the stores as they were logged.
A match is exact if what was logged lies wholly inside the selection, and otherwise only overlaps it.`,
	}, &listing[render.Store]{
		list: list, header: []string{"DATASET", "RECORD", "FIELD", "VALUE", "MATCH"},
		rows: func(s render.Store) [][]string {
			match := "overlaps"
			if s.Exact() {
				match = "exact"
			}
			for _, mark := range []string{"indirect", "derived", "looked_up"} {
				if string(s[mark]) == "true" {
					match += ", " + strings.ReplaceAll(mark, "_", " ")
				}
			}
			return [][]string{{s.Dataset(), render.Join(", ", s.Records(), s.Revision()), s.Fields(), s.Value(), match}}
		},
	})
	return cmd
}

func (a *app) sourcesCommand() *cobra.Command {
	return a.neighborCommand(etlog.Sources, "List what fed a dataset, column, record or cell",
		`  etlog sources postgres://db/app.public.users
  etlog sources postgres://db/app.public.users --row id=38 --column email`)
}

func (a *app) targetsCommand() *cobra.Command {
	return a.neighborCommand(etlog.Targets, "List what a dataset, column, record or cell fed",
		`  etlog targets s3://landing/users.csv --line 5
  etlog targets s3://landing/users.csv --column email --since 2024-01-01`)
}

type record struct {
	Record    render.Store  `json:"record"`
	Sources   render.Stores `json:"sources"`
	Truncated bool          `json:"truncated"`
}

func (a *app) recordsCommand() *cobra.Command {
	var sel *selection
	cmd, sel := question(a, &cobra.Command{
		Short: "List the logged records of a dataset, each with its sources",
		Example: `  etlog records postgres://db/app.public.users
  etlog records postgres://db/app.public.users --version a32f87c --all`,
	}, &listing[record]{
		list: etlog.Records, header: []string{"RECORD", "SOURCES"},
		empty: "No logged record matches. Writes of a whole dataset are in `etlog history`.",
		rows: func(r record) [][]string {
			sources := r.Sources.Lines()
			if r.Truncated {
				sources = append(sources, "… and more")
			}
			return render.Beside([]string{r.Record.Within(sel.region.Dataset)}, sources)
		},
	})
	return cmd
}

type transaction struct {
	Timestamp string         `json:"timestamp"`
	Action    string         `json:"action"`
	Hop       any            `json:"hop"`
	RunFailed bool           `json:"run_failed"`
	Script    lineage.Script `json:"script"`
	Source    render.Stores  `json:"source"`
	Target    render.Stores  `json:"target"`
}

// action says too if the transaction is no finished write.
func (t transaction) action() string {
	hop, _ := t.Hop.(string)
	if t.RunFailed {
		hop = string(lineage.Failed)
	}
	return render.Join(" ", t.Action, render.Parenthesis(hop))
}

func (a *app) historyCommand() *cobra.Command {
	var sel *selection
	cmd, sel := question(a, &cobra.Command{
		Short: "List the transactions that wrote a dataset, column, record or cell",
		Example: `  etlog history postgres://db/app.public.users --row id=38
  etlog history postgres://db/app.public.users --column email --order desc --limit 10`,
	}, &listing[transaction]{
		list: etlog.History, header: []string{"TIME", "ACTION", "SCRIPT", "WROTE", "FROM"},
		rows: func(t transaction) [][]string {
			var wrote []string
			for _, target := range t.Target {
				wrote = append(wrote, render.Join(" = ", target.Within(sel.region.Dataset), target.Value()))
			}
			return render.Beside([]string{t.Timestamp}, []string{t.action()}, []string{render.ScriptName(t.Script)}, wrote, t.Source.Lines())
		},
	})
	sel.parameters["order"] = choice(cmd, "order", "oldest or newest first", "asc", "desc")
	return cmd
}
