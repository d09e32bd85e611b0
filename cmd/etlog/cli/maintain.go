package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"etlog/clients/render"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Create the tables, where no CDK stack does", Args: cobra.NoArgs,
		Example: "  etlog init --db dynamodb://etlog",
		RunE: runs(func(ctx context.Context, _ []string) error {
			db, err := a.database(ctx, creating)
			if err == nil {
				err = db.Init(ctx)
			}
			if err == nil {
				a.notef("The log is ready.")
			}
			return err
		}),
	}
}

func (a *app) compactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "compact", Short: "Rearrange the record index, and let old detail expire", Args: cobra.NoArgs,
		Long: `Rearrange the record index so that questions read less, which never changes an answer.
If the log has a retention period, also let the record detail expire that is older.
Also carry out the erasures that were queued through the API.

The AWS stack, "etlog serve" and "etlog ingest --db" do this by themselves.`,
		Example: "  etlog compact --db dynamodb://etlog",
	}
	grace := cmd.Flags().Duration("grace", 0,
		"keep replaced blocks for this `DURATION`, for questions under way (default 1m on DynamoDB; SQLite needs none)")
	cmd.RunE = runs(func(ctx context.Context, _ []string) error {
		if *grace < 0 {
			return usagef("--grace cannot be negative")
		}
		db, err := a.meantDatabase(ctx)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("grace") {
			*grace = db.Grace()
		}
		if err := upkeep.RestartExpiry(ctx, db); err != nil {
			return err
		}
		done, err := upkeep.Run(ctx, db, *grace)
		a.noteDamage(done.Damaged)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(done)
		case done.Waiting > 0:
			defer a.notef("A run after %s will delete %s more.", grace.Round(time.Second), render.Plural(done.Waiting, "block"))
		}
		_, err = fmt.Fprintf(a.stdout, "Split %s and deleted %s.\n", render.Plural(done.Split, "node"), render.Plural(done.Deleted, "block"))
		if done.Unfinished {
			a.notef("Another process is looking after the log, so some work is left for a later run.")
		}
		if done.Erased > 0 {
			a.notef("Carried out %s.", render.Plural(done.Erased, "queued erasure"))
		}
		if done.Expired > 0 {
			a.notef("Record detail expired in %s.", render.Plural(done.Expired, "segment"))
		}
		return err
	})
	return cmd
}

func (a *app) reindexCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "reindex", Short: "Rebuild the indexes, flows and catalog from the stored transactions", Args: cobra.NoArgs,
		Long: `Rebuild the indexes, flows and catalog from the stored transactions and OpenLineage runs.

It replaces what is damaged and adds what is missing. What an earlier release stored loses its
secrets, and gains the lineage of its SQL.
Questions and writers may go on beside it. It exits with 1 if it had to pass over a damaged segment.`,
		Example: "  etlog reindex --db dynamodb://etlog",
	}
	drop := cmd.Flags().Bool("drop-damaged", false, "give up the transactions of the segments that cannot be read")
	cmd.RunE = runs(func(ctx context.Context, _ []string) error {
		db, err := a.meantDatabase(ctx)
		if err != nil {
			return err
		}
		done, err := archive.Reindex(ctx, db)
		if err == nil && *drop {
			err = archive.DropSegments(ctx, db, done.DamagedSegments)
		}
		if err == nil {
			err = a.compactLogged(ctx)
		}
		if err == nil {
			err = a.printReindexing(done)
		}
		switch {
		case err != nil || done.DamagedSegments == nil:
			return err
		case *drop:
			a.notef("Dropped %s: %s.", render.Plural(len(done.DamagedSegments), "damaged segment"), strings.Join(done.DamagedSegments, ", "))
			return nil
		}
		a.noteDamage(done.DamagedSegments)
		return errReported
	})
	return cmd
}

func (a *app) printReindexing(done archive.Reindexing) error {
	if a.json {
		return a.printJSON(done)
	}
	if done.Damaged > 0 {
		a.notef("Replaced %s.", render.Plural(done.Damaged, "damaged item"))
	}
	if done.FromSQL > 0 {
		a.notef("Read the SQL of %s.", render.Plural(done.FromSQL, "transaction"))
	}
	if done.Secrets > 0 {
		a.notef("Removed secrets from %s. Change them: backups and exports still have them.", render.Plural(done.Secrets, "item"))
	}
	_, err := fmt.Fprintf(a.stdout, "Reindexed %s and %s.\n", render.Plural(done.Transactions, "transaction"), render.Plural(done.Runs, "OpenLineage run"))
	return err
}

// noteDamage names the segments that a command went on without.
func (a *app) noteDamage(segments []string) {
	for _, name := range segments {
		a.notef("Segment %s is damaged, and was passed over.", name)
	}
	if len(segments) > 0 {
		a.notef("Ingest the same transactions again, or give them up with `etlog reindex --drop-damaged`.")
	}
}
