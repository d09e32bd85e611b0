package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"etlog/shared/access"
	"etlog/shared/lineage/secret"
	"etlog/shared/query"
	"etlog/shared/storage/table"
)

// Problem is an error as RFC 9457 describes it.
type Problem struct {
	Type        string   `json:"type"`
	Title       string   `json:"title"`
	Status      int      `json:"status"`
	Detail      string   `json:"detail"`
	Suggestions []string `json:"suggestions,omitempty" doc:"Logged names that may have been meant."`
}

const problemType = "application/problem+json"

// limitedType marks a refusal of a caller who has the right scope, but only for a part of the log.
const limitedType = "urn:etlog:limited"

func problem(status int, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: secret.Scrub(detail)}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"1"}}
	}
	return nil
}

func (p *Problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = plainJSON.Marshal(w, p) // the caller has gone
}

func (s *server) problemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if unknown, ok := errors.AsType[*query.Unknown](err); ok {
		p := problem(http.StatusNotFound, unknown.Error())
		p.Suggestions = unknown.Near
		return p
	}
	switch {
	case errors.Is(err, query.ErrInvalid):
		return problem(http.StatusBadRequest, err.Error())
	case errors.Is(err, access.ErrDenied):
		p := problem(http.StatusForbidden, err.Error())
		p.Type = limitedType
		return p
	case errors.Is(err, table.ErrNoTables):
		return problem(http.StatusInternalServerError, "the tables do not exist: create them with `etlog init`")
	case errors.Is(err, table.ErrBusy), errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return problem(http.StatusServiceUnavailable, "the database did not answer in time: try again")
	case s.Keyless: // the caller is whoever runs the service
		return problem(http.StatusInternalServerError, err.Error())
	}
	slog.Error("a request failed", "error", err)
	return problem(http.StatusInternalServerError, "the request failed: the service's log says why")
}
