package cli_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	etlog "etlog/clients/go"
	"etlog/shared/formats/gzipped"
	"etlog/shared/testing/must"
)

func TestRejectsNameTheirFileLineAndField(t *testing.T) {
	s := newShell(t)
	lines := copies(20_000) // several chunks
	lines[1], lines[19_998] = `{"script":`, copied(0)
	s.write("long.jsonl", strings.Join(lines, "\n"))
	s.write("array.json", "[\n"+copied(1)+",\n\n{\n\"source\": [], \"target\": {\"uri\": \"/a\"}}\n]")
	r := s.run("ingest", "long.jsonl", "array.json").exits(1, "long.jsonl:2: ", "long.jsonl:19999: source.line ", "array.json:4: script ", "Rejected 3 values")
	if r.stdout != "Logged 19,999 transactions.\n" {
		t.Errorf("got %v", r)
	}

	var receipt etlog.Receipt
	must.Succeed(t, json.Unmarshal([]byte(s.run("ingest", "long.jsonl", "--json").exits(1).stdout), &receipt))
	if r := receipt.Rejected; receipt.Accepted != 19_998 || len(r) != 2 || r[1].Index != 19_998 || r[1].Line != 19_999 || r[1].Field != "source.line" {
		t.Errorf("got %+v", receipt)
	}
	for _, item := range s.run("rejects", "--json").list().Items {
		var reject struct{ ID, Text string }
		must.Succeed(t, json.Unmarshal(item, &reject, json.MatchCaseInsensitiveNames(true)))
		s.run("rejects", "--id", reject.ID).prints(reject.Text)
	}
}

func TestFolders(t *testing.T) {
	s := newShell(t)
	s.write("logs/a.json", copied(1))
	s.write("logs/deep/b.JSONL.gz", string(gzipped.Compress([]byte(copied(2)))))
	s.write("logs/empty.ndjson", "")
	s.write("logs/.git/c.json", copied(3))
	s.write("logs/notes/d.txt", copied(4))
	s.run("ingest", "logs").exits(0, "Skipping 1 file such as logs/notes/d.txt").prints("Logged 2 transactions.")
	s.run("ingest", "logs/notes").exits(1, "holds no .json")
	s.run("ingest", "logs/notes/d.txt", "missing.json").exits(1, "etlog: missing.json: no such file")
	s.run("records", "/out.txt").prints("RECORD  SOURCES", "line 1  file:///in.txt line 1", "line 2  file:///in.txt line 2")

	s.write("cut.json.gz", string(gzipped.Compress([]byte(strings.Join(copies(50), "\n")))[:200]))
	s.run("ingest", "cut.json.gz").exits(1, "cut.json.gz:")
}

func TestAFilesTimeIsTheDefaultTimestamp(t *testing.T) {
	local := newShell(t)
	local.write("a.json", `{"script":{"uri":"a.py"},"source":[],"target":{"uri":"/out"}}`)
	at := time.Date(2021, 2, 3, 4, 5, 6, 0, time.UTC)
	must.Succeed(t, os.Chtimes("a.json", at, at))
	for _, s := range []shell{local, local.remote()} {
		s.run("ingest", "a.json").exits(0)
		s.run("ingest", ".").exits(0)
		s.run("history", "/out").prints("TIME                  SCRIPT  WROTE", "2021-02-03T04:05:06Z  a.py    file:///out")
	}
}
