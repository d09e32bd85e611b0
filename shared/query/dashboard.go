package query

import (
	"context"

	"etlog/shared/lineage"
)

// Dashboard is an affected use of data outside the pipeline, such as an exposure of dbt.
type Dashboard struct {
	Dataset string   `json:"dataset"`
	Owners  []string `json:"owners" nullable:"false" doc:"Those to tell. Where it names none, those of the script that defines it."`
}

// dashboards returns those among some nodes, in their order.
func (v *view) dashboards(ctx context.Context, nodes []*node) (all []Dashboard, err error) {
	var names []string
	seen := map[string]bool{}
	for _, n := range nodes {
		if n.Type == lineage.Dashboard && !seen[n.Dataset] {
			seen[n.Dataset] = true
			names = append(names, n.Dataset)
		}
	}
	if names == nil {
		return nil, nil
	}
	profiles, err := v.profiles(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		all = append(all, Dashboard{name, profiles[name].owners("")})
	}
	return all, nil
}
