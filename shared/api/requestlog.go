package api

import (
	"context"
	"log/slog"
	"net/http"
	"time"
)

// A loggedResponse collects a request's log line.
type loggedResponse struct {
	http.ResponseWriter
	status int
	caller []slog.Attr
}

func (w *loggedResponse) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (w *loggedResponse) Unwrap() http.ResponseWriter { return w.ResponseWriter }

type loggedResponseKey struct{}

// logRequests writes a line for each request. It has the route, but nothing that the caller wrote:
// paths, queries and bodies hold names and row keys.
func (s *server) logRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		response := &loggedResponse{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(response, r.WithContext(context.WithValue(r.Context(), loggedResponseKey{}, response)))

		level := slog.LevelInfo
		if response.status >= http.StatusInternalServerError {
			level = slog.LevelError
		}
		attrs := []slog.Attr{
			slog.String("route", s.routeOf(r.Method, r.URL)),
			slog.Int("status", response.status),
			slog.Int64("ms", time.Since(start).Milliseconds()),
		}
		slog.LogAttrs(r.Context(), level, "request", append(attrs, response.caller...)...)
	})
}

// logCaller adds who asked to the request's line, if it has one.
func logCaller(ctx context.Context, caller []slog.Attr) {
	if response, ok := ctx.Value(loggedResponseKey{}).(*loggedResponse); ok {
		response.caller = caller
	}
}
