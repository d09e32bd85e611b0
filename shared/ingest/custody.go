package ingest

import (
	"context"
	"errors"
	"slices"

	"etlog/shared/formats/openlineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// eachDossier visits every run's dossier, and every blob that holds or once held one.
func eachDossier(ctx context.Context, db table.DB, visit func(head table.Item, d *dossier) error) error {
	return db.Sweep(ctx, table.Catalog, pack.RunRecord.Partition, func(item table.Item) error {
		if !item.IsHead() {
			return nil
		}
		pointer := item
		if item.Version == 0 {
			pointer.Data = append(pack.RunRecord.Begin(0), canonical(dossier{Blob: item.Partition})...)
		}
		d, err := readDossier(ctx, db, pointer)
		if err != nil || d.Run == nil {
			return err
		}
		return visit(item, d)
	})
}

// Republish stores again all that derives from the dossiers of OpenLineage runs, and returns their number.
func Republish(ctx context.Context, db table.DB) (runs int, err error) {
	var load Load
	store := func() error {
		full := load
		load = Load{}
		return full.Store(ctx, db)
	}
	weight := 0
	err = eachDossier(ctx, db, func(head table.Item, d *dossier) error {
		if head.Version == 0 || !load.AddRun(d.Run) {
			return nil
		}
		runs, weight = runs+1, weight+weighRun(d.Run)
		if weight < MaxWeight {
			return nil
		}
		weight = 0
		return store()
	})
	if err != nil {
		return runs, err
	}
	return runs, store()
}

// AddRun adds what another log knew of an OpenLineage run. It reports false if that is no run.
func (l *Load) AddRun(r *openlineage.Run) bool {
	event, ok := r.Event()
	if ok {
		l.events = append(l.events, event)
	}
	return ok
}

// Reports returns what is known of those of some runs that OpenLineage reported, and nil for the others.
func Reports(ctx context.Context, db table.DB, runs []catalog.Run) ([]*openlineage.Run, error) {
	ids := make([]openlineage.ID, len(runs))
	for i, run := range runs {
		ids[i] = openlineage.ID{Name: run.Name, Job: run.Job}
	}
	reported := slices.DeleteFunc(slices.Clone(ids), func(id openlineage.ID) bool { return id.Job == catalog.Job{} })
	c := cabinet{}
	if err := c.load(ctx, db, reported); err != nil {
		return nil, err
	}
	reports := make([]*openlineage.Run, len(runs))
	for i, id := range ids {
		if c[id] != nil {
			reports[i] = c[id].Run
		}
	}
	return reports, nil
}

// EraseFromRuns takes datasets out of every OpenLineage run, and masks the code of those that named one.
// After a crash, it is enough to call it again.
func EraseFromRuns(ctx context.Context, db table.DB, erased func(name string) bool, mask func(code string) string) error {
	names := func(d *dossier) bool { return d.Run.Names(erased) || d.RevisionState.Touches(erased) }
	var named, others []openlineage.ID
	err := eachDossier(ctx, db, func(head table.Item, d *dossier) error {
		switch {
		case head.Version == 0:
		case names(d):
			named = append(named, d.Run.ID)
		case d.Run.WouldMask(mask): // it may share its code with one of those, and must then store that again
			others = append(others, d.Run.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := revise(ctx, db, named, func(d *dossier) []table.Key { return d.censor(erased, mask) }); err != nil {
		return err
	}
	batch := NewBatch()
	defer batch.Release()
	w := &runWriter{db: db, batch: batch, erased: erased}
	if err := w.write(ctx, slices.Concat(named, others)); err != nil {
		return err
	}
	if err := revise(ctx, db, named, func(d *dossier) []table.Key { return d.RevisionState.Drop(erased) }); err != nil {
		return err
	}
	return dropBlobs(ctx, db, names)
}

// censor masks the run's code, and returns the entries of the catalog that it will no longer have once it is erased from.
func (d *dossier) censor(erased func(string) bool, mask func(string) string) []table.Key {
	version, lost := openlineage.Version([]*openlineage.Run{d.Run}), d.Run.Loses(erased)
	before := d.Run.Summary(version)
	d.Run.Mask(mask)
	after := d.Run.Summary(version)
	after.Targets = slices.DeleteFunc(after.Targets, func(name string) bool { return lost[name] })
	return catalog.ObsoleteKeys(before, after)
}

var errReported = errors.New("an OpenLineage run that names the dataset is still being reported")

// revise changes dossiers. It first deletes the items that each change returns, as nothing leads to those afterwards.
func revise(ctx context.Context, db table.DB, ids []openlineage.ID, change func(*dossier) []table.Key) error {
	for group := range slices.Chunk(ids, 100) {
		c := cabinet{}
		if err := c.load(ctx, db, group); err != nil {
			return err
		}
		var stale []table.Key
		for _, d := range c {
			stale = append(stale, change(d)...)
		}
		if err := db.Delete(ctx, stale); err != nil {
			return err
		}
		if err := c.save(ctx, db, group); err != nil {
			return err
		}
		if slices.ContainsFunc(group, func(id openlineage.ID) bool { return c[id].lost }) {
			return errReported
		}
	}
	return nil
}

// dropBlobs deletes the blobs of some earlier states of dossiers.
func dropBlobs(ctx context.Context, db table.DB, earlier func(*dossier) bool) error {
	var blobs []table.Range
	err := eachDossier(ctx, db, func(head table.Item, d *dossier) error {
		if head.Version == 0 && earlier(d) {
			blobs = append(blobs, table.Range{Table: head.Table, Partition: head.Partition})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return table.Clear(ctx, db, blobs)
}
