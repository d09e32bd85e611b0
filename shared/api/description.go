package api

import (
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

func newDescription() *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "etlog", Version: "1", Description: "Lineage for every dataset, column, row and cell."},
		Components: &huma.Components{
			Schemas:         newSchemas(),
			SecuritySchemes: map[string]*huma.SecurityScheme{bearer: {Type: "http", Scheme: "bearer"}},
		},
	}
}

// routeDescription serves the OpenAPI description in each form that Huma writes.
func (s *server) routeDescription() {
	handler := sync.OnceValue(func() http.Handler {
		withDescription := config()
		withDescription.OpenAPIPath = "/openapi"
		mux := http.NewServeMux()
		api := humago.New(mux, withDescription)
		for _, addTo := range s.descriptions {
			addTo(api)
		}
		return mux
	})
	for _, form := range []string{".json", ".yaml", "-3.0.json", "-3.0.yaml"} {
		s.mux.HandleFunc("GET /openapi"+form, func(w http.ResponseWriter, r *http.Request) { handler().ServeHTTP(w, r) })
	}
}

// describePost amends a POST route, after it was added, in the description alone.
func (s *server) describePost(op huma.Operation, amend func(*huma.Operation, huma.Registry)) {
	s.descriptions = append(s.descriptions, func(api huma.API) {
		amend(api.OpenAPI().Paths[op.Path].Post, api.OpenAPI().Components.Schemas)
	})
}

// describeBody documents a RequestBody as a T. If the operation itself said so, Huma would read and validate the body.
func describeBody[T any](s *server, op huma.Operation, mediaType string) {
	s.describePost(op, func(described *huma.Operation, schemas huma.Registry) {
		body := &huma.MediaType{Schema: schemas.Schema(reflect.TypeFor[T](), true, "")}
		described.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{mediaType: body}}
	})
}
