package cli_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"etlog/cmd/etlog/cli"
)

// runnerOnNewLog returns a function that runs a command with some input, and returns its output.
func runnerOnNewLog(t *testing.T) func(input string, args ...string) string {
	db := filepath.Join(t.TempDir(), "etlog.db")
	return func(input string, args ...string) string {
		var out, notes strings.Builder
		if code := cli.Run(t.Context(), append(args, "--db", db), strings.NewReader(input), &out, &notes); code != 0 {
			t.Fatalf("%v: %s", args, &notes)
		}
		return out.String()
	}
}

func TestAWholeListIsItsPagesTogether(t *testing.T) {
	t.Parallel()
	run := runnerOnNewLog(t)
	// Scattered keys and times, with rewrites in other spellings, a row with too many sources, and a batch that is sent twice.
	const users = "postgres://db/app.public.users"
	random := rand.New(rand.NewPCG(1, 2))
	var previous string
	for range 12 {
		var batch strings.Builder
		for i := range 350 {
			key := fmt.Sprint("k", random.IntN(2500))
			if i < 10 {
				key = "sum"
			}
			fmt.Fprintf(&batch, `{"timestamp":%d,"script":{"uri":"a.py"},"source":{"uri":"s3://in/a.csv","line":%d,"value":%d},"target":{"dataset":%q,"row":{"id":%q},"column":"c%d"}}`+"\n",
				1709517600+random.IntN(3000), 1+random.IntN(900), i, users, key, i%2)
		}
		run(batch.String()+previous[:strings.IndexByte(previous, '\n')+1], "ingest", "-")
		previous = batch.String()
	}
	var files strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&files, `{"timestamp":%d,"script":{"uri":"b.py"},"source":[],"target":{"uri":"s3://lake/%d.csv","line":%d}}`+"\n", 1709517600+random.IntN(3000), i%60, i)
	}
	run(strings.Replace(files.String(), `"line":0`, `"line":1`, 1), "ingest", "-")

	for _, command := range []string{
		"records " + users, "records " + users + " --column c1", "records " + users + " --until 1709519000",
		"history " + users, "history " + users + " --order desc --since 1709518000", "history s3://lake", "records s3://lake",
	} {
		args := append(strings.Fields(command), "--json")
		whole, paged := run("", append(args, "--all")...), run("", append(args, "--limit", "1000000")...)
		if whole != paged || strings.Count(paged, `"dataset"`) < 1000 {
			t.Errorf("%s gives %d bytes with --all, and %d in pages", command, len(whole), len(paged))
		}
	}
}

func TestTheHistoryOfALargeDirectoryHasEachFileOnce(t *testing.T) {
	t.Parallel()
	run := runnerOnNewLog(t)
	var (
		input strings.Builder
		want  []string
	)
	for i := range 6000 {
		script, name := "other", fmt.Sprintf("/d/%04d", i)
		if i < 1200 || i%3 == 0 && i > 4800 { // these fill the first reply, but not the second
			script, want = "asked", append(want, name)
		}
		fmt.Fprintf(&input, `{"timestamp":%d,"script":{"uri":%q},"note":"%0800d","source":[],"target":{"uri":%q}}`+"\n", 1709517600+i, script, 0, name)
	}
	run(input.String(), "ingest", "-")

	history := run("", "history", "/d", "--all", "--json", "--script", "asked")
	got := regexp.MustCompile(`"dataset": ?"file://(/d/\d+)`).FindAllStringSubmatch(history, -1)
	if !slices.EqualFunc(got, want, func(match []string, name string) bool { return match[1] == name }) {
		t.Errorf("the history has %d items, want those of %d files in order", len(got), len(want))
	}
}
