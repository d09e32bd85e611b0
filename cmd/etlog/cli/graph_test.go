package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func hop(from, to string) string {
	return fmt.Sprintf(`{"timestamp":"2024-03-04T02:00:00Z","script":{"uri":"job.py"},"source":{"dataset":%q},"target":{"dataset":%q}}`, from, to)
}

func TestATreeShowsALoopOnceAndStaysNarrow(t *testing.T) {
	s := newShell(t)
	s.log(hop("a", "b"), hop("b", "a"))
	s.run("trace", "a").prints(
		"a",
		"└─ job.py, 2024-03-04 02:00Z",
		"   b",
		"   └─ job.py, 2024-03-04 02:00Z",
		"      a (shown elsewhere)")

	for i := range 50 {
		s.log(hop(fmt.Sprint("t", i), fmt.Sprint("t", i+1)))
	}
	tree := s.run("trace", "t0", "--direction", "down").exits(0).stdout
	for line := range strings.Lines(tree) {
		if len([]rune(line)) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	if hops := strings.Count(tree, "job.py"); hops != 50 || !strings.HasSuffix(tree, " t50\n") {
		t.Errorf("the tree has %d hops:\n%s", hops, tree)
	}
	s.run("trace", "t50", "--depth", "2").exits(0, "not whole", "depth 2")
}

func TestDiagramsKeepNamesAsText(t *testing.T) {
	s := newShell(t)
	s.log(strings.Replace(hop(`a"]; <b>\N`, "z"), "job.py", `j\u001b|`, 1))
	s.run("trace", "z", "--format", "dot").prints(
		"digraph lineage {", "  rankdir=LR;", "  node [shape=box];",
		`  n0 [label="z", style=bold];`,
		`  n1 [label="a\"]; <b>\\N"];`,
		`  n1 -> n0 [label="j\\x1b|, 2024-03-04 02:00Z"];`,
		"}")
	s.run("trace", "z", "--format", "mermaid").prints(
		"flowchart LR",
		`  n0["z"]`,
		`  n1["a#quot;]; #lt;b#gt;\N"]`,
		`  n1 -->|"j\x1b#124;, 2024-03-04 02:00Z"| n0`)
}

func TestImpactNeedsSomethingToStartFrom(t *testing.T) {
	s := newShell(t)
	s.run("ingest", pipeline).exits(0)
	s.run("impact").exits(2, "--version")
	s.run("impact", "--version", "e91b04e").exits(1, "Did you mean e91b04d?")
	s.run("impact", "--since", "2030-01-01").prints("Nothing that was logged matches, so nothing is affected.")
}

func TestAliasesAreSuggestedMadeAndRemoved(t *testing.T) {
	s := newShell(t).remote()
	s.log(hop("a", "s3://lake/raw/users.csv"), hop("s3://mirror/raw/users.csv", "b"))
	s.run("alias", "suggest").prints(
		"NAME                     DATASET                    WHY",
		"s3://lake/raw/users.csv  s3://mirror/raw/users.csv  they are the same table or path on two hosts")
	s.run("alias", "s3a://mirror/", "s3://lake/").exits(0, "s3://mirror is now another name of s3://lake")
	s.run("alias", "list").prints("NAME         DATASET    KIND", "s3://mirror  s3://lake  alias")
	s.run("sources", "b").prints("DATASET                  MATCH", "s3://lake/raw/users.csv  exact")
	s.run("alias", "remove", "s3://mirror").exits(0)
	s.run("sources", "b").prints("DATASET                    MATCH", "s3://mirror/raw/users.csv  exact")
	s.run("alias", "s3://mirror").exits(2)
}

func TestAnImpactThatIsCutOrMistypedFails(t *testing.T) {
	s := newShell(t)
	s.log(hop("a", "b"), hop("b", "c"), strings.Replace(hop("c", "d"), "job.py", "last.py", 1))
	if out := s.run("impact", "a", "--depth", "1").exits(1, "not whole").stdout; !strings.Contains(out, "2. last.py") {
		t.Errorf("the plan is not whole:\n%s", out)
	}
	s.run("impact", "a", "--depth", "1", "--json").exits(1, "not whole")
	s.run("impact", "a", "--depth", "3").exits(0)

	s.run("ingest", pipeline).exits(0)
	s.run("impact", "postgres://db/app.public.users", "--column", "emial").exits(1, "Did you mean email?")
}

func TestAYearOfFilesAndVersionsFitsAScreen(t *testing.T) {
	s := newShell(t)
	var year []string
	for day := range 365 {
		const move = `{"timestamp":%d,"script":{"uri":%q,"version":"v%03d"},"source":{"dataset":%q},"target":{"dataset":%q}}`
		at, file := 1704067200+day*86400, fmt.Sprintf("s3://lake/raw/%03d.csv", day)
		year = append(year, fmt.Sprintf(move, at, "land.py", 1, "feed", file), fmt.Sprintf(move, at+600, "load.py", day, file, "table"))
	}
	s.log(year...)
	s.run("impact", "--script", "land.py").prints(
		"Affected: 365 stores written, and 1 downstream.",
		"",
		"s3://lake/raw (365 files)",
		"└─ load.py@v364, 2024-01-01 00:10Z to 2024-12-30 00:11Z (365 versions)",
		"   table",
		"",
		"Rerun, in this order:",
		"  1. land.py (holds the fault: fix v001 first)",
		"  2. load.py")
}

func TestTheTrailOfARowThroughAReusedFileNamesNoOtherRow(t *testing.T) {
	s := newShell(t)
	for day := 1; day <= 3; day++ {
		const move, line = `{"timestamp":"2024-01-0%dT0%d:00:00Z","script":{"uri":"job.py"},"source":%s,"target":%s}`, `{"uri":"s3://b/f.csv","line":2}`
		row := func(table string) string { return fmt.Sprintf(`{"dataset":%q,"row":{"id":%d}}`, table, day) }
		s.log(fmt.Sprintf(move, day, 1, row("in"), line), fmt.Sprintf(move, day, 2, line, row("out")))
	}
	s.run("trace", "in", "--row", "id=1", "--direction", "down").prints(
		"in row id=1",
		"└─ job.py, 2024-01-01 01:00Z",
		"   s3://b/f.csv line 2",
		"   └─ job.py, 2024-01-01 02:00Z",
		"      out row id=1",
		"",
		"Ruled out by time:",
		"  2 hops to other records")
}
