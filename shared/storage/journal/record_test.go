//go:build record

package journal_test

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/storage/table/sqlite"
	"etlog/shared/testing/must"
)

var binary = flag.String("binary", "", "the released etlog to record")

// TestRecord makes the sample of a release, once, from its binary:
//
//	go test -tags record ./shared/storage/journal -run Record -binary /path/to/etlog
func TestRecord(t *testing.T) {
	r := release{t, filepath.Join(t.TempDir(), "sample.db")}
	format := parse[struct {
		Format int `json:"format"`
	}](jsontext.Value(r.run("", "version", "--json"))).Format
	file := must.Value(os.OpenFile(fmt.Sprintf("testdata/format-%d-every-kind.json.gz", format), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644))

	s := sample{Key: r.fill(), Answers: map[string]string{}}
	db := must.Value(sqlite.Open(r.db))
	s.Items = allItems(t, db)
	must.Succeed(t, db.Close())
	r.ask(s.Answers)

	packed := gzip.NewWriter(file)
	must.Succeed(t, cmp.Or(json.MarshalWrite(packed, s, json.Deterministic(true)), packed.Close(), file.Close()))
}

type release struct {
	t  *testing.T
	db string
}

func (r release) command(args ...string) *exec.Cmd {
	return exec.CommandContext(r.t.Context(), *binary, append(args, "--db", r.db)...)
}

func (r release) run(input string, args ...string) string {
	cmd := r.command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), os.Stderr
	return strings.TrimSpace(string(must.Value(cmd.Output())))
}

// serve runs a server, and returns its address and how to stop it.
func (r release) serve() (address string, stop func()) {
	cmd := r.command("serve", "--addr", "127.0.0.1:0")
	output := must.Value(cmd.StderrPipe())
	cmd.Stdout = cmd.Stderr
	must.Succeed(r.t, cmd.Start())
	for lines := bufio.NewScanner(output); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`http://127.0.0.1:\d+`).FindString(lines.Text())
	}
	return address, func() { must.Succeed(r.t, cmp.Or(cmd.Process.Signal(os.Interrupt), cmd.Wait())) }
}

var sampleKeys = []string{`{"id":-5}`, `{"id":"0b9f7c52-6a1e-4d38-9c44-5e2f8a7d1b60"}`, `{"id":"text"}`, `{"id":3,"region":"eu"}`, `{"id":38.0}`, `{"id":"k2"}`}

// Users' own keys, and spellings, to which later releases may give a meaning.
const oddTransactions = `
{"timestamp":1709517601,"each":"row","database":7,"mode":"x","script":{"uri":"odd.py","tags":[1]},"source":{"dataset":"s3://b/odd.csv","line":"2-4,9","revision":{"n":1},"matched_on":"id"},"target":{"dataset":"mssql://db/App.dbo.Users","row":{"Id":1,"id":2},"column":"Email","value":"a"}}
{"timestamp":1709517602,"script":{"uri":"odd.py","code":"select * from a"},"columns":{"*":["*"]},"source":{"dataset":"s3://b/d/*.csv","revision":"v1","matched_on":{"id":"id"}},"target":{"dataset":"oracle://db/HR.EMP","row":{"id":1}}}
{"timestamp":1709517603,"detail":"expired","script":{"uri":"odd.py"},"source":[],"target":{"dataset":"mysql://db/shop.plans","row":{"id":38},"column":"Email"}}
`

const sampleEvent = `{"eventType":%q,"eventTime":"2024-03-06T0%d:00:00Z","run":{"runId":"00000000-0000-4000-8000-000000000001"},"job":{"namespace":"air","name":"task","facets":{"sql":{"query":%q}}},` +
	`"inputs":[{"namespace":"postgres://db","name":"a.public.s"}],"outputs":[{"namespace":"postgres://db","name":"a.public.t"}]}`

