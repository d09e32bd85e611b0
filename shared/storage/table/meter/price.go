package meter

import "etlog/shared/storage/table"

// The bytes that one capacity unit pays for.
const (
	writeUnit = 1 << 10
	readUnit  = 4 << 10
)

// units rounds up, and charges one even for nothing.
func units(size, unit int) float64 {
	return float64(max(1, (size+unit-1)/unit))
}

func readUnits(size int, consistent bool) float64 {
	if consistent {
		return units(size, readUnit)
	}
	return units(size, readUnit) / 2
}

// footprint is all that an item's price depends on. The zero value stands for no item.
type footprint struct {
	size int
	time string
}

func footprintOf(item table.Item) footprint { return footprint{item.Size(), item.Time} }

// footprints has an entry for every key, whether or not it is among the items found.
func footprints(keys []table.Key, found []table.Item) map[table.Key]footprint {
	all := make(map[table.Key]footprint, len(keys))
	for _, key := range keys {
		all[key] = footprint{}
	}
	for _, item := range found {
		all[item.Key] = footprintOf(item)
	}
	return all
}

// replace prices a write that takes effect.
func (f footprint) replace(next footprint) float64 {
	return f.tableUnits(next) + f.indexUnits(next)
}

// tableUnits is due even when a condition fails.
func (f footprint) tableUnits(next footprint) float64 {
	return units(max(f.size, next.size), writeUnit)
}

// indexUnits prices the time index, where an entry that moves is a delete and a put.
// An identical rewrite is charged too, which errs on the dear side.
func (f footprint) indexUnits(next footprint) float64 {
	if f.time != "" && f.time == next.time {
		return f.tableUnits(next)
	}
	total := 0.0
	for _, entry := range []footprint{f, next} {
		if entry.time != "" {
			total += units(entry.size, writeUnit)
		}
	}
	return total
}
