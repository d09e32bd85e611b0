package etlog

import "time"

// LoggedRecord is a record with the stores that fed it.
type LoggedRecord struct {
	Record  Store
	Sources []Store
	// Truncated says that there are more sources.
	Truncated bool
}

// LoggedReject is input that the log kept with its fault.
type LoggedReject struct {
	ID, Field, Message, Text string
	Received                 time.Time
	// Truncated says that Text is only the start.
	Truncated bool
}
