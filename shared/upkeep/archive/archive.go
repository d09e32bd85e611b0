// Package archive turns a whole log into JSON Lines, and those back into a log.
//
// A line is a transaction, or else an object whose one key, "etlog", holds something else that cannot
// be derived from transactions. Keys and the retention period belong to one deployment, and stay behind.
package archive

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/formats/openlineage"
	"etlog/shared/ingest"
	"etlog/shared/ingest/runs"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/upkeep"
)

// An entry has one of its fields set.
type entry struct {
	// Dataset is one that is known without having any lineage, or by more than its outlines tell.
	Dataset     *catalog.Dataset `json:"dataset,omitzero"`
	Alias       *alias.Record    `json:"alias,omitzero"`
	OpenLineage *openlineage.Run `json:"openlineage,omitzero"`
	Reject      *catalog.Reject  `json:"reject,omitzero"`
	State       jsontext.Value   `json:"state,omitzero"`
	// Packed is a line that was too long, compressed.
	Packed []byte `json:"packed,omitzero"`
}

type line struct {
	Entry entry `json:"etlog"`
}

// Reindexing says what Reindex did.
type Reindexing struct {
	journal.Reindexing
	// Runs counts those of OpenLineage.
	Runs    int `json:"runs"`
	Damaged int `json:"damaged"`
}

// Reindex rebuilds all that derives from segments and from the dossiers of OpenLineage runs.
func Reindex(ctx context.Context, db table.DB) (done Reindexing, err error) {
	err = upkeep.WithLease(ctx, db, func(ctx context.Context) (err error) {
		if done.Damaged, err = journal.DropDamaged(ctx, db); err != nil {
			return err
		}
		if done.Reindexing, err = journal.Reindex(ctx, db); err != nil {
			return err
		}
		if err := catalog.Reregister(ctx, db); err != nil {
			return err
		}
		done.Runs, err = runs.Republish(ctx, db)
		return err
	})
	return done, err
}

// IsEntry tells a line that is no transaction from one that is, however that starts.
func IsEntry(text []byte) bool {
	var members map[string]jsontext.Value
	return bytes.HasPrefix(text, []byte(ingest.EntryPrefix)) && json.Unmarshal(text, &members) == nil && len(members) == 1
}
