//go:build integration

package integration

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"etlog/shared/sql"
	"etlog/shared/testing/must"
)

// directSources lists for each column that has any its direct sources, as table.column in lower case.
func directSources(w *sql.Write) map[string][]string {
	found := map[string][]string{}
	for _, c := range w.Columns {
		var names []string
		for _, in := range c.Inputs {
			if !in.Indirect {
				names = append(names, strings.ToLower(filepath.Base(w.Sources[in.Source].Dataset)+"."+in.Column))
			}
		}
		if names != nil {
			slices.Sort(names)
			found[strings.ToLower(c.Name)] = slices.Compact(names)
		}
	}
	return found
}

func TestColumnLineageIsThatOfSqlglot(t *testing.T) {
	bin := virtualEnvironment(t, "sqlglot/requirements.txt")
	for _, suite := range []struct {
		kind, argument string
		queries        int
	}{{"tpc", filepath.Dir(bin), 22 + 99}, {"generated", "100", 100}} {
		reference := exec.Command(filepath.Join(bin, "python"), "sqlglot/reference.py", suite.kind, suite.argument)
		reference.Stderr = os.Stderr
		lines := slices.Collect(bytes.Lines(must.Value(reference.Output())))
		if len(lines) != suite.queries {
			t.Errorf("%s has %d queries, want %d", suite.kind, len(lines), suite.queries)
		}
		for _, line := range lines {
			var c struct {
				Name    string              `json:"name"`
				Script  string              `json:"script"`
				Columns map[string][]string `json:"columns"`
			}
			must.Succeed(t, json.Unmarshal(line, &c))
			r := must.Value(sql.Analyze(c.Script, sql.Options{Database: "test://db"}))
			if r.Warnings != nil {
				t.Errorf("%s is not understood: %v", c.Name, r.Warnings)
			} else if diff := cmp.Diff(c.Columns, directSources(r.Query)); diff != "" {
				t.Errorf("%s (-sqlglot +etlog):\n%s", c.Name, diff)
			}
		}
	}
}
