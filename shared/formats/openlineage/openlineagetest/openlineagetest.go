// Package openlineagetest gives tests and benchmarks OpenLineage events as real tools send them.
package openlineagetest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"etlog/shared/lineage/jsonstream"
	"etlog/shared/testing/must"
)

func root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../../../..")
}

// Recorded returns the files that match a pattern among the recordings and schemas beside the checkout.
// There are none where those are absent.
func Recorded(pattern string) []string {
	files, _ := filepath.Glob(filepath.Join(root(), "../shared/data/openlineage", pattern)) // the pattern is a constant
	return files
}

// Events returns the project's own sample events, and all valid recorded ones.
func Events(t testing.TB) (events [][]byte) {
	t.Helper()
	for _, file := range append(Recorded("*/*.json*"), filepath.Join(root(), "events/openlineage/nightly.jsonl")) {
		name := filepath.Base(file)
		if filepath.Base(filepath.Dir(file)) != "schema" && !strings.Contains(name, ".template.") && !strings.HasPrefix(name, "invalid") {
			events = append(events, In(t, file)...)
		}
	}
	return events
}

// In returns the events of a file.
func In(t testing.TB, file string) (events [][]byte) {
	t.Helper()
	text := must.Value(os.ReadFile(filepath.Clean(file)))
	for values := jsonstream.Split(text); values.Next(); {
		event, err := values.Value()
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		events = append(events, event)
	}
	return events
}
