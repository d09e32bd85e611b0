package consumer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"etlog/shared/ingest"
	"etlog/shared/ingest/envelope"
	"etlog/shared/lineage"
	"etlog/shared/lineage/jsonstream"
)

const chunkSize = 1 << 20

// A source remembers what has been read from it, and how it failed.
type source struct {
	io.Reader
	size  int64
	lines jsonstream.LineCounter
	err   error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.size += int64(n)
	s.lines.Count(p[:n])
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// finishLine reads past the next line end, unless that is more than envelope.MaxText away.
func (s *source) finishLine() error {
	rest := bufio.NewReader(s.Reader)
	s.Reader = rest
	skip := func(n int) { _, _ = io.CopyN(io.Discard, s, int64(n)) } // the bytes are buffered
	for limit := s.size + envelope.MaxText; s.size < limit; {
		ahead, err := rest.Peek(rest.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		end := bytes.IndexAny(ahead, "\r\n")
		if end >= 0 {
			skip(end)
			next, _ := rest.Peek(2)
			if string(next) == "\r\n" {
				skip(1)
			}
			skip(1)
			return nil
		}
		if err != nil {
			return err
		}
		skip(len(ahead))
	}
	return bufio.ErrTooLong
}

// A stream is text that is taken in chunk by chunk.
type stream struct {
	*run
	delivery *delivery
	file     string // empty for a message's own text
	sent     time.Time
	text     *source
	// at is how far the text has been taken in.
	at jsonstream.Mark
}

// read takes in the text until it ends or, after the first chunk, until told to pause. Its errors are the text's own.
func (s *stream) read(ctx context.Context, pause func() bool) (paused bool, err error) {
	var accepted, rejected int
	for start, more := s.at, true; more; {
		more = false
		for chunk, err := range lineage.Chunks(s.text, s.at, chunkSize) {
			switch {
			case s.text.err != nil && err != nil:
				return false, err
			case s.delivery.failed || s.halted(ctx):
				s.delivery.failed = true
				return false, nil
			case s.at != start && pause() && err == nil:
				return true, nil
			case accepted == 0 && rejected >= ingest.MaxRejects:
				s.reject(ctx, fmt.Sprintf("is not read from line %d on: its first %d values are no transactions, the limit", s.at.Lines+1, ingest.MaxRejects))
				return false, nil
			case err != nil:
				more = s.skipLine(ctx, err)
			default:
				receipt := s.batch.Add(chunk.Data, s.sent)
				accepted, rejected, s.at = accepted+receipt.Accepted, rejected+len(receipt.Rejected), chunk.End
				s.take(ctx)
			}
		}
	}
	return false, s.text.err
}

// skipLine rejects a value that is too long to hold, and reports whether there is text behind its line.
func (s *stream) skipLine(ctx context.Context, fault error) (more bool) {
	line := s.at.Lines + 1
	err := s.text.finishLine()
	switch {
	case err == nil:
		s.at.Offset, s.at.Lines = s.text.size, s.text.lines.Lines
		s.reject(ctx, fmt.Sprintf("is not read from line %d to line %d: %v", line, s.at.Lines, fault))
	case errors.Is(err, io.EOF), errors.Is(err, bufio.ErrTooLong):
		s.reject(ctx, fmt.Sprintf("is not read from line %d on: %v", line, fault))
	default:
		s.text.err = err
	}
	return err == nil
}

// reject keeps a fault of the stream itself, with the file's name for text.
func (s *stream) reject(ctx context.Context, fault string) {
	if s.file == "" {
		fault = envelope.Name([]byte(s.delivery.Body)) + " " + fault
	}
	s.batch.Reject([]byte(s.file), "", fault)
	s.take(ctx)
}

func (s *stream) take(ctx context.Context) {
	load := s.batch.Take()
	if s.file != "" {
		load.From(s.file)
	}
	s.add(ctx, newPart(s.delivery, load))
}
