package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"etlog/shared/access"
)

// ServeHTTP does what every route needs, and then passes the request to its own.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if s.Keyless && !isLocal(r) {
		problem(http.StatusForbidden, "without keys, etlog serves only this machine's own programs and pages").ServeHTTP(w, r)
		return
	}
	// A root that ends in a slash doubles the path's. The router would redirect, and curl would not follow.
	r.URL.Path = "/" + strings.TrimLeft(r.URL.Path, "/")
	if s.routeOf(r.Method, r.URL) == "" {
		s.noRoute(r.URL).ServeHTTP(w, r)
		return
	}
	if s.Patience > 0 {
		ctx, cancel := context.WithTimeout(r.Context(), s.Patience)
		defer cancel()
		r = r.WithContext(ctx)
	}
	s.mux.ServeHTTP(w, r)
}

// isLocal refuses what a foreign web page can make a browser send: its own Origin, or, by
// rebinding its name to this machine, its own Host.
func isLocal(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return access.IsLoopback((&url.URL{Host: r.Host}).Hostname()) && (origin == "" || origin == "http://"+r.Host)
}

// routeOf returns the method and path of the route that takes a request, or nothing.
func (s *server) routeOf(method string, target *url.URL) string {
	_, pattern := s.mux.Handler(&http.Request{Method: method, URL: target})
	return pattern
}

// noRoute answers as the router itself would, but with a Problem.
func (s *server) noRoute(target *url.URL) http.Handler {
	allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost, http.MethodDelete}, func(method string) bool {
		return s.routeOf(method, target) == ""
	})
	if len(allowed) == 0 {
		return problem(http.StatusNotFound, "there is no such route: /openapi.json lists them")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Allow"] = allowed
		problem(http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, " or ")).ServeHTTP(w, r)
	})
}

func refuse(ctx huma.Context, p *Problem) {
	r, w := humago.Unwrap(ctx)
	p.ServeHTTP(w, r)
}
