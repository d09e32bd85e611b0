package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"etlog/cmd/etlog/render"

	"github.com/spf13/cobra"

	"etlog/shared/storage/catalog"
)

func (a *app) keysCommand() *cobra.Command {
	return group("keys", "Create, list and revoke API keys", a.createKeyCommand(), a.listKeysCommand(), a.revokeKeyCommand())
}

func (a *app) createKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create --scope SCOPE", Short: "Make a key and print it", Args: cobra.NoArgs,
		Long: `Make a key and print it. Only its hash is stored, so it cannot be shown again.

A read key asks questions, a write key logs transactions, and an admin key does both and manages keys.`,
		Example: "  export ETLOG_KEY=$(etlog keys create --scope write --name nightly-load)",
	}
	scope := choice(cmd, "scope", "what the key may do", "", string(catalog.Read), string(catalog.Write), string(catalog.Admin))
	name := cmd.Flags().String("name", "", "who or what uses the key")
	_ = cmd.MarkFlagRequired("scope") // the flag exists
	cmd.RunE = runs(func(ctx context.Context, _ []string) error {
		body, _ := json.Marshal(map[string]string{"scope": *scope, "name": *name}) // strings always encode
		return call(ctx, a, request{http.MethodPost, "keys", nil, body}, func(reply struct{ Key string }) error {
			_, err := fmt.Fprintln(a.stdout, render.Printable(reply.Key))
			return err
		})
	})
	return cmd
}

func (a *app) listKeysCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the keys", Args: cobra.NoArgs, Example: "  etlog keys list",
		RunE: runs(func(ctx context.Context, _ []string) error {
			return call(ctx, a, get("keys", nil), func(reply struct{ Items []catalog.Key }) error {
				var rows [][]string
				for _, key := range reply.Items {
					rows = append(rows, []string{key.ID, string(key.Scope), key.Created.Format(time.RFC3339), key.Name})
				}
				if rows == nil {
					a.notef("There are no keys. Make one with `etlog keys create`.")
				}
				return (&render.Table{Header: []string{"ID", "SCOPE", "CREATED", "NAME"}}).Print(a.stdout, rows)
			})
		}),
	}
}

func (a *app) revokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke ID|KEY", Short: "Revoke a key at once", Example: "  etlog keys revoke 3f9a1c07be52",
		Args: oneArgument("name one key, or its id: `etlog keys list` shows them"),
		RunE: runs(func(ctx context.Context, args []string) error {
			id := args[0]
			if strings.HasPrefix(id, catalog.KeyPrefix) {
				id = catalog.KeyID(id) // a key never travels in a URL
			}
			return call(ctx, a, request{http.MethodDelete, "keys", url.Values{"id": {id}}, nil}, func(struct{}) error {
				a.notef("Revoked %s.", id)
				return nil
			})
		}),
	}
}
