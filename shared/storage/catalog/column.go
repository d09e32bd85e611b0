package catalog

import (
	"cmp"
	"slices"

	"etlog/shared/lineage"
)

// addColumns keeps the first columns by name and type, so the order of calls makes no difference.
func (d *Dataset) addColumns(other Dataset) (changed bool) {
	const most, longest = 500, 200
	more := d.MoreColumns || other.MoreColumns
	columns := slices.DeleteFunc(slices.Concat(d.Columns, other.Columns), func(c lineage.ColumnType) bool {
		long := len(c.Name)+len(c.Type) > longest
		more = more || long
		return long || c.Name == "" || c.Type == ""
	})
	slices.SortFunc(columns, func(a, b lineage.ColumnType) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type))
	})
	columns = slices.Compact(columns)
	if len(columns) > most {
		columns, more = columns[:most], true
	}
	changed = more != d.MoreColumns || !slices.Equal(columns, d.Columns)
	d.Columns, d.MoreColumns = columns, more
	return changed
}
