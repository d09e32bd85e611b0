package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"

	"etlog/shared/testing/must"
)

const envelopeSchema = `{"type":"record","name":"Envelope","namespace":"cdc.shop.users","fields":[
	{"name":"before","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"long"},{"name":"email","type":"string"}]}]},
	{"name":"after","type":["null","Value"]},
	{"name":"source","type":{"type":"record","name":"Source","fields":[
		{"name":"connector","type":"string"},{"name":"table","type":"string"},{"name":"ts_ms","type":"long"}]}},
	{"name":"op","type":"string"},{"name":"ts_ms","type":"long"}]}`

// envelopes returns a change of each kind, a second apart.
func envelopes() (all []map[string]any) {
	row := map[string]any{"id": 7, "email": "private"}
	for i, c := range []struct {
		op            string
		before, after any
	}{{"r", nil, row}, {"u", row, row}, {"d", row, nil}, {"m", nil, nil}, {"c", nil, row}, {"t", nil, nil}} {
		source := map[string]any{"connector": "postgresql", "table": "users", "ts_ms": 1709517600000 + 1000*i}
		all = append(all, map[string]any{"op": c.op, "before": c.before, "after": c.after, "source": source, "ts_ms": 1809517600000})
	}
	return all
}

func TestDebeziumsEnvelopeGivesEachRowItsActionTimeAndKey(t *testing.T) {
	var messages, plain, wrapped []byte
	for _, e := range envelopes() {
		messages = must.Value(must.Value(avro.Parse(envelopeSchema)).AppendEncode(append(messages, 0, 0, 0, 0, 1), e))
		plain = fmt.Appendf(plain, "%s\nnull\n", must.Value(json.Marshal(e)))
		wrapped = fmt.Appendf(wrapped, `{"schema":{},"payload":%s}`+"\n"+`{"schema":null,"payload":null}`+"\n", must.Value(json.Marshal(e)))
	}
	for flags, input := range map[string][]byte{
		"avro --schema schema.avsc --key id": messages, "avro --schema schema.avsc --key after/id": messages,
		"records --key id": plain, "records --key after.id": wrapped,
	} {
		s := newShell(t)
		s.write("schema.avsc", envelopeSchema)
		s.stdin = string(input)
		s.run(append(strings.Fields("ingest - --format "+flags), "--source", users, "--target", "postgres://dw/dw.raw.[[ .source.table ]]")...).exits(0)
		var history struct {
			Items []struct {
				Timestamp, Action string
				Target            struct{ Row jsontext.Value }
				Columns           map[string]any
			}
		}
		answer := s.run("history", "postgres://dw/dw.raw.users", "--json").exits(0).stdout
		must.Succeed(t, json.Unmarshal([]byte(answer), &history, json.MatchCaseInsensitiveNames(true)))
		var got []string
		for _, tx := range history.Items {
			got = append(got, fmt.Sprint(strings.TrimPrefix(tx.Timestamp, "2024-03-04T02:00:"), " ", tx.Action, " ", string(tx.Target.Row), " ", tx.Columns["email"]))
		}
		want := []string{
			`00Z upsert {"id":7} [email]`, `01Z update {"id":7} [email]`, `02Z delete {"id":7} [email]`, `04Z insert {"id":7} [email]`, `05Z truncate  <nil>`,
		}
		if !slices.Equal(got, want) || strings.Contains(answer, "private") {
			t.Errorf("%s: got %q in %s", flags, got, answer)
		}
	}
}
