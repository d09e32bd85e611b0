package table

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// Size is the item's size in bytes as DynamoDB counts it: the name and value of every attribute.
func (i Item) Size() int {
	size := len(PartitionAttribute) + len(i.Partition) + len(SortAttribute) + len(i.Sort)
	if i.Time != "" {
		size += len(TimeAttribute) + len(i.Time)
	}
	if i.Version != 0 {
		size += len(VersionAttribute) + numberSize(i.Version)
	}
	if len(i.Data) > 0 {
		size += len(DataAttribute) + len(i.Data)
	}
	return size
}

// numberSize is a byte for the exponent and one for each significant pair of digits. n is not 0.
func numberSize(n int64) int {
	for n%100 == 0 {
		n /= 100
	}
	size := 1
	for ; n != 0; n /= 100 {
		size++
	}
	return size
}

func (k Key) check() error {
	switch {
	case !slices.Contains(Names, k.Table):
		return fmt.Errorf("unknown table %q", k.Table)
	case k.Partition == "" || k.Sort == "":
		return fmt.Errorf("%w: key %.40q, %.40q has an empty part", ErrLimit, k.Partition, k.Sort)
	}
	if err := checkText("partition key", k.Partition, MaxPartition); err != nil {
		return err
	}
	return checkText("sort key", k.Sort, MaxSort)
}

func (i Item) check() error {
	if err := i.Key.check(); err != nil {
		return err
	}
	size := i.Size()
	if size > MaxItem {
		return fmt.Errorf("%w: item %.40q, %.40q has %d bytes, and %d fit", ErrLimit, i.Partition, i.Sort, size, MaxItem)
	}
	return checkText("time", i.Time, MaxSort)
}

func (r Range) check() error {
	switch {
	case r.ByTime && r.Consistent:
		return fmt.Errorf("range of %.40q: the time index cannot be read consistently", r.Partition)
	case r.To != "" && r.From > r.To:
		return fmt.Errorf("range of %.40q: %.40q is after %.40q", r.Partition, r.From, r.To)
	case r.Limit < 0:
		return fmt.Errorf("range of %.40q: negative limit", r.Partition)
	case r.After != nil && r.Position(*r.After) == "":
		return fmt.Errorf("range of %.40q: the item to resume after has no position", r.Partition)
	}
	for _, bound := range []string{r.From, r.To} {
		if err := checkText("bound", bound, MaxSort); err != nil {
			return err
		}
	}
	start := Item{Key: Key{Table: r.Table, Partition: r.Partition, Sort: End}}
	if r.After != nil {
		start.Sort, start.Time = r.After.Sort, r.After.Time
	}
	return start.check()
}

func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return fmt.Errorf("%w: %s %.40q has %d bytes, and %d fit", ErrLimit, what, text, len(text), limit)
	case !utf8.ValidString(text):
		return fmt.Errorf("%w: %s %.40q is not UTF-8", ErrLimit, what, text)
	}
	return nil
}
