package etlog

import "time"

// LoggedRun is a run as the log knows it.
type LoggedRun struct {
	Run, Parent string
	// Status is running, complete, failed, aborted, abandoned or logged.
	Status         string
	Started, Ended time.Time
	Script         Script
	// Job is empty for a run that only transactions name.
	Job struct{ Namespace, Name string }
	// Error says why it failed, if that was reported.
	Error struct{ Message, Stack string }
	// FailedChildren names some of the runs that it started and that failed.
	FailedChildren []string `json:"failed_children"`
	// Inputs lists the datasets that it read, and MoreInputs says that not all fit.
	Inputs     []string
	MoreInputs bool `json:"more_inputs"`
	// Targets is given when a run is asked for by name.
	Targets []string
}
