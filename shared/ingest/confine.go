package ingest

import (
	"context"
	"slices"

	"etlog/shared/access"
	"etlog/shared/formats/openlineage"
	"etlog/shared/ingest/runs"
	"etlog/shared/storage/table"
)

// confine refuses a load that writes outside the context's view. Sources may lie anywhere, since a job
// must be able to say what it read. It returns the context for storing, which needs to see the whole log.
func (l *Load) confine(ctx context.Context, db table.DB) (context.Context, error) {
	view := access.From(ctx)
	if view == nil {
		return ctx, nil
	}
	ctx = access.Whole(ctx)
	if name, ok := view.TargetOutside(l.txs); ok {
		return ctx, access.DeniedWrite(name)
	}
	// A project describes the sources that it reads too. A body that does nothing else is refused.
	rest := slices.DeleteFunc(slices.Clone(l.events), func(e openlineage.Event) bool { return runs.OnlyDescribesOutside(view, e) })
	if len(rest)+len(l.txs) > 0 {
		l.events = rest
	}
	if len(l.events) == 0 {
		return ctx, nil
	}
	if err := StoreDeferred(ctx, db); err != nil { // those may say whose a run is
		return ctx, err
	}
	return ctx, runs.Confine(ctx, db, view, l.events)
}
