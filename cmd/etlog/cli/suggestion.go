package cli

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	etlog "etlog/clients/go"

	"etlog/shared/query"
	"etlog/shared/storage/catalog"
)

// remark prints what a reply says beside its answer.
func (a *app) remark(r etlog.Remarks) {
	for _, note := range r.Notes {
		a.notef("%s", note)
	}
	for _, u := range r.Unknown {
		switch {
		case len(u.Near) > 0:
			a.notef("No %s is known as %s. Did you mean %s?", u.Kind, u.Name, strings.Join(u.Near, " or "))
		case len(u.Logged) > 0:
			a.notef("No %s is known as %s. The log names %s.", u.Kind, u.Name, strings.Join(u.Logged, ", "))
		default:
			a.notef("No %s is known as %s.", u.Kind, u.Name)
		}
	}
}

const mostSuggestions = 5

// nearest returns the names that a slip in one may have meant, or nil.
func nearest(asked string, names []string) []string {
	return append([]string(nil), query.Nearest(asked, names)...)
}

// suggestScripts helps those who type a script as tables and trees shorten it. The answer stands without it, so faults are dropped.
func (a *app) suggestScripts(ctx context.Context, s *selection) {
	asked := *s.parameters["script"]
	if asked == "" {
		return
	}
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
