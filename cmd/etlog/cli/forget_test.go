package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/testing/must"
)

func TestForgetPreviewsAndAsks(t *testing.T) {
	s := newShell(t)
	s.log(copies(3)...)
	before, err := os.ReadFile("etlog.db")
	must.Succeed(t, err)
	forget := []string{"forget", "/in.txt", "--line", "2"}
	s.run(append(forget, "--dry-run")...).prints(
		"To forget:",
		"  file:///in.txt line 2",
		"That removes 1 transaction and 0 rejects, and rewrites 0 transactions.",
		"",
		"Stopped before:",
		"  file:///out.txt line 2",
		"    from file:///in.txt: it was not asked to go downstream",
	)
	s.run(forget...).exits(1, "To forget:", "add --yes")
	s.stdin = "no\n"
	s.run(forget...).exits(1, "nothing was changed")
	s.run("forget", "/in.txt", "--line", "", "--yes").exits(2, "--line is empty")
	s.run("forget", `{"dataset":"/in.txt","line":2,"chars":1}`, "--yes").exits(2, "only whole records")
	for _, slip := range []string{`"lines":2`, `"line":null`, `"line":""`, `"row":{}`, `"type":"file","line":2`} {
		s.run("forget", `{"dataset":"/in.txt",`+slip+"}", "--yes").exits(2)
	}
	s.run("forget", users, "--row", "{}", "--yes").exits(2, "--row is empty")
	t.Setenv("ETLOG_URL", "http://127.0.0.1:1")
	s.run(append(forget, "--yes")...).exits(2, "name it with --db")
	t.Setenv("ETLOG_URL", "")
	if after, _ := os.ReadFile("etlog.db"); !slices.Equal(before, after) {
		t.Fatal("the log was changed")
	}

	s.run("forget", "/inn.txt", "--yes").exits(1, "Did you mean file:///in.txt?")
	s.stdin = "Y\n"
	var receipt struct {
		Removed int
		Remains []string
	}
	must.Succeed(t, json.Unmarshal([]byte(s.run(append(forget, "--json")...).exits(0).stdout), &receipt, json.MatchCaseInsensitiveNames(true)))
	if remains := strings.Join(receipt.Remains, "\n"); receipt.Removed != 1 || !strings.Contains(remains, "backups") || !strings.Contains(remains, "landing bucket") {
		t.Errorf("receipt: %+v", receipt)
	}
	if lines := strings.Count(s.run("export").stdout, `"timestamp"`); lines != 2 {
		t.Errorf("%d transactions are left, want 2", lines)
	}
}

func TestForgettingWhatMatchesNothingFails(t *testing.T) {
	s := newShell(t)
	s.log(copies(3)...)
	s.run("forget", "/in.txt", "--line", "7", "--yes").exits(1, "nothing in the log matches file:///in.txt line 7")
	s.run("forget", "/in.txt", "--line", "7", "--dry-run").exits(1, "nothing in the log matches")
	s.log(copied(7))
	s.run("sources", "/out.txt", "--line", "7").prints("DATASET         RECORD  MATCH", "file:///in.txt  line 7  exact")

	s.stdin = "\ufeff" + `{"dataset":"/in.txt","line":2}` + "\r\n\r\n" + `{"dataset":"/in.txt","line":8}`
	s.run("forget", "-").exits(2, "--yes")
	if got := s.run("forget", "-", "--yes").exits(1, "line 8").stdout; !strings.Contains(got, "Removed 1 transaction") {
		t.Errorf("the record that matches was not erased:\n%s", got)
	}
	if got := s.run("forget", "/in.txt", "--line", "2", "--yes").exits(0).stdout; !strings.Contains(got, "forgotten before") {
		t.Errorf("asking again gave:\n%s", got)
	}
	var statuses []string
	for line := range strings.Lines(s.run("erasures").exits(0).stdout) {
		statuses = append(statuses, strings.Fields(line)[1])
	}
	if want := []string{"STATUS", "done", "partial", "not_found"}; !slices.Equal(statuses, want) {
		t.Errorf("the receipts say %v, want %v", statuses, want)
	}
}

func TestForgetAsksWhichFileOfOneNameIsMeant(t *testing.T) {
	s := newShell(t)
	for _, user := range []int{38, 39} {
		s.log(fmt.Sprintf(`{"timestamp":"2024-01-%d","run":"load-%d","script":{"uri":"load.py"},`+
			`"source":{"uri":"/users.csv","line":39,"revision":"v%[2]d"},"target":{"dataset":%q,"row":{"id":%[2]d}}}`, user-20, user, users))
	}
	forget := []string{"forget", "/users.csv", "--line", "39", "--downstream", "--dry-run"}
	s.run(forget...).exits(1, "several runs", "load-38", "revision v39", "--all-times")
	for flags, want := range map[string]string{
		"--revision v38": "1 transaction", "--until 2024-01-19": "1 transaction", "--since 2024-01-19": "1 transaction", "--all-times": "2 transactions",
	} {
		got := s.run(append(forget, strings.Fields(flags)...)...).exits(0).stdout
		if !strings.Contains(got, "That removes "+want) {
			t.Errorf("with %s:\n%s", flags, got)
		}
	}
	s.run("forget", "/users.csv", "--since", "2024-01-19", "--yes").exits(2, "whole dataset")
}

func TestOneDamagedSegmentStopsNothing(t *testing.T) {
	s := newShell(t)
	for batch := range slices.Chunk(copies(3000), 1000) {
		s.log(batch...)
	}
	db := must.Value(sqlite.Open("etlog.db"))
	defer db.Close()
	var first table.Item
	must.Succeed(t, db.Sweep(t.Context(), table.Targets, pack.Segment.Partition, func(item table.Item) error {
		if first.Data == nil || item.Partition < first.Partition {
			first = item
			first.Data = slices.Clone(item.Data)
		}
		return nil
	}))
	first.Data[len(first.Data)/2] ^= 1
	must.Succeed(t, db.Put(t.Context(), []table.Item{first}))
	name := strings.TrimPrefix(first.Partition, pack.Segment.Partition)
	transactions := func(r result) int { return strings.Count(r.stdout, `"timestamp"`) }

	intact := transactions(s.run("export").exits(1, name, "--drop-damaged"))
	if intact == 0 || intact == 3000 {
		t.Fatalf("the export has %d transactions", intact)
	}
	s.run("forget", "/in.txt", "--line", "3000", "--yes").exits(0)
	s.run("forget", "/in.txt", "--line", "1", "--yes").exits(1, name, "may still hold")
	s.run("reindex").exits(1, name)
	s.run("compact").exits(0)
	if left := transactions(s.run("export").exits(1, name)); left != intact-1 {
		t.Errorf("%d transactions are left of %d", left, intact)
	}
	s.run("retention", "1d", "--yes").exits(0, name)
	s.run("reindex", "--drop-damaged").exits(0, "Dropped 1 damaged segment: "+name)
	if strings.Contains(s.run("export").exits(0).stdout, `"line":`) {
		t.Error("retention has left records")
	}
}

// The first release logged the rows 38 and 39, and failed while it forgot 38. That left a pending erasure and a lease.
// It is never recorded again.
var cutOffErasure = must.Value(filepath.Abs("testdata/format-1-cut-off-erasure.db.gz"))

func TestAnErasureThatTheFirstReleaseLeftUnfinishedIsFinished(t *testing.T) {
	s := newShellWith(t, cutOffErasure)
	s.run("records", "users").exits(0).shows("id=39", "line 3")
	s.run("forget", "users", "--row", "id=39", "--yes").exits(0).shows("id=39", "id=38", "an erasure that was cut off")
}
