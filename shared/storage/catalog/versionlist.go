package catalog

import (
	"context"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Cursor is the version's place in the order of VersionsAfter.
func (v Version) Cursor() string { return v.key().Sort }

// VersionsAfter visits all versions, in order from behind a Cursor, until visit returns false.
func VersionsAfter(ctx context.Context, r table.Reader, after string, visit func(Version) bool) error {
	rng := versionRange("")
	rng.From, rng.Limit = max(rng.From, after), 128
	return table.Each(ctx, r, []table.Range{rng}, func(item table.Item) (bool, error) {
		v, err := pack.Unmarshal[Version](pack.ScriptVersion, item.Data)
		return err == nil && (item.Sort == after || visit(v)), err
	})
}
