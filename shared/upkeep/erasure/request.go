// Package erasure forgets records and datasets, and removes stored secrets.
package erasure

import (
	"errors"
	"fmt"

	"etlog/shared/lineage"
)

// MaxSubjects is how many records one erasure may take.
const MaxSubjects = 100_000

// A Request says what is to be forgotten.
type Request struct {
	// Regions holds whole records or datasets.
	Regions []*lineage.Region
	// Window limits the records to the transactions in it. The zero value is no limit.
	Window lineage.Window
	// AllTimes says that a position in a file is meant whoever was there.
	AllTimes bool
	// Downstream adds the records that the subjects alone fed.
	Downstream bool
}

// ErrRequest marks a request that cannot be carried out as it is put.
var ErrRequest = errors.New("invalid request")

type requestError struct{ error }

func (requestError) Is(target error) bool { return target == ErrRequest }

func refusef(format string, args ...any) error { return requestError{fmt.Errorf(format, args...)} }

func (r *Request) window() lineage.Window {
	if r.Window == (lineage.Window{}) {
		return lineage.Always
	}
	return r.Window
}

// Validate refuses what no log could carry out.
func (r *Request) Validate() error {
	limited := r.window() != lineage.Always
	switch {
	case len(r.Regions) == 0:
		return refusef("name the dataset to forget, or to forget a record of")
	case len(r.Regions) > MaxSubjects:
		return refusef("one erasure takes %d records at most", MaxSubjects)
	case r.window().Since >= r.window().Until:
		return refusef("since must be earlier than until")
	case limited && r.AllTimes:
		return refusef("give either a window or all times")
	}
	for _, region := range r.Regions {
		if region.HasFields() {
			return refusef("only whole records can be forgotten: leave out the column or path")
		}
		if !region.HasRecords() && (limited || region.Revision != "") {
			return refusef("a whole dataset is forgotten at all times and in all revisions: name a record, or leave out the window and the revision")
		}
	}
	return nil
}
