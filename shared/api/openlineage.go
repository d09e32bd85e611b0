package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"etlog/shared/access"
	"etlog/shared/ingest"
)

// A lineageEvent only describes the body, in outline. OpenLineage's own schema has the rest.
type lineageEvent struct {
	_ struct{} `additionalProperties:"true"`

	Type string  `json:"eventType,omitempty" enum:"START,RUNNING,COMPLETE,ABORT,FAIL,OTHER"`
	Time instant `json:"eventTime,omitempty" doc:"The default is now."`
	Run  struct {
		_  struct{} `additionalProperties:"true"`
		ID string   `json:"runId" minLength:"1"`
	} `json:"run,omitempty"`
	Job     lineageName   `json:"job,omitempty" doc:"Required, unless the event has dataset and no run."`
	Dataset lineageName   `json:"dataset,omitempty"`
	Inputs  []lineageName `json:"inputs,omitempty"`
	Outputs []lineageName `json:"outputs,omitempty"`
}

type lineageName struct {
	_ struct{} `additionalProperties:"true"`

	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name" minLength:"1"`
}

// A lineageReceipt is what OpenLineage's API answers for a batch.
type lineageReceipt struct {
	Status  string `json:"status" enum:"success,partial_success"`
	Summary struct {
		Received   int `json:"received"`
		Successful int `json:"successful"`
		Failed     int `json:"failed"`
	} `json:"summary"`
	Failed []failedEvent `json:"failed_events" nullable:"false"`
}

type failedEvent struct {
	Index     int    `json:"index"`
	Reason    string `json:"reason"`
	Retriable bool   `json:"retriable" doc:"Always false: a passing fault fails the whole request."`
}

func (s *server) routeOpenLineage() {
	for _, r := range []struct {
		path, id, summary string
		batch             bool
	}{
		{"/api/v1/lineage", "logEvent", "Log an OpenLineage event", false},
		{"/api/v1/lineage/batch", "logEvents", "Log an array of OpenLineage events", true},
	} {
		op := operation(http.MethodPost, "", r.id, r.summary, access.Write)
		op.Path = r.path
		op.Description = "The body may be gzipped. Valid events are stored before the reply, and each invalid one is kept as a reject."
		route(s, op, func(ctx context.Context, in *struct{ RequestBody }) (lineageReceipt, error) {
			receipt, err := s.store(ctx, &in.RequestBody, (*ingest.Batch).AddEvents, time.Now())
			switch {
			case errors.Is(err, errTooManyBodies): // OpenLineage's clients give up on a 429
				err = problem(http.StatusServiceUnavailable, errTooManyBodies.Detail)
			case err == nil && !r.batch && len(receipt.Rejected) > 0:
				err = problem(http.StatusBadRequest, receipt.Rejected[0].Message)
			}
			return lineageReceiptOf(receipt), err
		})
		describeBody[oneOrMany[lineageEvent]](s, op, jsonType)
	}
}

func lineageReceiptOf(receipt ingest.Receipt) lineageReceipt {
	r := lineageReceipt{Status: "success", Failed: []failedEvent{}}
	for _, rejection := range receipt.Rejected {
		r.Status, r.Failed = "partial_success", append(r.Failed, failedEvent{Index: rejection.Index, Reason: rejection.Message})
	}
	r.Summary.Received, r.Summary.Successful, r.Summary.Failed = receipt.Accepted+len(r.Failed), receipt.Accepted, len(r.Failed)
	return r
}
