package cli_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"etlog/shared/testing/must"
)

var pipeSinger = []string{"singer", "--source", "src.[[ .stream ]]", "--target", "dst.[[ .stream ]]"}

func schemaMessage(stream, key string, columns ...string) string {
	return fmt.Sprintf(`{"type":"SCHEMA","stream":%q,"key_properties":%s,"schema":{"properties":{"%s":{}}}}`, stream, key, strings.Join(columns, `":{},"`))
}

// recordMessage takes further members of the message, each behind a comma.
func recordMessage(stream, record string, more ...string) string {
	return fmt.Sprintf(`{"type":"RECORD","stream":%q,"record":%s%s}`, stream, record, strings.Join(more, ""))
}

func TestSingerRecordsAreExactPerCell(t *testing.T) {
	s := newPipeShell(t).given(schemaMessage("u", `["id"]`, "id", "email"), schemaMessage("v", `"stream"`, "stream"),
		recordMessage("u", `{"id":1,"email":"one@example.com"}`, `,"time_extracted":"2024-01-31T10:30:00.5+01:00"`),
		`{"type":"STATE","value":{"bookmarks":{"other":{}}}}`, `{"type":"METRIC","value":3}`,
		`{"record":{"stream":"Elbe"},"stream":"v","type":"record"}`)
	s.pipe(pipeSinger, `stdin:5: warning: messages of the unknown type "METRIC"`, "logged 2 transactions")
	s.wroteRows("dst.v", `src.v{"stream":"Elbe"} > dst.v{"stream":"Elbe"} stream`)
	s.run("sources", "dst.u", "--row", "id=1", "--column", "email", "--json").
		prints(`{"items":[{"type":"relational","dataset":"src.u","row":{"id":1},"column":"email","exact":true}],"next":null}`)
	if logged := s.run("history", "dst.u", "--json").stdout; !strings.Contains(logged, "2024-01-31T09:30:00.5Z") || strings.Contains(logged, "example.com") {
		t.Errorf("want the time of extraction and no value: %s", logged)
	}
}

func TestSingerKeysAndSchemasChange(t *testing.T) {
	s := newPipeShell(t).given(recordMessage("u", `{"id":9,"a":"private"}`),
		schemaMessage("u", `["id"]`, "id", "a"), recordMessage("u", `{"id":0,"a":1}`), recordMessage("u", `{"id":null,"a":1}`), recordMessage("u", `{"a":1}`),
		schemaMessage("u", `["id","b"]`, "id", "a", "b"), recordMessage("u", `{"id":1,"a":1,"b":false}`),
		recordMessage("u", `{"id":1,"b":false,"_sdc_deleted_at":"2024-01-31"}`), recordMessage("u", `{"id":1,"b":false,"_sdc_deleted_at":null}`),
		schemaMessage("u", `[]`, "id"), recordMessage("u", `{"id":2}`),
		`{"type":"SCHEMA","stream":"u","schema":{}}`, recordMessage("u", `{"id":3}`),
		schemaMessage("u", `7`, "id"), recordMessage("u", `{"id":4}`))
	r := s.pipe(pipeSinger, `stdin:1: the RECORD comes before a valid SCHEMA of stream "u"`, `stdin:4: warning: the key column "id"`,
		"stdin:10: warning: stream \"u\" has no `key_properties`", "stdin:14: the `key_properties`", "stdin:15: the RECORD")
	s.wroteRows("dst.u", `src.u{"id":0} > dst.u{"id":0} a,id`, `src.u > dst.u a,id`, `src.u > dst.u a`,
		`src.u{"b":false,"id":1} > dst.u{"b":false,"id":1} a,b,id`, `delete src.u{"b":false,"id":1} > dst.u{"b":false,"id":1} _sdc_deleted_at,a,b,id`,
		`src.u{"b":false,"id":1} > dst.u{"b":false,"id":1} _sdc_deleted_at,b,id`, `src.u > dst.u id`, `src.u > dst.u id`)
	if kept := s.run("rejects", "--json").stdout; strings.Count(r.stderr, "warning") != 2 || !strings.Contains(kept, "stdin:1: the RECORD") || strings.Contains(kept, "private") {
		t.Errorf("want two warnings, and rejects without values:\n%s%s", r.stderr, kept)
	}
}

func TestPythonsNumbersCostARecordNothing(t *testing.T) {
	s := newPipeShell(t).given(schemaMessage("u", `["id"]`, "id", "a"),
		recordMessage("u", `{"id":"\"NaN","a":NaN}`), recordMessage("u", `{"id":2,"a":[Infinity,-Infinity]}`), recordMessage("u", `{"id":3,"a":NaNa}`))
	s.pipe(pipeSinger, "stdin:4: the message is not valid JSON")
	s.wroteRows("dst.u", `src.u{"id":"\"NaN"} > dst.u{"id":"\"NaN"} a,id`, `src.u{"id":2} > dst.u{"id":2} a,id`)
}

