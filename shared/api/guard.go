package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"etlog/shared/storage/catalog"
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
	if !s.hasRoute(r.Method, r.URL) {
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
	return IsLoopback((&url.URL{Host: r.Host}).Hostname()) && (origin == "" || origin == "http://"+r.Host)
}

// IsLoopback reports whether a host can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (s *server) hasRoute(method string, target *url.URL) bool {
	_, pattern := s.mux.Handler(&http.Request{Method: method, URL: target})
	return pattern != ""
}

// noRoute answers as the router itself would, but with a Problem.
func (s *server) noRoute(target *url.URL) http.Handler {
	allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost, http.MethodDelete}, func(method string) bool {
		return !s.hasRoute(method, target)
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

// authorize holds a request's key against the scopes that its operation declares.
func (s *server) authorize(ctx huma.Context, next func(huma.Context)) {
	var needs []catalog.Scope
	for _, requirement := range ctx.Operation().Security {
		needs = append(needs, catalog.Scope(requirement[bearer][0]))
	}
	if s.Keyless || needs == nil {
		next(ctx)
		return
	}
	scheme, secret, _ := strings.Cut(ctx.Header("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		refuse(ctx, problem(http.StatusUnauthorized, "this route needs a key: make one with `etlog keys create` and send it as a bearer token"))
		return
	}
	switch key, err := catalog.Authenticate(ctx.Context(), s.db, strings.TrimSpace(secret)); {
	case errors.Is(err, catalog.ErrNotFound):
		refuse(ctx, problem(http.StatusUnauthorized, "the key is unknown or was revoked"))
	case err != nil:
		refuse(ctx, s.problemOf(err))
	case !key.Scope.Allows(needs...):
		refuse(ctx, problem(http.StatusForbidden, fmt.Sprintf("the key has the scope %s, but this route needs %s", key.Scope, needs[len(needs)-1])))
	default:
		next(ctx)
	}
}
