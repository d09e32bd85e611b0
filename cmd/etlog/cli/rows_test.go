package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"etlog/shared/testing/must"
)

// A rowWrite is a transaction of a data format, as history shows it.
type rowWrite struct {
	Timestamp, Action, Run string
	Script                 struct{ URI, Version string }
	Source, Target         json.RawMessage
	Columns                map[string][]string
}

// String gives the write in brief, such as `delete src{"id":1} > dst{"id":1} a,id`.
func (w rowWrite) String() string {
	brief := func(text json.RawMessage) string {
		var store struct {
			Dataset string
			Row     json.RawMessage
			Line    int
		}
		if json.Unmarshal(text, &store) != nil {
			return string(text)
		}
		if store.Line > 0 {
			return fmt.Sprintf("%s:%d", store.Dataset, store.Line)
		}
		return store.Dataset + string(store.Row)
	}
	columns := strings.Join(slices.Sorted(maps.Keys(w.Columns)), ",")
	return strings.TrimSpace(fmt.Sprintf("%s %s > %s %s", w.Action, brief(w.Source), brief(w.Target), columns))
}

// rowWrites returns up to 1,000 writes of a selection, oldest first.
func (s shell) rowWrites(selection ...string) []rowWrite {
	s.Helper()
	var page struct{ Items []rowWrite }
	must.Succeed(s.T, json.Unmarshal([]byte(s.run(append([]string{"history", "--json", "--limit", "1000"}, selection...)...).exits(0).stdout), &page))
	return page.Items
}

func (s shell) wroteRows(dataset string, want ...string) {
	s.Helper()
	var got []string
	for _, w := range s.rowWrites(dataset) {
		got = append(got, w.String())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("the history of %s (-want +got):\n%s", dataset, diff)
	}
}

// given returns a shell with these lines on standard input.
func (s shell) given(lines ...string) shell {
	s.stdin = strings.Join(lines, "\n") + "\n"
	return s
}

// newPipeShell is newShell with a spool of its own, and none of the settings of data formats.
func newPipeShell(t *testing.T) shell {
	t.Setenv("ETLOG_SPOOL", t.TempDir()+"/spool")
	t.Setenv("ETLOG_SCRIPT_VERSION", "")
	t.Setenv("METADATA_PREFIX", "")
	return newShell(t)
}

// pipe expects the input to pass unchanged, with success and some words on standard error.
func (s shell) pipe(args []string, words ...string) result {
	s.Helper()
	r := s.run(append([]string{"pipe"}, args...)...).exits(0, words...)
	if r.stdout != s.stdin {
		s.Errorf("etlog pipe %q changed the data from %.200q to %.200q", args, s.stdin, r.stdout)
	}
	return r
}

func TestDataFormatsCheckTheirFlagsBeforeReading(t *testing.T) {
	s := newPipeShell(t).given(`{"id":1}`)
	for words, args := range map[string][]string{
		"--key does not apply to --format etlog": {"ingest", "-", "--key", "id"},
		"--jq does not apply to --format singer": {"ingest", "-", "--format", "singer", "--jq", "."},
		"give --target":                          {"pipe", "records"},
		`function "sha256sum" not defined`:       {"pipe", "records", "--target", "[[ .id | sha256sum ]]"},
		`has no variable "ETLOG_UNSET"`:          {"pipe", "singer", "--source", "{{ .ETLOG_UNSET }}"},
		"unclosed action":                        {"pipe", "singer", "--target", "[[ .stream"},
		"name each field":                        {"pipe", "records", "--target", "[[ . ]]"},
		"--jq:":                                  {"pipe", "records", "--target", "t", "--jq", "select("},
		"lacks a column's name":                  {"pipe", "singer", "--key", "a,,b"},
		"--timestamp 01/02/2024 is not a time":   {"pipe", "singer", "--timestamp", "01/02/2024"},
		"only one of":                            {"pipe", "singer", "--queue", "q", "--db", "x.db"},
	} {
		if r := s.run(args...).exits(2, words); r.stdout != "" {
			t.Errorf("etlog %q printed %q", args, r.stdout)
		}
	}
}

