package ingest

import (
	"context"

	"etlog/shared/formats/openlineage"
	"etlog/shared/ingest/runs"
	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// addEvent takes in an OpenLineage event.
func (b *Batch) addEvent(text []byte, sent lineage.Time) *lineage.Error {
	event, err := openlineage.Read(text, sent)
	if err == nil {
		b.load.events = append(b.load.events, event)
	}
	return err
}

// AddRun adds what another log knew of an OpenLineage run. It reports false if that is no run.
func (l *Load) AddRun(r *openlineage.Run) bool {
	event, ok := r.Event()
	if ok {
		l.events = append(l.events, event)
	}
	return ok
}

// storeEvents stores OpenLineage events, and returns rejects for what only turns out to be invalid now.
func storeEvents(ctx context.Context, db table.DB, events []openlineage.Event) ([]catalog.Reject, error) {
	var late Batch
	err := runs.Store(ctx, db, events, late.Reject)
	return late.load.rejects, err
}
