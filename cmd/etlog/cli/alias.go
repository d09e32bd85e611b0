package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/shared/storage/alias"
)

func (a *app) aliasCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "alias NAME DATASET", Short: "Say that two names mean one dataset",
		Long: `Make NAME another name of DATASET. Either finds the lineage of both, and answers show DATASET.

The alias also covers what lies below NAME, so it may be a host, a directory, or a database or schema
(end those with a dot). It applies when reading: it repairs history, and removing it undoes it.`,
		Example: `  etlog alias postgres://10.0.3.7/app.users postgres://db/app.users
  etlog alias postgres://replica postgres://db
  etlog alias /mnt/landing s3://landing`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 && cmd.ArgsLenAtDash() != 0 && nearest("remove", args[:1]) != nil { // or the slip would make an alias
				return fmt.Errorf("unknown command %q: did you mean remove? If it is a name, put -- before it", args[0])
			}
			return arguments(2, 2, "give two names, or one of list, remove and suggest")(cmd, args)
		},
		RunE: runs(func(ctx context.Context, args []string) error {
			body, err := json.Marshal(map[string]string{"name": args[0], "dataset": args[1]})
			if err != nil {
				return usagef("a name is not valid UTF-8")
			}
			return call(ctx, a, request{http.MethodPost, "aliases", nil, body}, func(added alias.Alias) error {
				a.notef("%s is now another name of %s.", added.Name, added.Dataset)
				return nil
			})
		}),
	}
	cmd.AddCommand(
		aliasList(a, "list", "List the aliases, OpenLineage's symlinks included", &listing[alias.Alias]{
			list: etlog.Aliases, header: []string{"NAME", "DATASET", "KIND"}, empty: "There are no aliases.",
			rows: func(one alias.Alias) [][]string {
				if one.Symlink {
					return [][]string{{one.Name, one.Dataset, "symlink"}}
				}
				return [][]string{{one.Name, one.Dataset, "alias"}}
			},
		}),
		aliasList(a, "suggest", "List names that probably mean one dataset", &listing[alias.Twin]{
			list: etlog.Twins, header: []string{"NAME", "DATASET", "WHY"}, empty: "No two names look like twins.",
			rows: func(t alias.Twin) [][]string { return [][]string{{t.Name, t.Dataset, t.Reason}} },
		}),
		&cobra.Command{
			Use: "remove NAME", Aliases: []string{"rm", "delete"}, Short: "Undo the alias of a name, or else its symlinks",
			Example: "  etlog alias remove postgres://replica", Args: oneArgument("name one alias: `etlog alias list` shows them"),
			RunE: runs(func(ctx context.Context, args []string) error {
				return call(ctx, a, request{http.MethodDelete, "aliases", url.Values{"name": args}, nil}, func(removed struct{ Items []alias.Alias }) error {
					for _, one := range removed.Items {
						a.notef("%s and %s are two datasets again.", one.Name, one.Dataset)
					}
					return nil
				})
			}),
		})
	return cmd
}

func aliasList[T any](a *app, name, short string, l *listing[T]) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Example: "  etlog alias " + name, Args: cobra.NoArgs,
		RunE: runs(func(ctx context.Context, _ []string) error { return l.print(ctx, a, url.Values{}) }),
	}
	l.flags(cmd)
	return cmd
}
