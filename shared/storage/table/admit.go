package table

import "fmt"

// A driver admits a whole call before it touches storage, so a call that breaks a limit writes nothing.

// AdmitKeys checks the keys of a Get or Delete and returns each once.
func AdmitKeys(keys []Key) ([]Key, error) {
	distinct := make([]Key, 0, len(keys))
	seen := make(map[Key]bool, len(keys))
	for _, key := range keys {
		if err := key.check(); err != nil {
			return nil, err
		}
		if !seen[key] {
			seen[key] = true
			distinct = append(distinct, key)
		}
	}
	return distinct, nil
}

// AdmitPut checks the items of a Put and returns them as they will be stored: the last of each key, without Version.
func AdmitPut(items []Item) ([]Item, error) {
	return admit(items, func(int64) int64 { return 0 })
}

// AdmitSwap checks the items of a Swap and returns them as they will be stored, with the next Version.
func AdmitSwap(items []Item) ([]Item, error) {
	next, err := admit(items, func(version int64) int64 { return version + 1 })
	if err == nil && len(next) < len(items) {
		return nil, fmt.Errorf("a swap of %d items has only %d different keys", len(items), len(next))
	}
	return next, err
}

// AdmitRanges checks the ranges of a Query.
func AdmitRanges(ranges []Range) error {
	for _, r := range ranges {
		if err := r.check(); err != nil {
			return err
		}
	}
	return nil
}

func admit(items []Item, version func(int64) int64) ([]Item, error) {
	stored := make([]Item, 0, len(items))
	index := make(map[Key]int, len(items))
	for _, item := range items {
		item.Version = version(item.Version)
		if err := item.check(); err != nil {
			return nil, err
		}
		if i, seen := index[item.Key]; seen {
			stored[i] = item
			continue
		}
		index[item.Key] = len(stored)
		stored = append(stored, item)
	}
	return stored, nil
}

// Keys returns the key of each item.
func Keys(items []Item) []Key {
	keys := make([]Key, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	return keys
}
