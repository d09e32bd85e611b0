package etlog

import "time"

// LoggedRun is a run as the log knows it.
type LoggedRun struct {
	Run, Parent string
	// Status is running, complete, failed, aborted or logged.
	Status         string
	Started, Ended time.Time
	Script         Script
	// Targets is given when a run is asked for by name.
	Targets []string
}
