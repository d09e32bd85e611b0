package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/clients/render"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/upkeep"
)

const day = 24 * time.Hour

func (a *app) retentionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "retention [DAYS|off]", Short: "Show or set how long record detail is kept", Args: cobra.MaximumNArgs(1),
		Long: `Show or set how long record detail is kept, counted from each transaction's timestamp. It is off at first.

After that time the keys, lines, values and unknown keys of transactions that name records are deleted,
and so are rejects.
The lineage of datasets and columns stays, with its scripts, runs and times.`,
		Example: "  etlog retention 90d\n  etlog retention off",
	}
	yes := yesFlag(cmd)
	cmd.RunE = runs(func(ctx context.Context, args []string) error {
		period, err := periodOf(append(args, "off")[0])
		if err != nil {
			return err
		}
		db, err := a.ownDatabase(ctx)
		switch {
		case err != nil:
		case len(args) == 0:
			period, err = upkeep.Retention(ctx, db)
		default:
			err = a.setRetention(ctx, db, period, *yes)
		}
		days := int(period / day)
		switch {
		case err != nil:
		case a.json:
			err = a.printJSON(map[string]int{"days": days})
		case days == 0:
			_, err = fmt.Fprintln(a.stdout, "Record detail is kept for good.")
		default:
			_, err = fmt.Fprintf(a.stdout, "Record detail expires after %s.\n", render.Plural(days, "day"))
		}
		return err
	})
	return cmd
}

func periodOf(text string) (time.Duration, error) {
	const most = 36500
	text = strings.ToLower(text)
	if text == "off" {
		return 0, nil
	}
	days, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(text, "days"), "d")))
	if err != nil || days < 1 || days > most {
		return 0, usagef("give the period in days, from 1d to %dd, or off", most)
	}
	return time.Duration(days) * day, nil
}

func (a *app) setRetention(ctx context.Context, db table.DB, period time.Duration, yes bool) error {
	if period > 0 && !yes {
		horizon := time.Now().UTC().Add(-period)
		if err := a.confirm("Delete all record detail from before " + horizon.Format("2006-01-02 15:04Z") + " now, and later detail as it ages?"); err != nil {
			return err
		}
	}
	err := upkeep.SetRetention(ctx, db, period)
	if err == nil {
		err = upkeep.RestartExpiry(ctx, db)
	}
	if err == nil {
		var damage journal.DamageList
		_, _, err = upkeep.Expire(damage.Skip(ctx), db, time.Now())
		a.noteDamage(damage.Names())
	}
	return err
}

func (a *app) noteExpiry(before time.Time) {
	if !before.IsZero() && !a.json {
		a.notef("%s", render.Notes(etlog.Remarks{}, before)[0])
	}
}
