package envelope_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"etlog/shared/ingest"
	"etlog/shared/ingest/envelope"
	"etlog/shared/lineage"
)

func samples(t testing.TB) (bodies [][]byte) {
	paths, _ := filepath.Glob("../../../events/lambda/sqs*.json")
	for _, path := range paths {
		var event events.SQSEvent
		if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &event, json.MatchCaseInsensitiveNames(true)) != nil {
			t.Fatalf("%s cannot be read: %v", path, err)
		}
		bodies = append(bodies, []byte(event.Records[0].Body))
	}
	return bodies
}

func accepted(body []byte) int {
	batch := ingest.NewBatch()
	defer batch.Release()
	return batch.Add(body, lineage.Time(0).UTC()).Accepted
}

// FuzzOpen holds that no transaction is taken for an envelope, and that a file survives being handed on.
func FuzzOpen(f *testing.F) {
	for _, body := range samples(f) {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		content, err := envelope.Open(body)
		if accepted(body) > 0 && !bytes.Contains(body[:bytes.IndexByte(body, '{')], []byte("H")) && (err != nil || !bytes.Contains(body, content.Text) || content.Text == nil) {
			t.Errorf("transactions came to %+v, %v", content, err)
		}
		for _, file := range content.Files {
			if message, err := file.Message(); err != nil {
				t.Errorf("%+v cannot be handed on: %v", file, err)
			} else if again, _ := envelope.Open([]byte(message)); len(again.Files) != 1 || again.Files[0] != file {
				t.Errorf("%+v came back as %+v", file, again)
			}
		}
	})
}

// BenchmarkPlain sets the search for an envelope beside the parsing that follows it.
func BenchmarkPlain(b *testing.B) {
	all := samples(b)
	body := all[len(all)-1]
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			_, _ = envelope.Open(body)
		}
	})
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			accepted(body)
		}
	})
}
