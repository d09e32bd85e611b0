package cli_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep/archive/archivetest"
)

// fill logs something of every kind.
func (s shell) fill() {
	s.Helper()
	root := filepath.Join(filepath.Dir(pipeline), "..")
	s.run("ingest", pipeline, filepath.Join(root, "events", "openlineage"), filepath.Join(root, "events", "transactions")).exits(0)
	s.log(copies(7000)...) // more than a page of the export
	s.log(copies(10)...)
	s.run("alias", "/out.txt", "s3://mirror/out.txt").exits(0)
	s.run("alias", "remove", "s3://lake/marketing/contacts").exits(0)
	s.stdin = `{"script":1,"long":"` + strings.Repeat("é<", 9000) + `"}` + "\n{broken"
	s.run("ingest", "-").exits(1)
	for i := range 3 {
		s.stdin = fmt.Sprintf(`{"bookmarks":{"users":{"at":%d.50,"text":"<\u00e9%s"}}}`, i, strings.Repeat("x", 20_000*i))
		s.run("state", "commit", "crm", "--version", fmt.Sprint("v", i)).exits(0)
	}
}

// answers asks every kind of question.
func (s shell) answers() map[string]string {
	s.Helper()
	all := map[string]string{}
	ask := func(args ...string) string {
		all[strings.Join(args, " ")] = s.run(append(args, "--json")...).exits(0).stdout
		return all[strings.Join(args, " ")]
	}
	var datasets struct{ Items []struct{ Dataset string } }
	must.Succeed(s.T, json.Unmarshal([]byte(ask("datasets", "--all")), &datasets, json.MatchCaseInsensitiveNames(true)))
	for _, d := range datasets.Items {
		for _, list := range []string{"sources", "targets", "records", "history"} {
			ask(list, d.Dataset, "--limit", "300")
		}
		ask("trace", d.Dataset)
		ask("why", d.Dataset)
	}
	ask("trace", users, "--row", "id=38", "--direction", "down")
	ask("sources", "/out.txt", "--line", "6999")
	ask("impact", "--version", "e91b04d")
	ask("runs", "--all")
	ask("rejects")
	ask("alias", "list")
	ask("state", "log", "crm")
	ask("state", "get", "crm")
	return all
}

func TestAnExportRebuildsTheLogElsewhere(t *testing.T) {
	s := newShell(t)
	s.fill()
	want := s.answers()
	exported := s.run("export").exits(0).stdout
	lines := strings.Split(exported, "\n")
	if len(lines) < 7000 || len(slices.Compact(slices.Sorted(slices.Values(lines)))) != len(lines) {
		t.Errorf("the export has %d lines, or one twice", len(lines))
	}
	s.write("export.jsonl", exported)

	dynamo := s
	dynamo.flags = []string{"--db", tabletest.DynamoLocation(t)}
	emulator.Setenv(t)
	for _, to := range []shell{dynamo, s.remote()} {
		to.run("ingest", "export.jsonl").exits(0)
		to.run("ingest", "export.jsonl").exits(0)
		if diff := cmp.Diff(want, to.answers()); diff != "" {
			t.Errorf("%v (-want +got):\n%.3000s", to.flags, diff)
		}
		again := strings.Split(to.run("export").exits(0).stdout, "\n")
		if diff := cmp.Diff(slices.Sorted(slices.Values(lines)), slices.Sorted(slices.Values(again))); diff != "" {
			t.Errorf("the export of %v (-want +got):\n%.3000s", to.flags, diff)
		}
	}

	db, err := sqlite.Open("etlog.db")
	must.Succeed(t, err)
	defer db.Close()
	archivetest.Rebuild(t, db)
	if diff := cmp.Diff(want, s.answers()); diff != "" {
		t.Errorf("after reindex (-want +got):\n%.3000s", diff)
	}
}

func TestAnExportIsReadHoweverItWasSaved(t *testing.T) {
	s := newShell(t)
	s.log(copies(3)...)
	s.run("alias", "/out.txt", "s3://mirror/out.txt").exits(0)
	s.stdin = `{"script":"` + strings.Repeat("\x00", 3<<20) + `"}` // 18 MB once escaped
	s.run("ingest", "-").exits(1)
	exported := s.run("export").exits(0).stdout
	var indented bytes.Buffer
	for line := range strings.Lines(exported) {
		value := jsontext.Value(line)
		must.Succeed(t, value.Indent())
		indented.Write(append(value, '\n'))
	}
	for name, text := range map[string]string{"indented": indented.String(), "windows": "\ufeff" + strings.ReplaceAll(exported, "\n", "\r\n")} {
		s.write(name, text)
		s.run("ingest", name, "--db", name+".db").exits(0)
		if s.run("export", "--db", name+".db").stdout != exported {
			t.Errorf("the %s export made another log", name)
		}
	}
}

