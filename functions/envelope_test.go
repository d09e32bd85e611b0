package functions_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/testing/must"
)

func TestEveryEnvelopeIsOpenedAndNoneKeepsASecret(t *testing.T) {
	const password = "hunter2"
	s, bucket := newStack(t), it.NewBucket(t, "")
	consumer := s.start(t, "ingest", "ETLOG_BUCKETS="+bucket.Name)
	quoted := func(text string) string {
		literal, err := json.Marshal(text)
		must.Succeed(t, err)
		return string(literal)
	}
	sns := func(body string) string { return `{"Type":"Notification","Message":` + quoted(body) + `}` }
	bridge := func(body string) string { return `{"detail-type":"lineage","source":"jobs","detail":` + body + `}` }
	plain64 := func(body string) string { return base64.StdEncoding.EncodeToString([]byte(body)) }
	envelopes := []func(string) string{
		strings.TrimSpace, it.Packed, plain64, sns, bridge,
		func(body string) string { return sns(it.Packed(body)) },
		func(body string) string { return sns(bridge(body)) },
		func(body string) string { return bridge("[" + body + "]") },
		func(body string) string { return bridge(quoted(it.Packed(body))) },
		func(body string) string { return bucket.Put(t, fmt.Sprint("a b+", len(body)), it.Gzip(body)) },
	}
	var bodies []string
	for i, wrap := range envelopes {
		secrets := `{"dsn":"postgres://etl:` + password + `@db/app","env":{"api_token":"` + password + `"},`
		good := secrets + it.Lines(i + 1)[1:]
		for _, body := range []string{good, secrets + `"target":5}`, secrets + `,`} {
			bodies = append(bodies, wrap(body))
		}
		cut := wrap(secrets + `"note":"` + strings.Repeat("x", 50) + `"}`)
		bodies = append(bodies, cut[:len(cut)-9])
	}
	consumer.deliverAll(t, batchOf(bodies...))
	slices.Reverse(bodies)
	consumer.deliverAll(t, batchOf(bodies...))
	it.Expect(t, s.db, it.Upto(len(envelopes))...)

	history := it.Ask[jsontext.Value](t, s.db, "history", map[string][]string{"dataset": {"postgres://db/app.users"}})
	kept := []string{consumer.log(t), fmt.Sprintf("%s", history)}
	for _, r := range it.Rejects(t, s.db) {
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.Trim(r.Text, `"`)) // as far as it is base64
		kept = append(kept, r.Message, r.Text, string(decoded))
	}
	for _, text := range kept {
		if strings.Contains(text, password) {
			t.Errorf("a password is kept in %.400s", text)
		}
	}
}
