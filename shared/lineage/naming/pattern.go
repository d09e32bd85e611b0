package naming

import (
	"path"
	"slices"
	"strings"

	"etlog/shared/lineage/secret"
)

// IsPattern reports whether a name stands for all that it matches: a glob of files, or a BigQuery wildcard table.
func IsPattern(dataset string) bool { return firstWildcard(dataset) >= 0 }

// firstWildcard returns where a pattern stops being literal, or -1 for any other name.
func firstWildcard(dataset string) int {
	if !strings.ContainsAny(dataset, "*?[{") {
		return -1
	}
	scheme, _, name := Split(dataset)
	isFile := FamilyOf(dataset) == Files && !strings.HasPrefix(scheme, "http")
	if !isFile && scheme != "" || !Nests(dataset) || strings.Contains(name, secret.Mask) {
		return -1
	}
	for i, c := range name {
		switch {
		case c == '*',
			isFile && c == '?',
			isFile && c == '[' && strings.Contains(name[i:], "]"),
			isFile && c == '{' && hasChoices(name[i:]):
			return len(dataset) - len(name) + i
		}
	}
	return -1
}

func hasChoices(text string) bool {
	_, choices, _ := cutBraces(text)
	return choices != nil
}

// cutBraces cuts a text around its first {a,b}. There are no choices if it has none.
func cutBraces(text string) (before string, choices []string, after string) {
	before, rest, _ := strings.Cut(text, "{")
	list, after, closed := strings.Cut(rest, "}")
	if !closed || !strings.Contains(list, ",") {
		return text, nil, ""
	}
	return before, strings.Split(list, ","), after
}

// Anchor returns the directory, or BigQuery dataset, in which a pattern's wildcards begin.
func Anchor(pattern string) string {
	literal := PartsPrefix(pattern)
	separators := "/"
	if inBigQuery(pattern) {
		separators = "/."
	}
	return literal[:strings.LastIndexAny(literal, separators)]
}

// Anchors lists where the patterns that match a dataset may have their Anchor.
func Anchors(dataset string) []string {
	if inBigQuery(dataset) {
		return []string{Anchor(dataset)}
	}
	return Containers(dataset)
}

// A Pattern is a name for which IsPattern holds, ready for matching.
type Pattern struct {
	choices [][]string // each as its path's components
}

// maxChoices bounds the spelling out of braces. Any beyond it match like a star.
const maxChoices = 256

// ParsePattern prepares a pattern. Any other name gives one that matches only itself and its parts.
func ParsePattern(pattern string) Pattern {
	table, isPartition := partitionOf(pattern)
	if isPartition {
		pattern = table
	}
	var p Pattern
	for todo := []string{pattern}; len(todo) > 0; todo = todo[1:] {
		before, choices, after := cutBraces(todo[0])
		if choices == nil {
			p.choices = append(p.choices, strings.Split(todo[0], "/"))
		}
		if len(p.choices)+len(todo)+len(choices) > maxChoices && choices != nil {
			choices = []string{"*"}
		}
		for _, choice := range choices {
			todo = append(todo, before+choice+after)
		}
	}
	return p
}

// Match reports whether the pattern and a dataset may share data, and whether all of the dataset lies within the pattern.
// The dataset may be a directory, or a pattern too.
func (p Pattern) Match(dataset string) (overlaps, covers bool) {
	for _, theirs := range ParsePattern(dataset).choices {
		for _, ours := range p.choices {
			some, all := matchPath(ours, theirs)
			overlaps = overlaps || some
			covers = covers || all
		}
	}
	return overlaps, covers && !IsPattern(dataset)
}

// matchPath is Match for the components of two paths.
func matchPath(pattern, name []string) (overlaps, covers bool) {
	for i, component := range pattern {
		switch {
		case i == len(name):
			return true, false // the pattern goes on below a directory
		case component == "**":
			last := pattern[len(pattern)-1]
			covers = slices.ContainsFunc(name[i:], func(part string) bool { return matchComponent(last, part) })
			return covers || path.Ext(name[len(name)-1]) == "", covers
		case name[i] == "**":
			return true, false
		case !matchComponent(component, name[i]):
			return false, false
		}
	}
	return true, true
}

// matchComponent reports whether some name matches both. Of two globs, it compares only the literal ends.
func matchComponent(pattern, name string) bool {
	const wildcards = "*?[]"
	switch {
	case pattern == name:
		return true
	case !strings.ContainsAny(name, "*?"):
		matches, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // a malformed pattern matches only itself
		return matches
	case !strings.ContainsAny(pattern, wildcards):
		return matchComponent(name, pattern)
	}
	start := func(glob string) string { return glob[:strings.IndexAny(glob, wildcards)] }
	end := func(glob string) string { return glob[strings.LastIndexAny(glob, wildcards)+1:] }
	return (strings.HasPrefix(start(pattern), start(name)) || strings.HasPrefix(start(name), start(pattern))) &&
		(strings.HasSuffix(end(pattern), end(name)) || strings.HasSuffix(end(name), end(pattern)))
}
