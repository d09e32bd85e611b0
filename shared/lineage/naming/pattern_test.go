package naming_test

import (
	"slices"
	"strings"
	"testing"

	"etlog/shared/lineage/naming"
)

var matches = []struct{ pattern, dataset, want string }{
	{"s3://b/d/*.csv", "s3://b/d/p1.csv", "covers"},
	{"s3://b/d/*.csv", "s3://b/d/p1.json", "apart"},
	{"s3://b/d/*.csv", "s3://b/d/old/p1.csv", "apart"},
	{"s3://b/d/*.csv", "s3://b/d/p*", "overlaps"},
	{"s3://b/d/*.csv", "s3://b/d/*.json", "apart"},
	{"s3://b/dt=*", "s3://b/dt=1/part-0", "covers"},
	{"s3://b/*/users.csv", "s3://b/monday", "overlaps"},
	{"s3://b/**/*.csv", "s3://b/a/b/c.csv", "covers"},
	{"s3://b/**/*.csv", "s3://b/c.csv", "covers"},
	{"s3://b/**/*.csv", "s3://b/a/c.json", "apart"},
	{"s3://b/**/*.csv", "s3://b/a", "overlaps"},
	{"hdfs://nn/2024/{01,02/1?}/x", "hdfs://nn/2024/02/15/x", "covers"},
	{"hdfs://nn/2024/{01,02/1?}/x", "hdfs://nn/2024/03/x", "apart"},
	{"file:///d/p[!0-4].csv", "file:///d/p7.csv", "covers"},
	{"file:///d/p[!0-4].csv", "file:///d/p3.csv", "apart"},
	{"bigquery/p.d.events_*", "bigquery/p.d.events_20250304", "covers"},
	{"bigquery/p.d.events_*", "bigquery/p.d.events_eu$20250304", "covers"},
	{"bigquery/p.d.events_2024*", "bigquery/p.d.events_20250304", "apart"},
	{"bigquery/p.d.events_2024*", "bigquery/p.d.events_*", "overlaps"},
}

func TestPatternsOverlapWhatTheyMatch(t *testing.T) {
	for _, c := range matches {
		overlaps, covers := naming.ParsePattern(c.pattern).Match(c.dataset)
		got := map[[2]bool]string{{true, true}: "covers", {true, false}: "overlaps", {false, false}: "apart"}[[2]bool{overlaps, covers}]
		if got != c.want || !naming.IsPattern(c.pattern) {
			t.Errorf("%s and %s: %s, want %s", c.pattern, c.dataset, got, c.want)
		}
	}
	for _, name := range []string{"https://example.com/a?b=*", "postgres://db:5432/a.b.*", "hdfs://nn/${DAY}/x", "s3://b/***/x", "kafka://k:9092/a*"} {
		if naming.IsPattern(name) {
			t.Errorf("%s is taken for a pattern", name)
		}
	}
}

// The catalog finds a pattern's matches by their prefix, and a dataset's patterns by their anchor.
func FuzzPatternsAreFoundFromBothSides(f *testing.F) {
	for _, c := range matches {
		f.Add(c.pattern, c.dataset)
	}
	f.Fuzz(func(t *testing.T, pattern, dataset string) {
		pattern, dataset = naming.Dataset(pattern), naming.Dataset(dataset)
		if !naming.IsPattern(pattern) {
			return
		}
		anchor, prefix := naming.Anchor(pattern), naming.PartsPrefix(pattern)
		_, covers := naming.ParsePattern(pattern).Match(dataset)
		if !covers || !strings.HasPrefix(dataset, prefix) || !strings.HasPrefix(pattern, "s3://b/") || strings.Count(dataset, "/") > 60 {
			return
		}
		if !slices.Contains(naming.Anchors(dataset), anchor) {
			t.Errorf("%q covers %q, which does not lead to %q", pattern, dataset, anchor)
		}
	})
}
