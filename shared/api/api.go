// Package api is etlog's HTTP interface: one handler for Lambda, `etlog serve` and the CLI's own use.
package api

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"

	"etlog/shared/api/web"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// Options configure the handler. The zero value requires keys and sets no deadline.
type Options struct {
	// Keyless serves without keys, and then only to pages and programs on this machine.
	Keyless bool
	// Patience is how long a request may take.
	Patience time.Duration
	// Stored, if set, is told of each body once it is stored.
	Stored func(accepted, rejected int)
}

type server struct {
	Options
	db  table.DB
	mux *http.ServeMux
	api huma.API
}

// sections add the routes, the likeliest first.
var sections = []func(*server){
	(*server).routeTransactions, (*server).routeQuestions, (*server).routeCatalog, (*server).routeGraphs,
	(*server).routeOpenLineage, (*server).routeSite, (*server).routeSummaries, (*server).routeRuns,
	(*server).routeState, (*server).routeAliases, (*server).routeKeys, (*server).routeArchive,
}

// New returns the handler. Describing all routes would be a fifth of a function's start, so each section
// is set up when a request first gets as far as it. Only the last router has them all, and their description.
func New(db table.DB, options Options) http.Handler {
	s, room := server{Options: options, db: db}, newRoom()
	router := func(description string, sections ...func(*server)) func() *http.ServeMux {
		return sync.OnceValue(func() *http.ServeMux {
			own := s
			own.mux = http.NewServeMux()
			own.api = humago.New(own.mux, config(description))
			own.api.UseMiddleware(own.authorize, own.checkQuery, room.admit)
			for _, add := range sections {
				add(&own)
			}
			return own.mux
		})
	}
	var routers []func() *http.ServeMux
	for _, section := range sections {
		routers = append(routers, router("", section))
	}
	return s.guard(append(routers, router("/openapi", sections...)))
}

func (s *server) routeSite() {
	route(s, huma.Operation{Method: http.MethodGet, Path: "/healthz", OperationID: "health", Summary: "Check that the service runs"},
		func(context.Context, *struct{}) (health, error) { return health{"ok"}, nil })
	web.Route(s.mux)
}

type health struct {
	Status string `json:"status"`
}

const bearer = "key"

// config takes the path of the OpenAPI description, if it is to be served.
func config(description string) huma.Config {
	c := huma.DefaultConfig("etlog", "1")
	c.Info.Description = "Lineage for every dataset, column, row and cell."
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{bearer: {Type: "http", Scheme: "bearer"}}
	// The stock pages load scripts from other hosts, and the hooks add `$schema` to every reply.
	c.OpenAPIPath, c.DocsPath, c.SchemasPath, c.CreateHooks = description, "", "", nil
	c.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	describeJSON(c.Components.Schemas)
	c.Formats = map[string]huma.Format{"application/json": plainJSON, "json": plainJSON}
	return c
}

var plainJSON = huma.Format{
	Marshal: func(w io.Writer, v any) error {
		// Escaping HTML would make a page up to six times as large.
		return jsonv2.MarshalEncode(jsontext.NewEncoder(w, json.DefaultOptionsV1(), jsontext.EscapeForHTML(false)), v)
	},
	Unmarshal: json.Unmarshal,
}

type reply[T any] struct{ Body T }

// route registers an operation whose reply is a JSON body.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problemOf(err)
		}
		return &reply[Out]{out}, nil
	})
}

// operation describes a route of /v1 that keys of the given scopes may use, and admin keys always.
func operation(method, name, id, summary string, scopes ...catalog.Scope) huma.Operation {
	op := huma.Operation{Method: method, Path: "/v1/" + name, OperationID: id, Summary: summary}
	op.Security = []map[string][]string{{bearer: {string(catalog.Admin)}}}
	for _, scope := range scopes {
		op.Security = append(op.Security, map[string][]string{bearer: {string(scope)}})
	}
	return op
}

func question(name, summary string) huma.Operation {
	return operation(http.MethodGet, name, name, summary, catalog.Read)
}
