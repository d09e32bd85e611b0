package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"etlog/cmd/etlog/render"

	"github.com/spf13/cobra"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/erasure"
)

func (a *app) ownCommands() []*cobra.Command {
	return []*cobra.Command{
		a.forgetCommand(),
		a.retentionCommand(),
		a.exportCommand(),
		a.reindexCommand(),
	}
}

func (a *app) forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "forget DATASET...", Short: "Erase a record or a dataset from the log",
		Long: `Erase a record or a whole dataset from the log, for good.

Every transaction that names it on either side is removed, and so are the rejects that mention it. One that
names other records too is rewritten without it. You see what will go, and are asked, first.

Each erasure reads all stored transactions once, so give many records together, as stores in JSON.
If it is cut off, run it again.`,
		Example: `  etlog forget postgres://db/app.public.users --row id=38 --downstream
  etlog forget s3://landing/users/2024-03-05.csv --dry-run
  etlog forget --yes '{"dataset":"redis://cache/0","key":"user:38"}' '{"dataset":"s3://landing/users.csv","line":5}'`,
	}
	sel := a.recordFlags(cmd)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || slices.Contains(args, "") {
			return errors.New("name the dataset to forget, or to forget a record of")
		}
		return nil
	}
	downstream := cmd.Flags().Bool("downstream", false, "also forget the records that it fed, along exact hops from record to record")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would go")
	yes := yesFlag(cmd)
	cmd.RunE = runs(func(ctx context.Context, args []string) error {
		regions, err := sel.regions(args)
		if err != nil {
			return err
		}
		db, err := a.ownDatabase(ctx)
		if err != nil {
			return err
		}
		if *dryRun || !*yes {
			r, err := a.preview(ctx, db, regions, *downstream)
			if err != nil {
				return err
			}
			if *dryRun {
				return r.print(a)
			}
			if err := cmp.Or(r.tell(a.stderr), a.confirm("Forget this for good?")); err != nil {
				return err
			}
		}
		return a.forget(ctx, db, regions, *downstream)
	})
	return cmd
}

func (a *app) preview(ctx context.Context, db table.DB, regions []*lineage.Region, downstream bool) (*receipt, error) {
	plan, err := erasure.Prepare(ctx, db, regions, downstream)
	if err != nil {
		return nil, err
	}
	_, err = plan.FindRejects(ctx)
	return &receipt{plan.Receipt, true, remains(a.databaseLocation())}, err
}

// forget makes a plan of its own, since the log may have grown while a preview waited for its answer.
func (a *app) forget(ctx context.Context, db table.DB, regions []*lineage.Region, downstream bool) error {
	var plan *erasure.Plan
	begun := false
	err := upkeep.WithLease(ctx, db, func(ctx context.Context) (err error) {
		plan, err = erasure.Prepare(ctx, db, regions, downstream)
		if err != nil {
			return err
		}
		begun = true
		return plan.Erase(ctx)
	})
	switch {
	case err == nil:
		return (&receipt{plan.Receipt, false, remains(a.databaseLocation())}).print(a)
	case begun:
		return fmt.Errorf("%w\nThe erasure is not complete. Run the same command again", err)
	}
	return err
}

// regions reads what is to be forgotten.
func (s *selection) regions(datasets []string) (regions []*lineage.Region, err error) {
	for _, dataset := range datasets {
		if _, err := s.values(dataset); err != nil {
			return nil, err
		}
		if err := s.checkSubject(dataset); err != nil {
			return nil, usageError{err}
		}
		if s.region.HasFields() {
			return nil, usagef("only whole records can be forgotten: leave out the column or path")
		}
		regions = append(regions, s.region)
	}
	return regions, nil
}

// checkSubject refuses a record that was meant, and would be read as its whole dataset.
func (s *selection) checkSubject(dataset string) error {
	if isObject(dataset) {
		_, err := lineage.ParseSubject([]byte(strings.TrimSpace(dataset)))
		return err
	}
	if s.row != nil && !s.region.HasRecords() {
		return errors.New("--row is empty: leave it out to select all")
	}
	return nil
}

func yesFlag(cmd *cobra.Command) *bool { return cmd.Flags().BoolP("yes", "y", false, "do not ask") }

// confirm fails unless the user says yes.
func (a *app) confirm(question string) error {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer, err := bufio.NewReader(a.stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer == "y" || answer == "yes" {
		return nil
	}
	if err != nil {
		fmt.Fprintln(a.stderr)
		return errors.New("nothing was changed, as nobody answered: add --yes to go on without asking")
	}
	return errors.New("nothing was changed")
}

// A receipt is what forget prints.
type receipt struct {
	erasure.Receipt
	DryRun  bool     `json:"dry_run"`
	Remains []string `json:"remains"`
}

// remains names the places that forget cannot reach.
func remains(location string) []string {
	backups := "backups and copies of the database file, and disk blocks that it once used"
	if strings.HasPrefix(location, dynamo.Scheme) {
		backups = "backups: point-in-time recovery keeps the tables' past for 35 days"
	}
	return []string{
		backups,
		"messages in the queue and the dead-letter queue, and the spools of clients: sent again, they log it anew",
		"files in the landing bucket, and exports",
		"Singer state, aliases, the names of runs, scripts and fields, and the values and code of transactions that do not name it",
	}
}

func (r *receipt) print(a *app) error {
	if a.json {
		return a.printJSON(r)
	}
	return r.tell(a.stdout)
}

func (r *receipt) tell(w io.Writer) error {
	const shown = 20
	var out bytes.Buffer
	say := func(format string, args ...any) { fmt.Fprintln(&out, render.Printable(fmt.Sprintf(format, args...))) }
	described := func(text []byte) (s render.Store) {
		_ = json.Unmarshal(text, &s) // the receipt holds objects
		return s
	}
	forgot, counts := "Forgot:", "Removed %s and %s, and rewrote %s."
	if r.DryRun {
		forgot, counts = "To forget:", "That removes %s and %s, and rewrites %s."
	}
	say("%s", forgot)
	for _, text := range r.Forgotten[:min(shown, len(r.Forgotten))] {
		say("  %s", described(text))
	}
	if r.Subjects > shown {
		say("  and %s", render.Plural(r.Subjects-shown, "other record"))
	}
	if r.Resumed > 0 {
		say("  (%d of these from an erasure that was cut off)", r.Resumed)
	}
	say(counts, render.Plural(r.Removed, "transaction"), render.Plural(r.Rejects, "reject"), render.Plural(r.Rewritten, "transaction"))
	if len(r.Stopped) > 0 {
		say("")
		say("Stopped before:")
	}
	for _, stop := range r.Stopped {
		say("  %s", described(stop.To))
		say("    from %s: %s", stop.From, stop.Reason)
	}
	if len(r.Unmatched) > 0 {
		say("")
		say("Not searched, as they are named in another way:")
	}
	for _, other := range r.Unmatched {
		say("  the records of %s that were logged by %s", other.Dataset, other.Records)
	}
	if !r.DryRun {
		say("")
		say("It may remain in:")
		for _, place := range r.Remains {
			say("  %s", place)
		}
	}
	_, err := out.WriteTo(w)
	return err
}
