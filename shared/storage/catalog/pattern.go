package catalog

import (
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// The name of a file does not lead to the globs that match it. So patterns are listed once more, under their anchors.

type storedPattern struct {
	Name string `json:"dataset"`
}

// patternKey is where a dataset is listed if it is a pattern.
func patternKey(name string) table.Key {
	var anchor string
	if naming.IsPattern(name) {
		anchor = naming.Anchor(name)
	}
	return table.Key{Table: table.Catalog, Partition: pack.Pattern.Partition, Sort: table.Digest(anchor) + table.Digest(name)}
}

// listPattern adds the change that lists a dataset, if it is a pattern.
func listPattern(changes table.Changes, name string) {
	if naming.IsPattern(name) {
		changes[patternKey(name)] = insert(pack.Pattern, storedPattern{name}, "")
	}
}

// A patternIndex holds the logged patterns that one question has read. The zero value is empty.
//
// Most logs have few, and one read gets them all. If there turn out to be more, each anchor is read on its own.
type patternIndex struct {
	byAnchor map[string]map[string]naming.Pattern
	// count rises with everything that is learned.
	count int

	started, many bool
	items         int
	read          map[string]bool // the anchors, once there are many
}

const fewPatterns = 200

// missing returns the ranges that have yet to be read for the patterns that may match a dataset, and counts them as read.
func (x *patternIndex) missing(dataset string) (ranges []table.Range) {
	if !x.started {
		x.started = true
		return []table.Range{{Table: table.Catalog, Partition: pack.Pattern.Partition, Limit: fewPatterns}}
	}
	if !x.many {
		return nil
	}
	for _, anchor := range naming.Anchors(dataset) {
		if !x.read[anchor] {
			x.read[anchor] = true
			ranges = append(ranges, table.Prefix(table.Catalog, pack.Pattern.Partition, table.Digest(anchor)))
		}
	}
	return ranges
}

func (x *patternIndex) enter(item table.Item) (more bool, err error) {
	p, err := pack.Unmarshal[storedPattern](pack.Pattern, item.Data)
	if err != nil {
		return false, err
	}
	x.add(p.Name)
	x.items++
	if x.items == fewPatterns {
		x.many, x.read = true, map[string]bool{}
		x.count++
		return false, nil
	}
	return true, nil
}

func (x *patternIndex) add(name string) {
	anchor := naming.Anchor(name)
	if _, known := x.byAnchor[anchor][name]; known {
		return
	}
	if x.byAnchor == nil {
		x.byAnchor = map[string]map[string]naming.Pattern{}
	}
	if x.byAnchor[anchor] == nil {
		x.byAnchor[anchor] = map[string]naming.Pattern{}
	}
	x.byAnchor[anchor][name] = naming.ParsePattern(name)
	x.count++
}

// matching returns the known patterns that overlap a dataset, and do not lie inside it.
func (x *patternIndex) matching(dataset string) (names []string) {
	if len(x.byAnchor) == 0 {
		return nil
	}
	for _, anchor := range naming.Anchors(dataset) {
		for name, pattern := range x.byAnchor[anchor] {
			overlaps, _ := pattern.Match(dataset)
			if overlaps {
				names = append(names, name)
			}
		}
	}
	return names
}
