package catalog

import (
	"context"
	"slices"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// FillTargets adds to some runs the datasets that the catalog says they wrote.
func FillTargets(ctx context.Context, r table.Reader, runs []Run) error {
	type runOfName struct{ partition, id string }
	var ranges []table.Range
	byID := map[runOfName]*Run{}
	for i := range runs {
		targets := ties(runs[i].Name, targetTie)
		ranges = append(ranges, targets)
		byID[runOfName{targets.Partition, runs[i].id()}] = &runs[i]
	}
	return table.Each(ctx, r, slices.Compact(ranges), func(item table.Item) (bool, error) {
		t, err := pack.Unmarshal[tie](pack.RunLink, item.Data)
		run := byID[runOfName{item.Partition, t.Run}]
		if run != nil && !slices.Contains(run.Targets, t.Target) {
			run.Targets = append(run.Targets, t.Target)
		}
		return true, err
	})
}
