package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/lineage/jsonstream"
)

var jsonExtensions = []string{".json", ".jsonl", ".ndjson"}

func etlogFormat() format {
	return format{
		name: "etlog", about: "transactions: a JSON object, an array or JSON Lines", extensions: jsonExtensions,
		start: func() (reader, error) { return sendJSON, nil },
	}
}

func openLineageFormat() format {
	// The log tells events from transactions by itself.
	read := func(ctx context.Context, s *sender, in input, r io.Reader) error {
		s.report.noun = "event"
		return sendJSON(ctx, s, in, r)
	}
	return format{
		name: "openlineage", about: "run, job and dataset events: a JSON object, an array or JSON Lines", extensions: jsonExtensions,
		start: func() (reader, error) { return read, nil },
	}
}

// sendJSON sends an input that holds transactions already.
func sendJSON(ctx context.Context, s *sender, in input, r io.Reader) error {
	text, err := ingest.Text(r)
	if err != nil {
		return in.blame(err)
	}
	for chunk, err := range lineage.Chunks(text, jsonstream.Mark{}, s.maxBody) {
		if err != nil {
			return fmt.Errorf("%s:%d: %w", in, chunk.Start.Lines+1, err)
		}
		if !s.report.dryRun {
			if chunk.Data, err = s.restore(ctx, chunk.Data); err != nil {
				return in.blame(err)
			}
		}
		if len(bytes.TrimSpace(chunk.Data)) == 0 {
			continue
		}
		if err := s.AddBody(chunk.Data, in.origin(chunk.Start.Lines+1)); err != nil {
			return err
		}
	}
	return nil
}
