package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"etlog/shared/access"
	"etlog/shared/ingest"
)

// bearer names the one security scheme.
const bearer = "key"

// operation describes a route of /v1 that keys of the given scopes may use, and admin keys always.
func operation(method, name, id, summary string, scopes ...access.Scope) huma.Operation {
	op := huma.Operation{Method: method, Path: "/v1/" + name, OperationID: id, Summary: summary}
	op.Security = []map[string][]string{{bearer: {string(access.Admin)}}}
	for _, scope := range scopes {
		op.Security = append(op.Security, map[string][]string{bearer: {string(scope)}})
	}
	return op
}

func question(name, summary string) huma.Operation {
	return operation(http.MethodGet, name, name, summary, access.Read)
}

type reply[T any] struct{ Body T }

// route adds an operation that replies 200 with a JSON body.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	register(s, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		return &reply[Out]{out}, err
	})
}

// register adds an operation whose output also has its status or headers.
func register[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	addTo := func(api huma.API) {
		huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
			if readsLog(&op) {
				if err := ingest.StoreDeferred(ctx, s.db); err != nil {
					return nil, s.problemOf(err)
				}
			}
			out, err := handle(ctx, in)
			if err != nil {
				return nil, s.problemOf(err)
			}
			return out, nil
		})
	}
	s.mux.Handle(op.Method+" "+op.Path, s.onFirstRequest(&op, addTo))
	s.descriptions = append(s.descriptions, addTo)
}

// readsLog is false for the operations that need no key, and for those that only log.
func readsLog(op *huma.Operation) bool {
	return op.Security != nil && !slices.Contains(logging, op.OperationID)
}

// logging lists the operations that take transactions and events.
var logging = []string{"log", "logEvent", "logEvents"}

// onFirstRequest puts off Huma's reflection over a route's types until the route is used, and then does it while
// the key is checked. For all routes at once it would take a quarter of a function's start.
func (s *server) onFirstRequest(op *huma.Operation, addTo func(huma.API)) http.Handler {
	handler := sync.OnceValue(func() http.Handler {
		mux := http.NewServeMux()
		api := humago.New(mux, config())
		api.UseMiddleware(s.checkQuery, s.bodies.admit)
		addTo(api)
		return mux
	})
	prepare := sync.OnceFunc(func() { go handler() })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		prepare()
		ctx, err := s.authorize(op, r)
		if err != nil {
			s.problemOf(err).ServeHTTP(w, r)
			return
		}
		handler().ServeHTTP(w, r.WithContext(ctx))
	})
}

const jsonType = "application/json"

// config is Huma's default without its pages, which load scripts from other hosts, and without
// its hooks, which add `$schema` to every reply.
func config() huma.Config {
	return huma.Config{
		OpenAPI:       newDescription(),
		Formats:       map[string]huma.Format{jsonType: plainJSON, "json": plainJSON},
		DefaultFormat: jsonType,
	}
}

// wireOptions give the JSON of the released API, in which `omitempty` also omits false and 0.
// Escaping HTML would make a page up to six times as large.
var wireOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

var plainJSON = huma.Format{
	Marshal:   func(w io.Writer, v any) error { return json.MarshalEncode(jsontext.NewEncoder(w, wireOptions), v) },
	Unmarshal: func(text []byte, v any) error { return json.Unmarshal(text, v, wireOptions) },
}
