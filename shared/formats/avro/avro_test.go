package avro_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	library "github.com/twmb/avro"

	"etlog/shared/formats/avro"
	"etlog/shared/formats/rows"
	"etlog/shared/testing/must"
)

type object = map[string]any

const sync = "0123456789abcdef"

func sized(text string) []byte { return append(binary.AppendVarint(nil, int64(len(text))), text...) }

func header(schema, codec string) []byte {
	if codec == "" {
		return slices.Concat([]byte("Obj\x01\x02"), sized("avro.schema"), sized(schema), []byte("\x00"+sync))
	}
	return slices.Concat([]byte("Obj\x01\x04"), sized("avro.schema"), sized(schema), sized("avro.codec"), sized(codec), []byte("\x00"+sync))
}

func block(count int, data []byte) []byte {
	return slices.Concat(binary.AppendVarint(nil, int64(count)), sized(string(data)), []byte(sync))
}

// encode leaves the encoding to the library.
func encode(t testing.TB, schema string, values ...any) (data []byte) {
	t.Helper()
	parsed, err := library.Parse(strings.NewReplacer(`, "default": "UPSERT"`, "", `"namespace": null,`, "").Replace(schema))
	must.Succeed(t, err)
	for _, v := range values {
		data, err = parsed.AppendEncode(data, v)
		must.Succeed(t, err)
	}
	return data
}

func container(t testing.TB, schema string, values ...any) []byte {
	t.Helper()
	return append(header(schema, ""), block(len(values), encode(t, schema, values...))...)
}

func record(properties string, fields ...string) string {
	return `{"type":"record","name":"T",` + properties + `"fields":[` + strings.Join(fields, ",") + "]}"
}

func orderSchema(t testing.TB) string {
	text, err := os.ReadFile("testdata/order.avsc")
	must.Succeed(t, err)
	return string(text)
}

// order fills in the nulls of a record of orderSchema.
func order(fields object) object {
	for _, name := range strings.Fields(`__change_type __change_time __source_rowid __source_transaction __source_system
		__truncate __extension __audit LOADER Buyer TOTAL_x0024 Lines`) {
		if _, ok := fields[name]; !ok {
			fields[name] = nil
		}
	}
	return fields
}

// A log is a rows.Sink.
type log struct {
	transactions      []map[string]jsontext.Value
	rejects, warnings []string
	err               error
}

func (l *log) AddRow(line int, head []byte, paths []string, values [][]byte) error {
	return l.Transaction(line, rows.Spell(head, paths, values))
}

func (l *log) Transaction(_ int, text []byte) error {
	var tx map[string]jsontext.Value
	err := json.Unmarshal(text, &tx)
	l.transactions = append(l.transactions, tx)
	return err
}

func (l *log) Reject(line int, reason string) error {
	l.rejects = append(l.rejects, fmt.Sprint(line, ": ", reason))
	return nil
}

func (l *log) Warn(_ int, message string) { l.warnings = append(l.warnings, message) }

// values returns a member of each transaction.
func (l *log) values(name string) (texts []string) {
	for _, tx := range l.transactions {
		texts = append(texts, string(tx[name]))
	}
	return texts
}

func (l *log) keys(t testing.TB) (keys []string) {
	for _, tx := range l.transactions {
		var target struct {
			Row jsontext.Value `json:"row"`
		}
		must.Succeed(t, json.Unmarshal(tx["target"], &target))
		keys = append(keys, string(target.Row))
	}
	return keys
}

func name(t testing.TB, text string) *rows.Template {
	template, err := rows.ParseTemplate(text)
	must.Succeed(t, err)
	return template
}

func readWith(t testing.TB, data []byte, job rows.Job, in avro.Input) *log {
	if job.Target == nil {
		job.Target = name(t, "[[ ."+avro.SchemaField+" ]]")
	}
	job.Script, job.Time = "job", time.Unix(1, 0)
	l := new(log)
	l.err = avro.Read(bytes.NewReader(data), in, rows.NewWriter(job, l))
	return l
}

// read expects no fault.
func read(t testing.TB, data []byte, key ...string) *log {
	t.Helper()
	l := readWith(t, data, rows.Job{Key: key}, avro.Input{File: "/in.avro"})
	if l.err != nil || l.rejects != nil {
		t.Fatal(l.err, l.rejects)
	}
	return l
}

func equal(t testing.TB, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