func TestNamesAreTemplates(t *testing.T) {
	s := newPipeShell(t).given(`{"id":12345678901234567890,"Sales Region":" EU-West ","at":{"day":"2024-01-31T09:30"},"path":"in/a.csv"}`)
	t.Setenv("STAGE", "prod")
	t.Setenv("ODD", "[[ .id ]]")
	for template, name := range map[string]string{
		`{{ .STAGE | upper }}_[[ .id ]]`:                                "PROD_12345678901234567890",
		`[[ index . "Sales Region" | trim | lower | replace "-" "_" ]]`: "eu_west",
		`day_[[ .at.day | trunc 10 | trimPrefix "20" ]]`:                "day_24-01-31",
		`[[ .path | base | trimSuffix ".csv" ]]`:                        "a",
		`[[ if eq .path "x" ]]yes[[ else ]]no[[ end ]]`:                 "no",
		`text_{{ .ODD }}`: "text_[[ .id ]]",
	} {
		s.pipe([]string{"records", "--target", template})
		if len(s.rowWrites(name)) != 1 {
			t.Errorf("%s did not give %s", template, name)
		}
	}
}

func TestNoNameTakesAnObjectOrAList(t *testing.T) {
	s := newPipeShell(t).given(`{"g":{"email":"private"}}`, `{"g":["private"]}`, `{"g":"eu"}`)
	for _, template := range []string{`t_[[ .g ]]`, `t_[[ .g | lower ]]`, `t_[[ index . "g" | printf "%s" ]]`} {
		s.pipe([]string{"records", "--target", template}, "stdin:1: cannot name the target", "stdin:2: cannot name the target", "logged 1 transaction")
	}
	if names := s.run("datasets").stdout; strings.Contains(names, "private") || !strings.Contains(names, "t_eu") {
		t.Errorf("the datasets are %s", names)
	}
}

func TestIngestingDataAgainChangesNothing(t *testing.T) {
	s := newPipeShell(t)
	s.write("in/rows.jsonl", `{"id":2}`+"\n"+`{"id":1}`+"\nbroken\n"+`{"id":2}`)
	for range 2 {
		s.run("ingest", "in", "--format", "records", "--source", "src", "--target", "dst", "--key", "id").exits(1, "rows.jsonl:3: the record is not a JSON object")
		s.wroteRows("dst", `src{"id":2} > dst{"id":2} id`, `src{"id":1} > dst{"id":1} id`, `src{"id":2} > dst{"id":2} id`)
	}
	if kept := s.run("rejects", "--json").stdout; strings.Count(kept, `"received"`) != 1 || !strings.Contains(kept, "rows.jsonl:3") || strings.Contains(kept, "broken") {
		t.Errorf("the rejects are %s", kept)
	}
}

func TestRowsCarryTheirJob(t *testing.T) {
	s := newPipeShell(t).given(`{"id":1}`)
	t.Setenv("ETLOG_SCRIPT_VERSION", "v7")
	s.pipe([]string{"records", "--target", "a"})
	s.pipe([]string{"records", "--target", "a"})
	s.pipe([]string{"records", "--target", "b", "--script", "load.sh", "--version", "v8", "--run", "night", "--timestamp", "2024-01-31 09:30"})
	a, b := s.rowWrites("a"), s.rowWrites("b")[0]
	if len(a) != 2 || a[0].Run == "" || a[0].Run == a[1].Run || a[0].Script.URI != "etlog:records" || a[0].Script.Version != "v7" {
		t.Errorf("by default: %#v", a)
	}
	if b.Script.URI != "load.sh" || b.Script.Version != "v8" || b.Run != "night" || b.Timestamp != "2024-01-31T09:30:00Z" {
		t.Errorf("as given: %#v", b)
	}
}
