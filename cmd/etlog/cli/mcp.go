package cli

import (
	"context"

	"github.com/spf13/cobra"

	"etlog/clients/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "mcp", Short: "Answer an assistant's questions, over standard input and output", Args: cobra.NoArgs,
		Long: `Serve the questions as read-only tools of the Model Context Protocol, over standard input and output.

A service offers the same at /mcp, with a read key.`,
		Example: "  etlog mcp --db lineage.db",
		RunE: runs(func(ctx context.Context, _ []string) error {
			client, err := a.client(ctx, existing)
			if err != nil {
				return err
			}
			return mcp.Serve(ctx, client, a.stdin, a.stdout)
		}),
	}
}
