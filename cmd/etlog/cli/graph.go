package cli

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	etlog "etlog/clients/go"
	"etlog/cmd/etlog/render"

	"github.com/spf13/cobra"
)

// telling reports whether anything that was logged lies wholly inside a start.
func telling(g *etlog.Graph) bool {
	starts := map[string]bool{}
	for _, n := range g.Nodes {
		if starts[n.ID] = n.Start; n.Start && slices.ContainsFunc(n.Writes, func(w etlog.LastWrite) bool { return w.Exact }) {
			return true
		}
	}
	return slices.ContainsFunc(g.Edges, func(e etlog.Edge) bool { return e.Exact && (starts[e.From] || starts[e.To]) })
}

// graphCommand completes a command that prints a graph. Tell writes it as text.
func (a *app) graphCommand(cmd *cobra.Command, flags func(*selection), tell func(*bytes.Buffer, *etlog.Graph, *selection)) *cobra.Command {
	sel := a.selectionFlags(cmd)
	flags(sel)
	depth := cmd.Flags().Uint("depth", 0, "follow at most this many `hops`")
	format := choice(cmd, "format", "print a tree, or source for Graphviz or Mermaid", "tree", "dot", "mermaid")
	cmd.RunE = runs(func(ctx context.Context, args []string) error {
		values, err := sel.values(append(args, "")[0])
		switch {
		case err != nil:
			return err
		case len(values) == 0:
			return usagef("say whose impact: give --script, --version, --run, a window or a dataset")
		case a.json && *format != "tree":
			return usagef("give only one of --json and --format")
		case *depth > 0:
			values.Set("depth", strconv.Itoa(int(*depth)))
		}
		return call(ctx, a, get(cmd.Name(), values), func(g etlog.Graph) error {
			var out bytes.Buffer
			switch *format {
			case "dot":
				render.Dot(&out, &g)
			case "mermaid":
				render.Mermaid(&out, &g)
			default:
				tell(&out, &g, sel)
			}
			_, err := out.WriteTo(a.stdout)
			if a.noteExpiry(g.ExpiredBefore); g.Reason != "" {
				a.notef("The graph is not whole: %s.", g.Reason)
			}
			if !telling(&g) {
				a.suggest(ctx, sel)
			}
			return err
		})
	})
	return cmd
}

func timeFlags(sel *selection) {
	sel.parameters["time"] = choice(sel.cmd, "time",
		"take only hops that the data can have taken, or any (default ordered for records and impact)", "", "ordered", "any")
	sel.flag(sel.cmd, "slack", "how far clocks may differ, as a `duration` (default 5m)")
}

func (a *app) traceCommand() *cobra.Command {
	return a.graphCommand(&cobra.Command{
		Use: "trace DATASET", Short: "Follow a dataset, column, record or cell over many hops",
		Long: `Follow a dataset, column, record or cell over many hops, up to its sources or down to its targets.

--since and --until apply to every hop, --script and --version to the first.`,
		Example: `  etlog trace postgres://warehouse/dw.mart.customers --column contact
  etlog trace postgres://db/app.public.users --row id=38 --direction down
  etlog trace s3://exports/mailing.csv --format dot | dot -Tsvg > lineage.svg`,
	}, func(sel *selection) {
		sel.parameters["direction"] = choice(sel.cmd, "direction", "toward the sources or the targets", "up", "down")
		timeFlags(sel)
	}, func(out *bytes.Buffer, g *etlog.Graph, sel *selection) {
		render.Trace(out, g, *sel.parameters["direction"] == "up", terminalWidth(a.stdout))
	})
}

func (a *app) impactCommand() *cobra.Command {
	cmd := a.graphCommand(&cobra.Command{
		Use: "impact [DATASET]", Short: "Find what a script, version or run touched, and what to rerun",
		Long: `Find what a script, version or run wrote, all that lies downstream of it, and the scripts to rerun.

The flags choose the writes to start from. With DATASET, only that dataset, column, record or cell counts.`,
		Example: `  etlog impact --version e91b04d
  etlog impact --run load-users-2024-03-05
  etlog impact postgres://db/app.public.users --column email --since 2024-03-05`,
	}, func(sel *selection) {
		sel.flag(sel.cmd, "run", "only what this `run` and those that it started did")
		timeFlags(sel)
	}, func(out *bytes.Buffer, g *etlog.Graph, _ *selection) {
		render.Impact(out, g, terminalWidth(a.stdout))
	})
	cmd.Args = optionalArgument("name at most one dataset")
	return cmd
}
