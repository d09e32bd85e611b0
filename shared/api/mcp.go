package api

import (
	"context"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"etlog/shared/access"
)

// routeMCP passes /mcp to the handler that the options make, once a key has been checked.
func (s *server) routeMCP() {
	if s.MCP == nil {
		return
	}
	const mostBytes = 1 << 20
	handler := sync.OnceValue(func() http.Handler { return http.MaxBytesHandler(s.MCP(s), mostBytes) })
	op := operation(http.MethodPost, "", "mcp", "Answer an assistant by the Model Context Protocol", access.Read)
	op.Path, op.Hidden = "/mcp", true
	register(s, op, func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			handler().ServeHTTP(w, r)
		}}, nil
	})
}
