package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"etlog/shared/query"
)

// lookupResults is the body with which a caller asks a question again.
type lookupResults struct {
	Lookups []query.LookupResult `json:"lookups" doc:"The results of all lookups that the service has wanted so far."`
}

// routeWithLookups adds a question that can use lookups: by GET, and by POST with their results.
func routeWithLookups[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		own := op
		own.Middlewares = huma.Middlewares{readLookups}
		own.Parameters = []*huma.Param{{
			Name: "lookup", In: "query", Explode: new(true),
			Description: "The start of the names of datasets that the caller can read. Repeat it for several.",
			Schema:      &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}},
		}}
		if method == http.MethodGet {
			route(s, own, handle)
			continue
		}
		own.Method, own.OperationID, own.Summary = method, op.OperationID+"-with-lookups", op.Summary+", with the results of lookups"
		route(s, own, handle)
		describeBody[lookupResults](s, own, jsonType)
	}
}

// readLookups puts the request's lookups into its context.
func readLookups(ctx huma.Context, next func(huma.Context)) {
	var results lookupResults
	if ctx.Method() == http.MethodPost {
		var body RequestBody
		body.Resolve(ctx)
		err := body.read(func(text []byte) error { return plainJSON.Unmarshal(text, &results) })
		if err != nil {
			refusal, isProblem := errors.AsType[*Problem](err)
			if !isProblem {
				refusal = problem(http.StatusBadRequest, `the body must be {"lookups": [{"id": ..., "rows": [{column: text or null}]}]}: `+err.Error())
			}
			refuse(ctx, refusal)
			return
		}
	}
	address := ctx.URL()
	next(huma.WithContext(ctx, query.WithLookups(ctx.Context(), address.Query()["lookup"], results.Lookups)))
}
