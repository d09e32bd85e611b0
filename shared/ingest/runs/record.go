package runs

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/formats/openlineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A record is the item in which the events of an OpenLineage run add up. Only writers read it.
type record struct {
	// Run is nil before the first event.
	Run           *openlineage.Run      `json:"run,omitzero"`
	RevisionState journal.RevisionState `json:"ledger,omitzero"`
	// Versioned says that the run has had a version, which its children may have taken.
	Versioned bool `json:"versioned,omitzero"`
	// Blob stands for all of the above if that is too large for an item.
	Blob string `json:"blob,omitempty"`

	version int64  // of the item
	text    []byte // as it was read
	lost    bool   // another writer changed it first
}

func recordKey(id openlineage.ID) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.RunRecord.Partition + table.Digest(id.String()), Sort: "0"}
}

func canonical(v any) []byte {
	text, _ := json.Marshal(v, json.Deterministic(true)) // it holds only numbers, times and valid text
	return text
}

// A cache holds the records that one attempt has read.
type cache map[openlineage.ID]*record

func findRecords(ctx context.Context, db table.DB, ids []openlineage.ID) (map[table.Key]table.Item, error) {
	keys := make([]table.Key, len(ids))
	for i, id := range ids {
		keys[i] = recordKey(id)
	}
	return table.Find(ctx, db, keys, true)
}

func (c cache) load(ctx context.Context, db table.DB, ids []openlineage.ID) error {
	items, err := findRecords(ctx, db, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if c[id] != nil {
			continue
		}
		c[id], err = readRecord(ctx, db, items[recordKey(id)])
		if err != nil {
			return err
		}
	}
	return nil
}

func readRecord(ctx context.Context, db table.DB, item table.Item) (*record, error) {
	if item.Data == nil {
		return new(record), nil
	}
	rec, err := pack.Unmarshal[record](pack.RunRecord, item.Data)
	if err == nil && rec.Blob != "" {
		blobs := []table.Blob{{Table: table.Catalog, Partition: rec.Blob}}
		if err = table.GetBlobs(ctx, db, blobs); err == nil {
			rec, err = pack.Unmarshal[record](pack.RunRecord, blobs[0].Data)
		}
	}
	rec.version, rec.text = item.Version, canonical(rec)
	return &rec, err
}

// save stores those of some records that have changed, unless another writer was first.
func (c cache) save(ctx context.Context, db table.DB, ids []openlineage.ID) error {
	const largest = 300 << 10
	var (
		items []table.Item
		blobs []table.Blob
		saved = map[table.Key]*record{}
	)
	for _, id := range ids {
		text := canonical(c[id])
		if bytes.Equal(text, c[id].text) {
			continue
		}
		data, err := pack.RunRecord.Marshal(jsontext.Value(text))
		if len(data) > largest {
			blob := table.Blob{Table: table.Catalog, Partition: pack.RunRecord.Partition + table.Digest(string(text)), Data: data}
			blobs = append(blobs, blob)
			data, err = pack.RunRecord.Marshal(record{Blob: blob.Partition})
		}
		if err != nil {
			return err
		}
		items = append(items, table.Item{Key: recordKey(id), Version: c[id].version, Data: data})
		saved[recordKey(id)] = c[id]
	}
	if err := table.PutBlobs(ctx, db, blobs); err != nil || items == nil {
		return err
	}
	lost, err := db.Swap(ctx, items)
	for _, key := range lost {
		saved[key].lost = true
	}
	for _, rec := range saved {
		rec.version++
	}
	return err
}

// changed tells which records are not stored as the cache holds them.
func (c cache) changed(ctx context.Context, db table.DB) (map[openlineage.ID]bool, error) {
	items, err := findRecords(ctx, db, slices.Collect(maps.Keys(c)))
	changed := map[openlineage.ID]bool{}
	for id, rec := range c {
		changed[id] = rec.lost || items[recordKey(id)].Version != rec.version
	}
	return changed, err
}

// ancestry lists a run and its ancestors, up to the first that is unread or has had no event.
func (c cache) ancestry(id openlineage.ID) (line []openlineage.ID) {
	for id.Name != "" && len(line) <= openlineage.MaxAncestors && !slices.Contains(line, id) {
		line = append(line, id)
		if c[id] == nil || c[id].Run == nil {
			break
		}
		id = c[id].Run.Parent.Value.ID
	}
	return line
}

// runs returns what is known of a run and its ancestors.
func (c cache) runs(id openlineage.ID) (runs []*openlineage.Run) {
	for _, id := range c.ancestry(id) {
		if c[id].Run != nil {
			runs = append(runs, c[id].Run)
		}
	}
	return runs
}
