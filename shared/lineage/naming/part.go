package naming

import "strings"

// Some datasets are parts of others: a file of its directory, and a BigQuery partition of its table.

// partitionOf returns the table of a name such as orders$20250304.
func partitionOf(dataset string) (table string, ok bool) {
	if !inBigQuery(dataset) {
		return "", false
	}
	table, _, ok = strings.Cut(dataset, "$")
	return table, ok
}

// Nests reports whether a dataset may have parts, or be one.
func Nests(dataset string) bool {
	s := systemOf(dataset)
	return s.family == Files || s.family == Other || inBigQuery(dataset)
}

// Containers lists the datasets of which this one is a part, nearest first.
func Containers(dataset string) []string {
	if table, ok := partitionOf(dataset); ok {
		return []string{table}
	}
	if !Nests(dataset) || inBigQuery(dataset) {
		return nil
	}
	const most = 64 // deeper than any real directory
	parents := Parents(dataset)
	return parents[max(0, len(parents)-most):]
}

// PartsPrefix returns what the names of a dataset's parts start with, or of all that a pattern may match.
// The dataset must be one that Nests.
func PartsPrefix(dataset string) string {
	wildcard := firstWildcard(dataset)
	switch {
	case wildcard >= 0:
		return dataset[:wildcard]
	case inBigQuery(dataset):
		return dataset + "$"
	}
	return strings.TrimSuffix(dataset, "/") + "/"
}
