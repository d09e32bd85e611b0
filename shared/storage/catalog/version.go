package catalog

import (
	"context"
	"strings"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Version says that a version of a script wrote a dataset.
type Version struct {
	Script  string `json:"script"`
	Version string `json:"version"`
	Target  string `json:"target"`
}

func (v Version) key() table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.ScriptVersion.Partition, Sort: table.Ordered(v.Version, v.Script, v.Target)}
}

// Versions visits the versions with a prefix, in order, until visit returns false.
func Versions(ctx context.Context, r table.Reader, prefix string, visit func(Version) bool) error {
	return table.Each(ctx, r, []table.Range{versionRange(prefix)}, func(item table.Item) (bool, error) {
		v, err := pack.Unmarshal[Version](pack.ScriptVersion, item.Data)
		return err == nil && (!strings.HasPrefix(v.Version, prefix) || visit(v)), err
	})
}

func versionRange(prefix string) table.Range {
	r := table.Prefix(table.Catalog, pack.ScriptVersion.Partition, table.Clip(prefix))
	r.Limit = 4
	return r
}
