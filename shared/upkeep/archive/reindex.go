package archive

import (
	"context"

	sqlformat "etlog/shared/formats/sql"
	"etlog/shared/ingest"
	"etlog/shared/ingest/runs"
	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/erasure"
)

// Reindexing says what Reindex did.
type Reindexing struct {
	journal.Reindexing
	// Runs counts those of OpenLineage.
	Runs int `json:"runs"`
	// Damaged counts the derived items that were replaced.
	Damaged int `json:"damaged"`
	// Secrets counts the transactions, runs, rejects and names that lost one.
	Secrets int `json:"secrets"`
	// FromSQL counts the transactions that gained the lineage of their SQL.
	FromSQL int `json:"from_sql"`
	// DamagedSegments names those that could not be read, and so were passed over.
	DamagedSegments []string `json:"damaged_segments,omitempty"`
}

// Reindex rebuilds all that derives from segments and from the records of OpenLineage runs. What an earlier
// release stored loses its secrets, and gains the lineage of its SQL.
func Reindex(ctx context.Context, db table.DB) (done Reindexing, err error) {
	var damage journal.DamageList
	err = upkeep.WithLease(damage.Skip(ctx), db, func(ctx context.Context) error { return done.run(ctx, db) })
	done.DamagedSegments = damage.Names()
	if err == nil {
		err = db.Scrub(ctx) // even if no secret was found: a run that was cut off may have removed them
	}
	return done, err
}

func (done *Reindexing) run(ctx context.Context, db table.DB) (err error) {
	if done.Damaged, err = journal.DropDamaged(ctx, db); err != nil {
		return err
	}
	if done.Reindexing, err = journal.Reindex(ctx, db); err != nil {
		return err
	}
	if err := catalog.Reregister(ctx, db); err != nil {
		return err
	}
	if done.Runs, err = runs.Republish(ctx, db); err != nil {
		return err
	}
	if err := ingest.StoreOrRejectDeferred(ctx, db); err != nil {
		return err
	}
	// These come last, since they correct what derives from each transaction, and so need that to be whole.
	if done.Secrets, err = erasure.RemoveSecrets(ctx, db); err != nil {
		return err
	}
	done.FromSQL, err = readSQL(ctx, db)
	return err
}

// readSQL gives the transactions of an earlier release the lineage that their code implies.
func readSQL(ctx context.Context, db table.DB) (int, error) {
	var (
		deriver sqlformat.Deriver
		one     []lineage.Transaction
	)
	derive := func(t lineage.Transaction) (lineage.Transaction, bool) {
		one = deriver.Append(one[:0], t)
		return one[0], one[0].Form != t.Form
	}
	return erasure.Replace(ctx, db, derive, func(string) bool { return false })
}

// DropSegments gives up those of some segments that are still damaged.
func DropSegments(ctx context.Context, db table.DB, names []string) error {
	err := upkeep.WithLease(ctx, db, func(ctx context.Context) error {
		for _, name := range names {
			if err := journal.DropSegment(ctx, db, name); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return db.Scrub(ctx)
}
