package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"etlog/shared/testing/must"
)

func TestMetadataRoutesRecordsAndIsNoColumn(t *testing.T) {
	pretty := func(group string, id string) string {
		return "{\n    \"" + group + ",\n    \"id\": " + id + ",\n    \"size\": {\n        \"__METADATA__unit\": \"kg\"\n    }\n}"
	}
	for name, c := range map[string]struct {
		field, prefix, environment string
		flags                      []string
	}{
		"in the record":      {field: "__METADATA__team", prefix: "__METADATA__"},
		"by jq":              {field: "team", prefix: "__METADATA__", flags: []string{"--jq", `del(.team) + {("__METADATA__team"): .team}`}},
		"METADATA_PREFIX":    {field: "m_team", prefix: "m_", environment: "m_"},
		"the flag before it": {field: "x_team", prefix: "x_", environment: "i", flags: []string{"--metadata-prefix", "x_"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newPipeShell(t).given(pretty(c.field+`": "red"`, "1"), pretty(c.field+`": "red"`, "9007199254740993"), pretty(c.field+`": "blue"`, "3"))
			t.Setenv("METADATA_PREFIX", c.environment)
			s.pipe(append([]string{"records", "--source", "src", "--key", "id", "--target", "oss://b/file_[[ ." + c.prefix + "team ]].json"}, c.flags...))
			s.wroteRows("oss://b/file_red.json", `src{"id":1} > oss://b/file_red.json{"id":1} id,size`,
				`src{"id":9007199254740993} > oss://b/file_red.json{"id":9007199254740993} id,size`)
			s.wroteRows("oss://b/file_blue.json", `src{"id":3} > oss://b/file_blue.json{"id":3} id,size`)
			s.run("targets", "src", "--row", "id=3", "--column", "size", "--json").
				prints(`{"items":[{"type":"document","dataset":"oss://b/file_blue.json","row":{"id":3},"path":"size","exact":true}],"next":null}`)
		})
	}
}

// Adding objects in jq brings back what each del removed, so name and email stay columns.
func TestPersonalMetadataIsNotStored(t *testing.T) {
	s := newPipeShell(t).given(`{"name":"Reader One","email":"one@example.com","id":1}`)
	t.Setenv("CHANNEL", "mail")
	s.pipe([]string{"records", "--source", "src", "--key", "id", "--target", "{{ .CHANNEL }}",
		"--jq", `del(.name) + {("__METADATA__name"): .name} + del(.email) + {("__METADATA__email"): .email}`})
	s.wroteRows("mail", `src{"id":1} > mail{"id":1} email,id,name`)
	if logged := s.run("history", "mail", "--json").stdout; strings.Contains(logged, "Reader") || strings.Contains(logged, "example.com") {
		t.Errorf("values were stored: %s", logged)
	}
}

func TestJQFiltersWhatIsLoggedButNotWhatPasses(t *testing.T) {
	s := newPipeShell(t).given(`{"id":1,"n":5}`, `{"id":2,"n":0}`, `{"id":3,"n":"private"}`, `{"id":4,"n":2}`)
	flags := []string{"records", "--source", "src", "--key", "id", "--target", "dst", "--jq"}
	s.pipe(append(flags, `select(.n + 0 > 1)`), "stdin:3: the jq query fails", "cannot add")
	s.wroteRows("dst", `src{"id":1} > dst{"id":1} id,n`, `src{"id":4} > dst{"id":4} id,n`)
	s.pipe(append(flags, `.id > 1`), "stdin:1: the jq query gives a JSON boolean")
	if kept := s.run("rejects", "--json").stdout; strings.Contains(kept, "private") {
		t.Errorf("a value was stored: %s", kept)
	}
}