func TestRestoringRefusesWhatItCannotTake(t *testing.T) {
	s := newShell(t)
	s.stdin = `{"at":1}`
	s.run("state", "commit", "crm").exits(0)
	s.write("export.jsonl", s.run("export").stdout)
	s.stdin = `{"at":2}`
	s.run("state", "commit", "crm", "--db", "other.db").exits(0)
	s.run("ingest", "export.jsonl", "--db", "other.db").exits(1, `revision 1 of the state "crm" does not continue`)
	s.write("later.jsonl", `{"etlog":{"novelty":{}}}`)
	s.run("ingest", "later.jsonl").exits(1, "is not from an export of this release")

	remote := s.remote()
	t.Setenv("ETLOG_KEY", strings.TrimSpace(remote.run("keys", "create", "--scope", "write").stdout))
	remote.run("ingest", "export.jsonl").exits(1, "needs admin")
	remote.run("export").exits(1, "needs read")
}

func TestReindexRebuildsDatasetsWithoutLineage(t *testing.T) {
	s := newShell(t)
	s.log(`{"eventTime":"2024-01-01T00:00:00Z","dataset":{"namespace":"s3://lake","name":"alone"}}`,
		`{"eventTime":"2024-01-01T00:00:00Z","dataset":{"namespace":"s3://lake","name":"gone"}}`,
		`{"eventTime":"2024-01-01T00:00:00Z","job":{"namespace":"n","name":"j"},"inputs":[{"namespace":"s3://lake","name":"read"}]}`)
	s.run("forget", "s3://lake/gone", "--yes").exits(0)
	s.write("export.jsonl", s.run("export").stdout)
	s.run("ingest", "export.jsonl", "--db", "copy.db").exits(0)
	for _, path := range []string{"etlog.db", "copy.db"} {
		db, err := sqlite.Open(path)
		must.Succeed(t, err)
		archivetest.Rebuild(t, db)
		must.Succeed(t, db.Close())
		s.run("datasets", "--json", "--db", path).prints(
			`{"items":[{"dataset":"s3://lake/alone","type":"file"},{"dataset":"s3://lake/read","type":"file"}],"next":null}`)
	}
}

func TestReindexReplacesWhatIsDamaged(t *testing.T) {
	s := newShell(t)
	s.log(copies(3)...)
	want := s.run("sources", "/out.txt", "--line", "2").exits(0).stdout + s.run("sources", "/out.txt").stdout
	db, err := sqlite.Open("etlog.db")
	must.Succeed(t, err)
	defer db.Close()
	for _, prefix := range []string{"i:", "f:"} {
		must.Succeed(t, db.Sweep(t.Context(), table.Targets, prefix, func(item table.Item) error {
			item.Data = item.Data[:3]
			return db.Put(t.Context(), []table.Item{item})
		}))
	}
	s.run("sources", "/out.txt", "--line", "2").exits(1, "is damaged", "etlog reindex")
	s.run("reindex").exits(0, "Replaced 2 damaged items").prints("Reindexed 3 transactions and 0 OpenLineage runs.")
	if got := s.run("sources", "/out.txt", "--line", "2").stdout + s.run("sources", "/out.txt").stdout; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReindexReplacesDamagedEntriesOfTheCatalog(t *testing.T) {
	s := newShell(t)
	s.run("ingest", pipeline, filepath.Join(filepath.Dir(pipeline), "openlineage")).exits(0)
	answers := func() (all string) {
		for _, question := range [][]string{{"datasets"}, {"runs"}, {"runs", "customers-2024-03-05"}, {"impact", "--version", "e91b04d"}} {
			all += s.run(append(question, "--json")...).exits(0).stdout
		}
		return all
	}
	want := answers()
	db, err := sqlite.Open("etlog.db")
	must.Succeed(t, err)
	defer db.Close()
	for _, prefix := range []string{"dataset", "version", "run", "code"} {
		must.Succeed(t, db.Sweep(t.Context(), table.Catalog, prefix, func(item table.Item) error {
			item.Data = item.Data[:3]
			return db.Put(t.Context(), []table.Item{item})
		}))
	}
	s.run("reindex").exits(0, "damaged items")
	if diff := cmp.Diff(want, answers()); diff != "" {
		t.Errorf("(-want +got):\n%.3000s", diff)
	}
}

func TestRetentionAsksAndAnswersTellOfIt(t *testing.T) {
	s := newShell(t)
	s.log(copies(3)...)
	s.run("retention").prints("Record detail is kept for good.")
	s.run("retention", "12h").exits(2, "in days")
	s.run("retention", "90d").exits(1, "add --yes")
	s.run("retention", "90d", "--yes").prints("Record detail expires after 90 days.")
	const notice = "Record detail from before 2023-11-14 22:13:24Z has expired."
	s.run("sources", "/out.txt", "--line", "2").exits(0, notice)
	s.run("why", "/out.txt", "--line", "2").exits(0, notice)
	s.run("records", "/out.txt", "--json").prints(`{"items":[],"next":null,"expired_before":"2023-11-14T22:13:24Z"}`)

	s.write("export.jsonl", s.run("export").stdout)
	s.run("ingest", "export.jsonl", "--db", "other.db").exits(0)
	s.run("datasets", "--json", "--db", "other.db").prints(strings.TrimSpace(s.run("datasets", "--json").stdout))

	s.log(copied(9))
	s.run("compact").exits(0, "Record detail expired in 1 segment.")
	s.run("retention", "off").prints("Record detail is kept for good.")
}
