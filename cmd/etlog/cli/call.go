package cli

import (
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A request goes to a route below /v1.
type request struct {
	method, route string
	query         url.Values
	body          []byte
}

func get(route string, query url.Values) request { return request{http.MethodGet, route, query, nil} }

// fetch sends a request, and decodes the reply. Only one with a body has something to store, and may create the log.
func (a *app) fetch(ctx context.Context, r request, reply any) error {
	client, err := a.client(ctx, r.body != nil && r.route != "check")
	if err != nil {
		return err
	}
	return client.Call(ctx, r.method, "/v1/"+r.route, r.query, r.body, reply)
}

// fetchBoth sends a request, and returns the reply as it came and decoded.
func fetchBoth[T any](ctx context.Context, a *app, r request) (text jsontext.Value, reply T, err error) {
	if err := a.fetch(ctx, r, &text); err != nil {
		return nil, reply, err
	}
	err = json.Unmarshal(text, &reply, verbatim, json.MatchCaseInsensitiveNames(true))
	return text, reply, err
}

// call sends a request, and prints the reply as JSON or through show.
func call[T any](ctx context.Context, a *app, r request, show func(T) error) error {
	text, reply, err := fetchBoth[T](ctx, a, r)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(text)
	}
	return show(reply)
}
