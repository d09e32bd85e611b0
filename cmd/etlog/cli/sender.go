package cli

import (
	etlog "etlog/clients/go"
)

// A sender is the one way from any format into the log.
type sender struct {
	batcher
	maxBody int
	report  *report
}

// A batcher is an etlog.Batcher, or a preview.
type batcher interface {
	Add(transaction []byte, from etlog.Origin) error
	AddRow(head []byte, paths []string, values [][]byte, from etlog.Origin) error
	AddBody(body []byte, from etlog.Origin) error
	Reject(reason string, from etlog.Origin) error
	Close() error
}

// A sink takes what is made of one file. It is a rows.Sink.
type sink struct {
	to *sender
	in input
}

// sink also serves a format that finds files itself: it needs only an input's path and time.
func (s *sender) sink(in input) *sink { return &sink{s, in} }

func (s *sink) AddRow(line int, head []byte, paths []string, values [][]byte) error {
	return s.to.AddRow(head, paths, values, s.in.origin(line))
}

func (s *sink) Transaction(line int, text []byte) error { return s.to.Add(text, s.in.origin(line)) }
func (s *sink) Reject(line int, reason string) error    { return s.to.Reject(reason, s.in.origin(line)) }
func (s *sink) Warn(line int, message string)           { s.to.report.warn(s.in, line, message) }
