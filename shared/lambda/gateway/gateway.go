// Package gateway serves the HTTP API to API Gateway. It stands apart so that only its function links the API.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"etlog/shared/api"
	"etlog/shared/lambda/function"
	"etlog/shared/lambda/telemetry"
)

// patience leaves time to reply before a gateway gives up, at 29 or 30 seconds.
const patience = 25 * time.Second

// Handler answers the events of both kinds of API.
func Handler(env function.Env) (function.Handler[*Event, events.APIGatewayProxyResponse], error) {
	handler := api.New(env.DB, api.Options{Patience: patience, Stored: func(accepted, rejected int) {
		env.Metrics.Emit(telemetry.Values{telemetry.Accepted: float64(accepted), telemetry.Rejected: float64(rejected)})
	}})
	return func(ctx context.Context, event *Event) (events.APIGatewayProxyResponse, error) {
		start, r, w := time.Now(), event.request(ctx), newRecorder()
		handler.ServeHTTP(w, r)
		reply := w.replyTo(r)
		if reply.StatusCode >= http.StatusInternalServerError {
			slog.Error("a request was not served", "method", r.Method, "path", r.URL.Path, "status", reply.StatusCode, "ms", time.Since(start).Milliseconds())
		}
		return reply, nil
	}, nil
}
