package cli_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"etlog/shared/testing/must"
)

func encodeIn(e encoding.Encoding) func(string) string {
	return func(text string) string {
		encoded, _ := e.NewEncoder().String(text) // the samples fit every encoding
		return encoded
	}
}

// savings are the ways in which editors and shells save the same text.
var savings = map[string]func(string) string{
	"CRLF":        strings.NewReplacer("\n", "\r\n").Replace,
	"CR":          strings.NewReplacer("\n", "\r").Replace,
	"BOM":         encodeIn(unicode.UTF8BOM),
	"UTF-16":      encodeIn(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	"UTF-16BE":    encodeIn(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	"no last end": strings.TrimSpace,
}

var (
	latin1   = encodeIn(charmap.ISO8859_1)
	unmarked = encodeIn(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))
)

// A sample is some files that write /données, and the arguments that ingest them.
type sample struct {
	files map[string]string
	args  string
}

const savedEvent = `{"eventType":"COMPLETE","eventTime":"2024-01-31T09:30:00Z","run":{"runId":"r"},"job":{"name":"load"},` +
	`"inputs":[{"namespace":"file","name":"/in"}],"outputs":[{"namespace":"file","name":"/données"}]}` + "\n"

var samples = map[string]sample{
	"etlog": {map[string]string{"in.json": `{"script":{"uri":"a.py"},"source":[],"target":{"uri":"/données","line":1}}

{"script":{"uri":"a.py"},"source":[],"target":{"uri":"/données","line":2},"password":"hunter2"}
`}, "in.json"},
	"openlineage": {map[string]string{"in.json": savedEvent}, "in.json"},
	"singer": {map[string]string{"in.json": `{"type":"SCHEMA","stream":"données","key_properties":["id"],"schema":{}}
{"type":"RECORD","stream":"données","record":{"id":1}}

{"type":"RECORD","stream":"données","record":{"id":2}}
`}, "in.json --target /[[.stream]]"},
	"records": {map[string]string{"in.json": "{\n \"id\": 1, \"to\": \"données\"\n}\n\n{\"id\": 2, \"to\": \"données\"}\n"}, "in.json --key id --target /[[.to]]"},
	"oozie": {map[string]string{
		"app/job.properties": "# settings\nout=file:///\\\n  données\n",
		"app/import.txt":     "# imports\nkid classpath lib/child\n",
		"app/workflow.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>
<workflow-app name="app"><action name="été"><sub-workflow><app-path>${wf:appPath()}/kid</app-path><propagate-configuration/></sub-workflow></action></workflow-app>
`,
		"lib/child/workflow.xml": `<workflow-app name="child">
<action name="copy"><pig><param>input=${in}</param><param>output=${out}</param></pig></action></workflow-app>
`}, "app"},
}

// ingestSaved ingests a sample into a log of its own.
func (s shell) ingestSaved(format, log string, save func(string) string) (shell, result) {
	at := time.Date(2024, 1, 31, 9, 30, 0, 0, time.UTC)
	for path, text := range samples[format].files {
		s.write(path, save(text))
		must.Succeed(s.T, os.Chtimes(path, at, at))
	}
	s.flags = []string{"--db", log + ".db"}
	return s, s.run(strings.Fields("ingest --format " + format + " " + samples[format].args)...)
}

func (s shell) written() string { return s.run("history", "/données", "--json").exits(0).stdout }

func TestEverySavingOfAFileGivesTheSameLineage(t *testing.T) {
	for format := range samples {
		t.Run(format, func(t *testing.T) {
			s, r := newShell(t).ingestSaved(format, "clean", strings.Clone)
			r.exits(0)
			want := s.written()
			for name, save := range savings {
				s, r := s.ingestSaved(format, name, save)
				if r.exits(0); s.written() != want {
					t.Errorf("%s: got %s, want %s", name, s.written(), want)
				}
			}
		})
	}
}

func TestAnEncodingThatNothingAnnouncesIsNamed(t *testing.T) {
	for format := range samples {
		t.Run(format, func(t *testing.T) {
			s, r := newShell(t).ingestSaved(format, "unmarked", unmarked)
			r.exits(1, "UTF-16 without a byte order mark")
			if kept := s.run("rejects", "--json").stdout; strings.Contains(strings.ReplaceAll(kept, `\u0000`, ""), "hunter2") {
				t.Errorf("a reject keeps the password: %s", kept)
			}
			if s, r = s.ingestSaved(format, "latin", latin1); format == "oozie" { // Java's own encoding
				s.written()
			} else {
				r.exits(1, "not valid UTF-8")
			}
		})
	}
}

func TestLatin1IsNamedBehindAQueryToo(t *testing.T) {
	s := newShell(t)
	s.stdin = latin1(`{"id":1,"to":"données"}` + "\n" + `{"id":2,"to":"a","note":"été"}`)
	if r := s.run("ingest", "--format", "records", "--jq", ".", "--target", "/[[.to]]", "-").exits(1, "stdin:1: ", "not valid UTF-8"); r.stdout != "Logged 1 transaction.\n" {
		t.Errorf("got %v", r)
	}
}

func TestEverySavingOfAStateGivesItsLastOne(t *testing.T) {
	s := newShell(t)
	const printed = "{\"bookmarks\":{\"données\":{\"id\":1}}}\n\nloading 50%\r{\n  \"bookmarks\": {\"données\": {\"id\": 2}}\n}\n"
	for _, save := range savings {
		s.stdin = save(printed)
		s.run("state", "convert", "-").prints(`{"bookmarks":{"données":{"id":2}}}`)
		s.stdin = save(printed + `{"cut":`)
		s.run("state", "convert", "-").exits(1, "line 7: ")
	}
	s.stdin = unmarked(printed)
	s.run("state", "convert", "-").exits(1, "UTF-16 without a byte order mark")
}

func TestEverySavingOfABodyIsLoggedOnce(t *testing.T) {
	s := newShell(t).remote()
	for name, save := range savings {
		for route, body := range map[string]string{
			"/v1/transactions?timestamp=2024-01-31": samples["etlog"].files["in.json"],
			"/api/v1/lineage":                       savedEvent,
			"/v1/state?name=crm":                    "{\n  \"bookmarks\": {\"données\": {\"id\": 1}}\n}\n",
		} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.flags[1]+route, strings.NewReader(save(body)))
			must.Succeed(t, err)
			request.Header.Set("Authorization", "Bearer "+os.Getenv("ETLOG_KEY"))
			reply, err := http.DefaultClient.Do(request)
			must.Succeed(t, err)
			if must.Succeed(t, reply.Body.Close()); reply.StatusCode != http.StatusOK {
				t.Errorf("%s in %s: %s", route, name, reply.Status)
			}
		}
		s.run("state", "get", "crm").prints(`{"bookmarks":{"données":{"id":1}}}`)
	}
	if items := s.run("history", "/données", "--json").list().Items; len(items) != 3 {
		t.Errorf("got %s", items)
	}
}

func TestSpellingsOfOneTransaction(t *testing.T) {
	s := newShell(t)
	const clean = `{"timestamp":"2024-01-31","run":"r","hop":"view","script":{"uri":"a.py","version":"v1","language":"python"},` +
		`"source":{"uri":"/in.csv","header":true,"line":2},"target":{"uri":"/out"}}`
	for from, to := range map[string]string{
		`"python"`: `"Python"`, `"v1"`: `"v1\n"`, `"r"`: `" r"`, `"view"`: `"View"`, `true`: `"True"`, `"2024-01-31"`: `20240131`,
	} {
		s.log(clean, strings.Replace(clean, from, to, 1))
		if items := s.run("history", "/out", "--json").list().Items; len(items) != 1 {
			t.Fatalf("%s makes another transaction: %s", to, items)
		}
	}
	if items := s.run("history", "/out", "--version", "v1\r", "--since", "2024", "--json").list().Items; len(items) != 1 {
		t.Errorf("got %s", items)
	}
	s.run("history", "/out", "--since", "2025", "--json").prints(`{"items":[],"next":null}`)
	s.run("history", "/out", "--since", "31012024").exits(2, "may be a date")
}

func TestSpellingsOfAnEvent(t *testing.T) {
	s := newShell(t)
	s.log(strings.NewReplacer("eventType", "event_type", "outputs", "Outputs", "COMPLETE", " complete").Replace(savedEvent))
	s.run("sources", "/données").prints("DATASET     MATCH", "file:///in  exact")
	if runs := s.run("runs", "--status", "complete", "--json").list().Items; len(runs) != 1 {
		t.Errorf("got %s", runs)
	}
	s.stdin = strings.Replace(savedEvent, "COMPLETE", "FAILED", 1)
	s.run("ingest", "-").exits(1, "eventType must be")
}

func TestRowsAsPeopleTypeThem(t *testing.T) {
	s := newShell(t)
	for key, spellings := range map[string][]string{
		`"38"`:    {"id = 38", "id='38'", `id="38"`, "id=38,", "id=38\r", ` {"id":38}`},
		`" 38"`:   {"id=' 38'"},
		`"a,b=c"`: {`id="a,b=c"`},
		`"it's"`:  {"id=it's"},
		`"YQ=="`:  {"id=YQ=="},
		`""`:      {"id=''"},
	} {
		s.log(`{"script":{"uri":"a"},"source":[],"target":{"dataset":"` + users + `","row":{"id":` + key + `}}}`)
		for _, row := range spellings {
			var item struct {
				Record struct{ Row struct{ ID json.RawMessage } }
			}
			items := s.run("records", users, "--row", row, "--json").list().Items
			if len(items) != 1 || json.Unmarshal(items[0], &item) != nil || string(item.Record.Row.ID) != key {
				t.Errorf("--row %q gives %s", row, items)
			}
		}
	}
	for _, row := range []string{"", "id=", "id==38", "=38"} {
		s.run("records", users, "--row", row).exits(2, "--row id=38")
	}
}

func TestRecordsAsSpreadsheetsAndDataFramesWriteThem(t *testing.T) {
	s := newShell(t)
	s.stdin = `{"__METADATA__filename":"/in.csv","__METADATA__record_index":4.0,"id":1}`
	s.run("ingest", "--format", "records", "--key", "id", "--target", "a", "-").exits(0)
	s.run("records", "a").prints("RECORD    SOURCES", "row id=1  file:///in.csv line 5, column id")

	s.stdin = `{"type":"SCHEMA","stream":"b","key_properties":["id"],"schema":{}}{"type":"RECORD","stream":"b","record":{"id":1,"_sdc_deleted_at":""}}`
	s.run("ingest", "--format", "singer", "-").exits(0)
	if history := s.run("history", "b", "--json").exits(0).stdout; strings.Contains(history, `"action":"delete"`) {
		t.Errorf("an empty time of deletion makes a delete: %s", history)
	}
}
