package cli

import (
	"context"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/clients/render"
)

func (a *app) completeDataset(cmd *cobra.Command, args []string, prefix string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second) // the shell is waiting
	defer cancel()
	client, err := a.client(ctx, existing)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	page, _ := client.Page(ctx, etlog.Datasets, url.Values{"prefix": {prefix}, "limit": {"1000"}})
	for _, item := range page.Items {
		var d render.Store
		if json.Unmarshal(item, &d) == nil && render.Printable(d.Dataset()) == d.Dataset() {
			names = append(names, d.Dataset())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
