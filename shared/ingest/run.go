package ingest

import (
	"context"
	"slices"

	"etlog/shared/formats/openlineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// A runWriter brings the log in line with the events of some runs, beside any number of other writers.
//
// It merges the events into each run's dossier, publishes what follows from that, and reads the dossier
// again, until that has not moved. So the last writer to touch a run leaves it right. Every step is taken
// for a repeated event too, and writes only what is missing: that finishes the work of a writer that died.
type runWriter struct {
	db    table.DB
	batch *Batch
	// news holds what the events say, by run.
	news map[openlineage.ID]*openlineage.Run
	// erased, if set, names the datasets to take out of each run.
	erased func(name string) bool
}

// write settles runs, and then the descendants that may take their version from them.
func (w *runWriter) write(ctx context.Context, ids []openlineage.ID) error {
	settled := map[openlineage.ID]bool{}
	for first := true; len(ids) > 0; first = false {
		var parents []string
		groups := w.groups(ids)
		for i, group := range groups {
			more, err := w.settle(ctx, group)
			if err != nil {
				return err
			}
			parents = append(parents, more...)
			// Until the last group of events is stored, a run's ancestors may still change.
			for _, id := range group {
				settled[id] = !first || i == len(groups)-1
			}
		}
		children, err := catalog.Children(ctx, w.db, parents)
		if err != nil {
			return err
		}
		ids = nil
		for _, child := range children {
			if id := (openlineage.ID{Name: child.Name, Job: child.Job}); !settled[id] {
				settled[id] = true
				ids = append(ids, id)
			}
		}
	}
	return nil
}

// groups cuts runs into those that share their round trips.
func (w *runWriter) groups(ids []openlineage.ID) (groups [][]openlineage.ID) {
	const most = 500
	for len(ids) > 0 {
		n := 0
		for weight := 0; n < min(len(ids), most) && weight < MaxWeight; n++ {
			weight += weighRun(w.news[ids[n]])
		}
		groups = append(groups, ids[:n])
		ids = ids[n:]
	}
	return groups
}

// settle returns the names of the runs whose children may have a version from them.
func (w *runWriter) settle(ctx context.Context, ids []openlineage.ID) (parents []string, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = table.Contend(ctx, "run "+table.Clip(ids[0].Name), func() (bool, error) {
		c := cabinet{}
		if err := w.publish(ctx, c, ids); err != nil {
			return false, err
		}
		moved, err := c.moved(ctx, w.db)
		if err != nil {
			return false, err
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id openlineage.ID) bool {
			if slices.ContainsFunc(c.line(id), func(id openlineage.ID) bool { return moved[id] }) {
				return false
			}
			if c[id].Versioned {
				parents = append(parents, id.Name)
			}
			return true
		})
		return len(ids) == 0, nil
	})
	return parents, err
}

// publish stores the runs' next dossiers, and the editions of those that no other writer changed first.
func (w *runWriter) publish(ctx context.Context, c cabinet, ids []openlineage.ID) error {
	if err := w.gather(ctx, c, ids); err != nil {
		return err
	}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id openlineage.ID) bool { return c[id].Run == nil })
	editions, summaries := make([]*journal.RunRevision, len(ids)), make([]catalog.Run, len(ids))
	for i, id := range ids {
		d, version := c[id], openlineage.Version(c.runs(id))
		d.Versioned, summaries[i] = d.Versioned || version != "", d.Run.Summary(version)
		editions[i] = journal.NewRunRevision(id.String(), &d.RevisionState, w.batch.transactions(d.Run, version), string(canonical(summaries[i])))
	}
	if err := c.save(ctx, w.db, ids); err != nil {
		return err
	}
	var (
		won  []*journal.RunRevision
		roll catalog.RunBatch
	)
	for i, id := range ids {
		if !c[id].lost {
			won = append(won, editions[i])
			roll.Set(summaries[i], c[id].RevisionState.Revision)
		}
	}
	return journal.Publish(ctx, w.db, won, &roll)
}

// gather reads the dossiers of runs, merges their news into them, and reads those of their ancestors.
func (w *runWriter) gather(ctx context.Context, c cabinet, ids []openlineage.ID) error {
	// The parent that an event names is read in the same round trip.
	missing := slices.Clone(ids)
	for _, id := range ids {
		if news := w.news[id]; news != nil && news.Parent.Value.Name != "" {
			missing = append(missing, news.Parent.Value.ID)
		}
	}
	if err := c.load(ctx, w.db, missing); err != nil {
		return err
	}
	for _, id := range ids {
		if w.erased != nil && c[id].Run != nil {
			c[id].Run.Erase(w.erased)
		}
		if w.news[id] == nil {
			continue
		}
		merged := openlineage.Merge(c[id].Run, w.news[id])
		if fault := merged.CheckSize(); fault != nil {
			w.batch.Reject(canonical(w.news[id]), fault.Field, "with the run's other events, its "+fault.Error())
			delete(w.news, id)
			continue
		}
		c[id].Run = merged
	}
	for {
		missing = nil
		for _, id := range ids {
			missing = append(missing, slices.DeleteFunc(c.line(id), func(id openlineage.ID) bool { return c[id] != nil })...)
		}
		if len(missing) == 0 {
			return nil
		}
		if err := c.load(ctx, w.db, missing); err != nil {
			return err
		}
	}
}
