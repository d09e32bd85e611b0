package erasure

import (
	"context"

	"etlog/shared/lineage"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// RemoveSecrets removes those that an earlier release stored, and returns how many transactions, runs, rejects and names had any.
// Each is then as if it had been logged now. The caller must hold the lease, and scrub the database afterwards.
func RemoveSecrets(ctx context.Context, db table.DB) (count int, err error) {
	db = table.Consistent(db)
	for _, remove := range []func(context.Context, table.DB) (int, error){secretsOfTransactions, secretsOfRuns, secretsOfRejects, secretsOfNames} {
		n, err := remove(ctx, db)
		count += n
		if err != nil {
			return count, err
		}
	}
	return count, nil
}

func secretsOfTransactions(ctx context.Context, db table.DB) (int, error) {
	return Replace(ctx, db, lineage.NewScrubber().Scrub, func(code string) bool { return secret.Scrub(code) != code })
}

func secretsOfRuns(ctx context.Context, db table.DB) (int, error) {
	return rewriteRuns(ctx, db, lineage.ScrubDataset, secret.Scrub)
}

func secretsOfRejects(ctx context.Context, db table.DB) (int, error) {
	var changed []catalog.Reject
	err := catalog.WholeRejects(ctx, db, "", func(r catalog.Reject) bool {
		message, text := secret.Scrub(r.Message), lineage.RedactAgain(r.Text)
		if !r.Truncated && (message != r.Message || text != r.Text) {
			r.Message, r.Text = message, text
			changed = append(changed, r)
		}
		return true
	})
	if err != nil {
		return 0, err
	}
	return len(changed), catalog.ReplaceRejects(ctx, db, changed)
}

// secretsOfNames comes last, when nothing names the datasets that it drops.
func secretsOfNames(ctx context.Context, db table.DB) (int, error) {
	var (
		stale   []string
		renamed []catalog.Dataset
	)
	err := catalog.Datasets(ctx, db, "", "", func(d catalog.Dataset) bool {
		name := lineage.ScrubDataset(d.Name)
		if name != d.Name {
			stale = append(stale, d.Name)
			d.Name = name
			renamed = append(renamed, d.Public())
		}
		return true
	})
	if err != nil {
		return 0, err
	}
	if err := catalog.Register(ctx, db, renamed); err != nil {
		return 0, err
	}
	if err := alias.Rename(ctx, db, lineage.ScrubDataset); err != nil {
		return 0, err
	}
	if err := catalog.RewriteFacts(ctx, db, renameOrEdit(stale, lineage.ScrubDataset, secret.Scrub)); err != nil {
		return 0, err
	}
	return len(stale), dropDatasets(ctx, db, stale)
}
