package table_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
)

func TestMergeLosesNoChangeAmongWritersWithStaleReads(t *testing.T) {
	db := tabletest.Lagging(tabletest.SQLite(t), 1)
	key := table.Key{Table: table.Catalog, Partition: "p", Sort: "set"}
	var writers errgroup.Group
	for member := range byte(32) {
		writers.Go(func() error {
			return table.Merge(t.Context(), db, table.Changes{key: func(item *table.Item) (bool, error) {
				absent := !slices.Contains(item.Data, member%16)
				item.Data = append(slices.Clone(item.Data), member%16)
				return absent, nil
			}})
		})
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
	found, err := table.Find(t.Context(), db, []table.Key{key}, true)
	members := slices.Compact(slices.Sorted(slices.Values(found[key].Data)))
	if err != nil || len(members) != 16 || found[key].Version != 16 {
		t.Errorf("after %d swaps the set is %v, want 16 members in 16 swaps (%v)", found[key].Version, found[key].Data, err)
	}
}

func TestBlobsOfAnySizeComeBackWholeWhileReplicasLag(t *testing.T) {
	db := tabletest.Lagging(tabletest.SQLite(t), 2)
	var stored, read []table.Blob
	for i, size := range []int{0, 1, 280 << 10, 280<<10 + 1, 3 << 20} {
		blob := table.Blob{Table: table.Targets, Partition: string(rune('a' + i))}
		read, blob.Data = append(read, blob), make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(blob.Data)
		stored = append(stored, blob)
	}
	if err := errors.Join(table.PutBlobs(t.Context(), db, stored), table.GetBlobs(t.Context(), db, read)); err != nil {
		t.Fatal(err)
	}
	for i, blob := range stored {
		if !bytes.Equal(read[i].Data, blob.Data) {
			t.Errorf("%d bytes came back as %d others", len(blob.Data), len(read[i].Data))
		}
	}
	if err := table.GetBlobs(t.Context(), db, []table.Blob{{Table: table.Targets, Partition: "z"}}); !errors.Is(err, table.ErrMissing) {
		t.Errorf("a blob that was never stored gives %v", err)
	}
}

func TestContendStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	attempts := 0
	err := table.Contend(ctx, "an item", func() (bool, error) {
		attempts++
		if attempts == 3 {
			cancel()
		}
		return false, nil
	})
	if !errors.Is(err, context.Canceled) || attempts != 3 {
		t.Errorf("it ended after %d attempts with %v", attempts, err)
	}
}