// fill stores every kind of item that outlasts a command, and returns a read key.
func (r release) fill() string {
	r.run("", "ingest", "../../../events/transactions", "../../../events/openlineage", "../../../events/pipeline.jsonl")
	r.run(oddTransactions, "ingest", "-")

	// Enough scattered keys for a split, in runs that are too many for the catalog.
	var many []byte
	for i := range 6000 {
		key := fmt.Sprintf(`{"id":"k%d"}`, i)
		if i < len(sampleKeys) {
			key = sampleKeys[i]
		}
		many = fmt.Appendf(many, `{"timestamp":1709517600,"ordinal":%d,"run":"r%d","script":{"code":"seed"},"source":[],"target":{"table":"many","row":%s}}`, i, i/50, key)
	}
	r.run(string(many), "ingest", "-")

	r.run("", "alias", "redis://cache", "redis://store")
	for i := range 40 {
		r.run(fmt.Sprintf(`{"bookmarks":{"users":{"id":%d},"orders":{"id":7}}}`, i), "state", "commit", "crm", "--version", "v1")
	}
	r.run("", "state", "rewind", "crm", "--to", "30")

	// Amended segments: one has lost a record, one all its content, and one has expired.
	r.run(`{"timestamp":1,"script":{"code":"old"},"source":[],"target":{"table":"old","row":{"id":1}}}`, "ingest", "-")
	r.run(`{"timestamp":1709517600,"script":{"code":"gone"},"source":[],"target":{"table":"gone"}}`, "ingest", "-")
	r.run("", "forget", "--yes", `{"dataset":"many","row":{"id":"k100"}}`, "gone")
	r.run("", "retention", "--yes", fmt.Sprint(sampleRetention, "d"))
	r.run("", "compact")
	r.run(`{"etlog":{"dataset":{"dataset":"postgres://db:5432/a.public.unused","type":"relational"}}}`, "ingest", "-")

	// The server stops before it compacts, so what the run's second event replaces is still stored.
	address, stop := r.serve()
	code := "insert into t select * from s -- " + strings.Repeat("long ", 100)
	for _, body := range []string{
		fmt.Sprintf(sampleEvent, "START", 1, code), fmt.Sprintf(sampleEvent, "COMPLETE", 2, code),
		`{"script":{}}`, `{"script":{},"note":"` + strings.Repeat("a long reject ", 1000) + `"}`,
		strings.ReplaceAll(string(many[:bytes.LastIndex(many[:len(many)/2], []byte(`{"timestamp"`))]), "1709517600", "1709517700"),
	} {
		must.Succeed(r.t, must.Value(http.Post(address+"/v1/transactions", "application/json", strings.NewReader(body))).Body.Close())
	}
	stop()
	return r.run("", "keys", "create", "--scope", "read", "--name", "sample")
}

func (r release) ask(answers map[string]string) {
	address, stop := r.serve()
	defer stop()
	ask := func(request string) jsontext.Value {
		reply := must.Value(http.Get(address + request))
		defer reply.Body.Close()
		answer := must.Value(io.ReadAll(reply.Body))
		if reply.StatusCode != http.StatusOK {
			r.t.Fatalf("%s gives %s", request, answer)
		}
		answers[request] = string(answer)
		return answer
	}
	for _, route := range []string{"runs?limit=1000", "aliases", "keys", "state?name=crm", "state?name=crm&revision=38", "impact?version=e91"} {
		ask("/v1/" + route)
	}
	for _, reject := range parse[list](ask("/v1/rejects")).Items {
		ask("/v1/rejects?id=" + parse[string](parse[object](reject)["id"]))
	}
	for _, key := range sampleKeys {
		ask("/v1/history?dataset=many&row=" + url.QueryEscape(key))
	}
	for _, dataset := range parse[list](ask("/v1/datasets")).Items {
		for _, question := range []string{"sources?", "targets?", "records?limit=20&", "history?limit=20&", "trace?"} {
			ask("/v1/" + question + "dataset=" + url.QueryEscape(parse[string](parse[object](dataset)["dataset"])))
		}
	}
	var export list
	for line := range strings.Lines(r.run("", "export")) {
		export.Items = append(export.Items, jsontext.Value(line))
	}
	answers["/v1/export"] = string(must.Value(json.Marshal(export, jsontext.PreserveRawStrings(true))))
}
