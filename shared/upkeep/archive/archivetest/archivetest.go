// Package archivetest copies, rebuilds and searches logs for other packages' tests.
package archivetest

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"etlog/shared/ingest"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep/archive"
)

// Log stores transactions and OpenLineage events as one batch, and returns how many were rejected.
func Log(t testing.TB, db table.DB, lines ...string) (rejected int) {
	t.Helper()
	batch := ingest.NewBatch()
	defer batch.Release()
	receipt := batch.Add([]byte(strings.Join(lines, "\n")), time.Unix(1_700_000_000, 0))
	must.Succeed(t, batch.Store(t.Context(), db))
	return len(receipt.Rejected)
}

// Export returns the lines of a log's export.
func Export(t testing.TB, db table.DB) (all []string) {
	t.Helper()
	for cursor := ""; ; {
		lines, next, err := archive.Export(t.Context(), db, cursor)
		must.Succeed(t, err)
		for _, line := range lines {
			all = append(all, string(line))
		}
		cursor = next
		if next == "" {
			return all
		}
	}
}

// Copy exports one log into another.
func Copy(t testing.TB, from, to table.DB) {
	t.Helper()
	lines := Export(t, from)
	isEntry := func(line string) bool { return archive.IsEntry([]byte(line)) }
	if rejected := Log(t, to, slices.DeleteFunc(slices.Clone(lines), isEntry)...); rejected > 0 {
		t.Fatalf("%d transactions of an export were rejected", rejected)
	}
	entries := slices.DeleteFunc(lines, func(line string) bool { return !isEntry(line) })
	_, err := archive.Restore(t.Context(), to, []byte(strings.Join(entries, "\n")))
	must.Succeed(t, err)
}

var derivedKinds = []pack.Kind{
	pack.Reference, pack.IndexBlock, pack.Flow, pack.RunReference, pack.Mark, pack.Retirement,
	pack.Dataset, pack.Pattern, pack.ScriptVersion, pack.Run, pack.RunLink, pack.Code,
}

// Rebuild deletes all that derives from segments and from the records of runs, and reindexes.
func Rebuild(t testing.TB, db table.DB) {
	t.Helper()
	var derived []table.Key
	each(t, db, func(item table.Item) {
		kind, _ := pack.KindOf(item.Partition)
		runRevision := kind == pack.Segment && strings.Count(item.Partition, ".") > 2
		if runRevision || slices.Contains(derivedKinds, kind) {
			derived = append(derived, item.Key)
		}
	})
	must.Succeed(t, db.Delete(t.Context(), derived))
	_, err := archive.Reindex(t.Context(), db)
	must.Succeed(t, err)
}

func each(t testing.TB, db table.DB, visit func(table.Item)) {
	t.Helper()
	for _, name := range table.Names {
		must.Succeed(t, db.Sweep(t.Context(), name, "", func(item table.Item) error {
			visit(item)
			return nil
		}))
	}
}

func isBlob(item table.Item) bool {
	kind, _ := pack.KindOf(item.Partition)
	mayBeBlob := kind == pack.RejectText || kind == pack.RunRecord || kind == pack.State
	return item.IsHead() && (kind == pack.Segment || mayBeBlob && item.Version == 0)
}

// Holding returns the keys of the items that hold some bytes, in their keys or in their data, be that compressed or in parts.
func Holding(t testing.TB, db table.DB, text string) (keys []table.Key) {
	t.Helper()
	zstd := []byte{0x28, 0xb5, 0x2f, 0xfd}
	each(t, db, func(item table.Item) {
		content := slices.Concat([]byte(item.Partition+" "+item.Sort+" "+item.Time), item.Data)
		if isBlob(item) {
			blob, err := table.ReadBlob(t.Context(), db, item)
			must.Succeed(t, err)
			item.Data = blob.Data
		}
		start := bytes.Index(item.Data, zstd)
		if start > 0 {
			expanded, _ := pack.Kind{Version: math.MaxUint8}.Expand(item.Data[start-1:]) // a flow has more behind its edges, which name no key
			content = append(content, expanded...)
		}
		if bytes.Contains(content, []byte(text)) {
			keys = append(keys, item.Key)
		}
	})
	return keys
}
