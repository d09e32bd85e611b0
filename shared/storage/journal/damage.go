package journal

import (
	"context"
	"errors"
	"fmt"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// Damage is a segment that cannot be read.
type Damage struct {
	// Segment is the name that DropSegment takes.
	Segment string
	Err     error
}

func (d Damage) Error() string {
	return fmt.Sprintf("%v: ingest its transactions again, or give them up with `etlog reindex --drop-damaged`", d.Err)
}

func (d Damage) Unwrap() error { return d.Err }

type damageReport struct{}

// SkipDamaged makes all that reads the journal under a context go on past damaged segments, which otherwise end it
// with a Damage. Report may be told of one several times, and from several goroutines.
func SkipDamaged(ctx context.Context, report func(Damage)) context.Context {
	return context.WithValue(ctx, damageReport{}, report)
}

// damage returns what to make of an error in reading a segment. Nil means to go on without it.
func damage(ctx context.Context, name string, err error) error {
	if !errors.Is(err, pack.ErrDamaged) && !errors.Is(err, table.ErrMissing) {
		return err
	}
	report, _ := ctx.Value(damageReport{}).(func(Damage))
	if report == nil {
		return Damage{name, err}
	}
	report(Damage{name, err})
	return nil
}

// DropSegment gives up a damaged segment, and does nothing to one that can be read. The flows that it fed stay as they are.
// Nothing tells which datasets it named, so this reads both tables of the journal. The caller must hold the lease.
func DropSegment(ctx context.Context, db table.DB, name string) error {
	db = table.Consistent(db)
	damaged := false
	watched := SkipDamaged(ctx, func(Damage) { damaged = true })
	if key, ok := inboxKeyOf(name); ok {
		items, err := db.Get(ctx, []table.Key{key}, true)
		if err == nil && len(items) > 0 {
			_, _, err = NewReader(db).openInbox(watched, items[0])
		}
		if err != nil || !damaged {
			return err
		}
		return db.Delete(ctx, []table.Key{key})
	}

	p, err := pointerNamed(name)
	if err != nil {
		return err
	}
	err = NewReader(db).read(watched, []Pointer{p}, func(stored) error { return nil })
	if err != nil || !damaged {
		return err
	}
	if err := unlist(ctx, db, p.ID); err != nil {
		return err
	}
	empty := p.blob(segment.Amend(p.ID, nil))
	if err := table.PutBlobs(ctx, db, []table.Blob{empty}); err != nil {
		return err
	}
	return table.Clear(ctx, db, []table.Range{{Table: empty.Table, Partition: empty.Partition, From: empty.Head().Sort + table.Stop}})
}

// unlist takes a segment out of the record index and the references.
func unlist(ctx context.Context, db table.DB, id segment.ID) error {
	var found []table.Key
	u := newUnindexer(db)
	for _, side := range bothSides {
		err := db.Sweep(ctx, tableOf(side), references, func(item table.Item) error {
			if item.Sort == id.String() {
				found = append(found, item.Key)
				l := u.lossesOf(keyspace{item.Table, item.Partition[len(references):]})
				l.of[id], l.nodes = trie.Keys{All: true}, nil
				l.needed, l.neededUntil = trie.Keys{All: true}, id.Until
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if err := u.flush(ctx); err != nil {
		return err
	}
	return db.Delete(ctx, found)
}