func TestKeyFlagAppliesToTheStreamsThatHaveItsColumns(t *testing.T) {
	s := newPipeShell(t).given(schemaMessage("a", `["id"]`, "id", "code"), schemaMessage("b", `["id"]`, "id"),
		recordMessage("a", `{"id":1,"code":"x"}`), recordMessage("b", `{"id":1}`))
	s.pipe([]string{"singer", "--key", "code"})
	s.wroteRows("a", `singer://a{"code":"x"} > a{"code":"x"} code,id`)
	s.wroteRows("b", `singer://b{"id":1} > b{"id":1} id`)
}

func TestActivatingAVersionWritesOnlyOlderRows(t *testing.T) {
	activate := func(version int) string {
		return fmt.Sprintf(`{"type":"ACTIVATE_VERSION","stream":"u","version":%d}`, version)
	}
	s := newPipeShell(t).given(schemaMessage("u", `["id"]`, "id"),
		activate(1), recordMessage("u", `{"id":1}`, `,"version":1,"time_extracted":"2024-01-01T00:00:00Z"`),
		recordMessage("u", `{"id":2}`, `,"version":2,"time_extracted":"2024-02-01T00:00:00Z"`),
		recordMessage("u", `{"id":3}`, `,"version":2,"time_extracted":"2024-02-02T00:00:00Z"`), activate(2))
	s.pipe(pipeSinger)
	const retired = "activate_version [] > dst.u"
	history := []string{retired, `src.u{"id":1} > dst.u{"id":1} id`, retired, `src.u{"id":2} > dst.u{"id":2} id`, `src.u{"id":3} > dst.u{"id":3} id`}
	s.wroteRows("dst.u", history...)
	if logged := s.run("history", "dst.u", "--row", "id=3", "--json").stdout; !strings.Contains(logged, `"singer":{"version":2}`) {
		t.Errorf("the record lacks its version: %s", logged)
	}
	s.given(activate(3)).pipe(pipeSinger)
	s.wroteRows("dst.u", append(history, retired)...)
}

func TestBatchFilesAreSources(t *testing.T) {
	s := newPipeShell(t).given(schemaMessage("u", `["id"]`, "id", "a"), `{"type":"BATCH","stream":"u"}`,
		`{"type":"BATCH","stream":"u","encoding":{"format":"jsonl"},"manifest":["s3://stage/1.jsonl.gz","file:///tmp/2.jsonl.gz"]}`)
	s.pipe(pipeSinger, "stdin:2: the BATCH has no `manifest`")
	s.wroteRows("dst.u", "batch s3://stage/1.jsonl.gz > dst.u a,id", "batch file:///tmp/2.jsonl.gz > dst.u a,id")
	s.wroteRows("s3://stage/1.jsonl.gz", "batch src.u > s3://stage/1.jsonl.gz a,id")
}

// keysIn works out on its own which rows a file of messages names, and whether some of it is at fault.
func keysIn(text string) (keys map[string][]string, faulty bool) {
	keys = map[string][]string{}
	schemas := map[string][]string{}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		var m struct {
			Type, Stream string
			Key          []string `json:"key_properties"`
			Record       map[string]json.RawMessage
		}
		err := json.Unmarshal([]byte(line), &m)
		key, known := schemas[m.Stream]
		switch {
		case err != nil || m.Type == "" || m.Type == "RECORD" && !known:
			faulty = faulty || strings.TrimSpace(line) != ""
		case m.Type == "SCHEMA":
			schemas[m.Stream] = m.Key
		case m.Type == "RECORD":
			row := map[string]json.RawMessage{}
			for _, name := range key {
				row[name] = m.Record[name]
			}
			encoded, _ := json.Marshal(row)
			if key == nil || len(row) == 0 || strings.Contains(string(encoded), ":null") {
				encoded = nil
			}
			keys[m.Stream] = append(keys[m.Stream], string(encoded))
		}
	}
	return keys, faulty
}

// The output of real taps lies beside some checkouts.
var tapSamples, _ = filepath.Abs("../../../../shared/data/singer")

func TestSamplesGiveTheirRowsOrTheCause(t *testing.T) {
	own := filepath.Join(t.TempDir(), "own.singer")
	must.Succeed(t, os.WriteFile(own, []byte(schemaMessage("u", `["id"]`, "id")+"\n"+recordMessage("u", `{"id":1}`)+"\nnoise"), 0o600))
	paths := []string{own}
	_ = filepath.WalkDir(tapSamples, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			must.Succeed(t, err)
			s := newPipeShell(t)
			keys, faulty := keysIn(string(text))
			if r := s.run("ingest", path, "--format", "singer"); faulty {
				r.exits(1, path+":")
			} else {
				r.exits(0)
			}
			for stream, want := range keys {
				var got []string
				for _, w := range s.rowWrites(stream) {
					var target struct{ Row json.RawMessage }
					if must.Succeed(t, json.Unmarshal(w.Target, &target)); w.Action == "" || w.Action == "delete" {
						got = append(got, string(target.Row))
					}
				}
				if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
					t.Errorf("%s has the rows %q, want %q", stream, got, want)
				}
			}
			s.stdin = string(text)
			s.pipe(pipeSinger)
		})
	}
}
