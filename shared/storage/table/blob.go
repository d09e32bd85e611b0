package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Blob is a value of any size with a partition of its own.
type Blob struct {
	Table     Name
	Partition string
	Data      []byte
	// Version counts the swaps of the blob. GetBlobs sets it.
	Version int64
}

// ErrMissing means that a blob is not stored, or not whole.
var ErrMissing = errors.New("is missing")

const (
	partSize   = 280 << 10
	digestSize = 16
)

// Head is the key of a blob's first item, which counts its further parts and, if there are any, names them by their content.
// So two writers of one blob cannot mix their parts, even if they compressed it differently.
func (b Blob) Head() Key { return Key{b.Table, b.Partition, "0"} }

func (b Blob) part(digest string, i int) Key {
	return Key{b.Table, b.Partition, digest + strconv.Itoa(i)}
}

// The name of a blob's parts starts with its version, in this many digits.
const versionDigits = 4

// items cuts blobs into their heads, and the further parts of the version so many steps on.
func items(blobs []Blob, steps int64) (heads, parts []Item) {
	for _, b := range blobs {
		first := min(len(b.Data), partSize)
		rest := slices.Collect(slices.Chunk(b.Data[first:], partSize))
		head := binary.AppendUvarint(make([]byte, 0, first+1), uint64(len(rest)))
		if len(rest) > 0 {
			digest := fmt.Sprintf("%0*x%s", versionDigits, b.Version+steps, Digest(string(b.Data)))[:digestSize]
			head = append(head, digest...)
			for i, data := range rest {
				parts = append(parts, Item{Key: b.part(digest, i), Data: data})
			}
		}
		heads = append(heads, Item{Key: b.Head(), Version: b.Version, Data: append(head, b.Data[:first]...)})
	}
	return heads, parts
}

// PutBlobs stores new blobs. A head never appears before its parts.
func PutBlobs(ctx context.Context, db DB, blobs []Blob) error {
	heads, parts := items(blobs, 0)
	if err := db.Put(ctx, parts); err != nil {
		return err
	}
	return db.Put(ctx, heads)
}

// SwapBlobs stores those blobs that still have their Version, each in one step. It returns the heads of the others.
func SwapBlobs(ctx context.Context, db DB, blobs []Blob) (lost []Key, err error) {
	heads, parts := items(blobs, 1)
	if err := db.Put(ctx, parts); err != nil {
		return nil, err
	}
	if lost, err = db.Swap(ctx, heads); err != nil {
		return nil, err
	}
	return lost, TrimBlobs(ctx, db, blobs)
}

// TrimBlobs deletes the parts that swaps have left behind. Those of a swap that may yet succeed stay.
func TrimBlobs(ctx context.Context, db DB, blobs []Blob) error {
	var stale []Key
	heads := map[string]Item{}
	ranges := make([]Range, len(blobs))
	for i, b := range blobs {
		ranges[i] = Range{Table: b.Table, Partition: b.Partition, Consistent: true}
	}
	err := Each(ctx, db, ranges, func(item Item) (bool, error) {
		if item.IsHead() { // which sorts first
			heads[item.Partition] = item
			return true, nil
		}
		head := heads[item.Partition]
		_, digest, _, err := readHead(head)
		version, _ := strconv.ParseInt(ClipTo(item.Sort, versionDigits), 16, 64)
		if err == nil && head.Version > 0 && version <= head.Version && ClipTo(item.Sort, digestSize) != digest {
			stale = append(stale, item.Key)
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	return db.Delete(ctx, stale)
}

// IsHead tells a blob's head from its further parts.
func (k Key) IsHead() bool { return k.Sort == Blob{}.Head().Sort }

func readHead(head Item) (parts int, digest string, data []byte, err error) {
	count, n := binary.Uvarint(head.Data)
	switch {
	case n <= 0 || count > 0 && (len(head.Data) < n+digestSize || count > 1<<10):
		return 0, "", nil, fmt.Errorf("the start of %s %w", head.Partition, ErrMissing)
	case count == 0:
		return 0, "", head.Data[n:], nil
	}
	return int(count), string(head.Data[n : n+digestSize]), head.Data[n+digestSize:], nil
}

// GetBlobs fills in the Data of blobs that something points to, and so must exist.
func GetBlobs(ctx context.Context, r Reader, blobs []Blob) error {
	keys := make([]Key, len(blobs))
	for i, b := range blobs {
		keys[i] = b.Head()
	}
	heads, err := findAll(ctx, r, keys)
	if err != nil {
		return err
	}
	for i, b := range blobs {
		if blobs[i], err = ReadBlob(ctx, r, heads[b.Head()]); err != nil {
			return err
		}
	}
	return nil
}

// ReadBlob returns the blob that has a head, or the one that has been swapped in for it meanwhile.
func ReadBlob(ctx context.Context, r Reader, head Item) (Blob, error) {
	count, digest, data, err := readHead(head)
	b := Blob{head.Table, head.Partition, data, head.Version}
	if count == 0 {
		return b, err
	}
	keys := make([]Key, count)
	for i := range keys {
		keys[i] = b.part(digest, i)
	}
	parts, err := findAll(ctx, r, keys)
	if errors.Is(err, ErrMissing) {
		now, _ := r.Get(ctx, []Key{head.Key}, true)
		if len(now) == 1 && now[0].Version != head.Version {
			return ReadBlob(ctx, r, now[0])
		}
	}
	b.Data = slices.Clone(data)
	for _, key := range keys {
		b.Data = append(b.Data, parts[key].Data...)
	}
	return b, err
}

func findAll(ctx context.Context, r Reader, keys []Key) (map[Key]Item, error) {
	found, err := FindExpected(ctx, r, keys)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if _, ok := found[key]; !ok {
			return nil, fmt.Errorf("%s %w", key.Partition, ErrMissing)
		}
	}
	return found, nil
}

// FindExpected is Find for items that should exist. It reads cheaply first, and consistently what a lagging replica lacks.
func FindExpected(ctx context.Context, r Reader, keys []Key) (map[Key]Item, error) {
	found := make(map[Key]Item, len(keys))
	for _, consistent := range []bool{false, true} {
		items, err := r.Get(ctx, keys, consistent)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			found[item.Key] = item
		}
		keys = slices.DeleteFunc(slices.Clone(keys), func(key Key) bool { _, ok := found[key]; return ok })
		if len(keys) == 0 {
			break
		}
	}
	return found, nil
}