func TestRecordsWithoutColumnsAreNoRows(t *testing.T) {
	s := newPipeShell(t).given(`{}`, `{"__METADATA__end":true}`, `{"id":0}`, `{"id":null}`)
	r := s.pipe([]string{"records", "--source", "src", "--key", "id", "--target", "dst"}, `stdin:4: warning: the key column "id" is null or missing`)
	s.wroteRows("dst", `src{"id":0} > dst{"id":0} id`, `src > dst id`)
	if strings.Contains(r.stderr, "rejects") {
		t.Errorf("they were rejected: %s", r.stderr)
	}
}

func TestARecordThatCannotBeRoutedIsReported(t *testing.T) {
	s := newPipeShell(t).given(`{"id":1,"to":{"a":"x"}}`, `{"id":2}`, `{"id":3,"to":null}`, `{"id":4,"to":{"a":null}}`, `{"id":5,"to":{"a":"x"}}`)
	s.pipe([]string{"records", "--key", "id", "--target", "file_[[ .to.a ]]"},
		`stdin:2: cannot name the target: the record has no value for "to"`, "stdin:3: cannot", `stdin:4: cannot name the target: the record has no value for "a"`)
	s.wroteRows("file_x", `[] > file_x{"id":1} id,to`, `[] > file_x{"id":5} id,to`)
	if all := s.run("datasets", "--json").stdout; strings.Count(all, `"dataset"`) != 1 {
		t.Errorf("the datasets are %s", all)
	}
}

func TestRecordsComeFromTheirFile(t *testing.T) {
	s := newPipeShell(t)
	s.write("in.json", "\ufeff[\r\n  {\"id\": 1},\r\n\r\n  {\"id\": 2, \"0\": 3},\r\n"+
		`  {"id": 3, "__METADATA__filename": "s3://b/a.jsonl", "__METADATA__record_index": 0}]`)
	s.run("ingest", "in.json", "--format", "records", "--key", "id", "--target", "dst").prints("Logged 3 transactions.")
	path, err := filepath.Abs("in.json")
	must.Succeed(t, err)
	// A column named like a position cannot be one of a line's.
	s.wroteRows("dst", "file://"+path+`:2 > dst{"id":1} id`, "file://"+path+`{"id":2} > dst{"id":2} 0,id`, `s3://b/a.jsonl:1 > dst{"id":3} id`)

	s.given(`{"id":7,"__METADATA__record_index":41}`).pipe([]string{"records", "--source", "/in/b.jsonl", "--key", "id", "--target", "next"})
	s.wroteRows("next", `file:///in/b.jsonl:42 > next{"id":7} id`)
}

func TestEndlessSetsOfFieldsAreWidened(t *testing.T) {
	var lines []string
	for i := range 200 {
		lines = append(lines, fmt.Sprintf(`{"id":%d,"f%d":1}`, i, i))
	}
	s := newPipeShell(t).given(append(lines, `{"f5":1,"id":-1}`)...)
	s.pipe(pipeRecords, "stdin:65: warning: the records have over 64 different sets of fields")
	for id, columns := range map[int]int{63: 2, 64: 66, 199: 0, -1: 2} {
		writes := s.rowWrites("dst", "--row", fmt.Sprint("id=", id))
		if len(writes) != 1 || len(writes[0].Columns) != columns {
			t.Errorf("row %d has the writes %v, want one of %d columns", id, writes, columns)
		}
	}
}

func TestARunawayQueryOrTemplateMeetsALimit(t *testing.T) {
	const name = "postgres://db/app.public.t"
	for want, flags := range map[string][]string{
		"more than 100000 results": {"--target", name, "--jq", "repeat(.)"},
		"takes more than 2s":       {"--target", name, "--jq", "def f: f; f"},
		"more than 64 KB":          {"--target", `[[ printf "%60000d" 1 | replace " " (printf "%60000d" 1) ]]`},
	} {
		s := newShell(t)
		s.stdin = `{"id":1}`
		s.run(append([]string{"ingest", "--format", "records", "--key", "id", "-"}, flags...)...).exits(1, want)
	}
}
