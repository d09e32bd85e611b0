package cli

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"etlog/cmd/etlog/render"

	"github.com/agnivade/levenshtein"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
)

// suggest follows an answer that says nothing about the selection itself. It points out a column
// or script that was logged under a like name. The answer stands without it, so faults are dropped.
func (a *app) suggest(ctx context.Context, s *selection) {
	if s.region != nil {
		a.suggestColumns(ctx, s.region)
	}
	if script := *s.parameters["script"]; script != "" {
		a.suggestScripts(ctx, script)
	}
}

const mostSuggestions = 5

func (a *app) suggestColumns(ctx context.Context, region *lineage.Region) {
	asked := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(region.FieldNames(), positions.MatchString))))
	var schema catalog.Dataset
	if len(asked) == 0 || a.fetch(ctx, get("schema", url.Values{"dataset": {region.Dataset}}), &schema) != nil {
		return
	}
	var logged []string
	for _, c := range schema.Columns {
		logged = append(logged, c.Name)
	}
	known := func(name string) bool {
		return slices.ContainsFunc(logged, func(other string) bool {
			return overlaps(naming.Fold(schema.Name, name), naming.Fold(schema.Name, other))
		})
	}
	// A region reads "a,b" both as one name and as two.
	joined := func(name string) bool { return len(asked) > 1 && strings.Contains(name, ",") }
	if slices.ContainsFunc(asked, func(name string) bool { return joined(name) && known(name) }) {
		return
	}
	for _, name := range asked {
		if joined(name) || known(name) {
			continue
		}
		if near := nearest(name, logged); near != nil {
			a.notef("No column is known as %s. Did you mean %s?", name, strings.Join(near, " or "))
		} else if logged != nil && !schema.MoreColumns {
			a.notef("No column is known as %s. The log names %s.", name, render.Shorten(strings.Join(logged, ", "), 200))
		}
	}
}

// overlaps reports whether two fields are one, or one is a path below the other.
func overlaps(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

// nearest returns the names that take the fewest slips to reach, if those are few. Case is no slip.
func nearest(asked string, names []string) (near []string) {
	fewest := min(1+len(asked)/4, 3, len(asked)-1)
	for _, name := range names {
		switch slips := levenshtein.ComputeDistance(strings.ToLower(asked), strings.ToLower(name)); {
		case slips < fewest:
			fewest, near = slips, []string{name}
		case slips == fewest && len(near) < mostSuggestions:
			near = append(near, name)
		}
	}
	return near
}

// suggestScripts helps those who type a script as tables and trees shorten it.
func (a *app) suggestScripts(ctx context.Context, asked string) {
	var versions query.List[catalog.Version]
	if a.fetch(ctx, get("versions", url.Values{"q": {asked}, "limit": {strconv.Itoa(query.MaxLimit)}}), &versions) != nil {
		return
	}
	scripts := map[string]bool{}
	for _, v := range versions.Items {
		scripts[v.Script] = true
	}
	if near := slices.Sorted(maps.Keys(scripts)); near != nil && !scripts[strings.TrimSpace(asked)] {
		a.notef("--script takes a whole URI. Did you mean %s?", strings.Join(near[:min(len(near), mostSuggestions)], " or "))
	}
}
