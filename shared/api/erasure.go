package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/upkeep/erasure"
)

type forgetRequest struct {
	Stores     []jsontext.Value `json:"stores,omitempty" doc:"The records or datasets to forget, each as a store."`
	Store      jsontext.Value   `json:"store,omitempty" doc:"One of them."`
	Downstream bool             `json:"downstream,omitempty" doc:"Also forget the records that they alone fed."`
	Since      string           `json:"since,omitempty" doc:"Take the records only from this time on."`
	Until      string           `json:"until,omitempty" doc:"Take the records only before this time."`
	AllTimes   bool             `json:"all_times,omitempty" doc:"Take a position in a file whoever was there."`
	DryRun     bool             `json:"dry_run,omitempty" doc:"Only say what would go."`
}

func (r *forgetRequest) request() (erasure.Request, error) {
	request := erasure.Request{Window: lineage.Always, AllTimes: r.AllTimes, Downstream: r.Downstream}
	stores := r.Stores
	if r.Store != nil {
		stores = append(stores, r.Store)
	}
	for i, store := range stores {
		region, err := lineage.ParseSubject(store)
		if err != nil {
			return request, problem(http.StatusBadRequest, fmt.Sprintf("stores[%d]: %v", i, err))
		}
		request.Regions = append(request.Regions, region)
	}
	if err := parseTime("since", r.Since, &request.Window.Since); err != nil {
		return request, err
	}
	return request, parseTime("until", r.Until, &request.Window.Until)
}

// A forgetReply has a queued erasure's id and status, or else a preview.
type forgetReply struct {
	ID      string           `json:"id,omitempty" doc:"Ask /v1/erasures for its receipt."`
	Status  erasure.Status   `json:"status,omitempty" enum:"queued"`
	Preview *erasure.Receipt `json:"preview,omitempty" doc:"What a dry run would erase."`
}

type forgetOutput struct {
	Status int
	Body   forgetReply
}

type erasuresInput struct {
	ID string `query:"id" minLength:"1" doc:"Only the erasure with this id."`
	PageParams
}

func (s *server) routeErasures() {
	forget := operation(http.MethodPost, "forget", "forget", "Queue an erasure, which upkeep carries out")
	forget.DefaultStatus = http.StatusAccepted
	register(s, forget, func(ctx context.Context, in *struct{ Body forgetRequest }) (*forgetOutput, error) {
		out, err := s.forget(ctx, &in.Body)
		return out, erasureProblem(err)
	})
	route(s, operation(http.MethodGet, "erasures", "erasures", "List the receipts of erasures, newest first"),
		func(ctx context.Context, in *erasuresInput) (query.List[erasure.Record], error) {
			list, err := s.erasures(ctx, in)
			return list, erasureProblem(err)
		})
}

func (s *server) forget(ctx context.Context, body *forgetRequest) (*forgetOutput, error) {
	request, err := body.request()
	if err != nil {
		return nil, err
	}
	if !body.DryRun {
		record, err := erasure.Enqueue(ctx, s.db, request)
		return &forgetOutput{http.StatusAccepted, forgetReply{ID: record.ID, Status: record.Status}}, err
	}
	plan, err := erasure.Prepare(ctx, s.db, request)
	if err != nil {
		return nil, err
	}
	return &forgetOutput{http.StatusOK, forgetReply{Preview: &plan.Receipt}}, nil
}

func (s *server) erasures(ctx context.Context, in *erasuresInput) (query.List[erasure.Record], error) {
	list := query.List[erasure.Record]{Items: []erasure.Record{}}
	if in.ID != "" {
		record, err := erasure.FindRecord(ctx, s.db, in.ID)
		list.Items = append(list.Items, record)
		return list, err
	}
	err := erasure.Records(ctx, s.db, in.Cursor, func(r erasure.Record) bool {
		if len(list.Items) == in.Limit {
			list.Next = &list.Items[in.Limit-1].ID
			return false
		}
		list.Items = append(list.Items, r)
		return true
	})
	return list, err
}

func erasureProblem(err error) error {
	switch {
	case errors.Is(err, erasure.ErrRequest):
		return problem(http.StatusBadRequest, err.Error())
	case errors.Is(err, erasure.ErrNoRecord):
		return problem(http.StatusNotFound, err.Error())
	}
	return err
}
