package api_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3filter"

	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func newKey(t *testing.T, db table.DB, scope access.Scope) string {
	t.Helper()
	_, secret, err := catalog.CreateKey(t.Context(), db, catalog.Key{Grant: access.Grant{Scope: scope}})
	must.Succeed(t, err)
	return secret
}

// scopeFor says what a route needs.
func scopeFor(method, path string) access.Scope {
	switch {
	case slices.Contains([]string{"/v1/keys", "/v1/restore", "/v1/forget", "/v1/erasures"}, path):
		return access.Admin
	case method == http.MethodGet:
		return access.Read
	case path == "/v1/aliases":
		return access.Admin
	case slices.Contains([]string{"/v1/transactions", "/v1/tags"}, path), strings.HasPrefix(path, "/v1/state"), strings.HasPrefix(path, "/api/"):
		return access.Write
	}
	return access.Read
}

func TestEveryDataRouteNeedsAKeyOfItsScope(t *testing.T) {
	s := serve(t, pipeline(t).db, api.Options{})
	paths := decode[struct{ Paths map[string]map[string]any }](s.do(http.MethodGet, "/openapi.json", "").ok()).Paths
	delete(paths, "/healthz")
	for path, methods := range paths {
		for method := range methods {
			method := strings.ToUpper(method)
			needs := scopeFor(method, path)
			state := strings.HasPrefix(path, "/v1/state") // which a job must be able to read
			// The unknown parameter shows whether a request got past the key, and keeps it from doing anything.
			refusal := "unknown parameter"
			if strings.HasPrefix(path, "/api/") { // OpenLineage's clients may add parameters
				refusal = "the body is empty"
			}
			call := func(authorization string) reply {
				return s.with("Authorization", authorization).do(method, path+"?unknown=1", "")
			}
			for _, authorization := range []string{"", "Bearer", "Bearer etlog_GUESS", "Basic " + newKey(t, s.db, access.Admin)} {
				r := call(authorization)
				r.problem(http.StatusUnauthorized, "key")
				equal(t, r.Header().Get("WWW-Authenticate"), "Bearer")
			}
			for _, scope := range access.Scopes {
				r := call("bearer " + newKey(t, s.db, scope))
				if scope == needs || scope == access.Admin || state && scope == access.Write {
					r.problem(http.StatusBadRequest, refusal)
				} else {
					r.problem(http.StatusForbidden, "needs "+string(needs))
				}
			}
		}
	}
}

func TestTheLifeOfAKey(t *testing.T) {
	db := tabletest.Lagging(tabletest.SQLite(t), 1) // a key counts, and stops counting, at once
	s := serve(t, db, api.Options{})
	admin := s.with("Authorization", "Bearer "+newKey(t, db, access.Admin))
	for range 8 {
		made := decode[struct{ ID, Key string }](admin.do(http.MethodPost, "/v1/keys", `{"scope":"write","name":"nightly"}`).ok())
		job := s.with("Authorization", "Bearer "+made.Key)
		job.post(copied(1)).ok()
		s.with("Authorization", "Bearer "+made.ID).post(copied(1)).problem(http.StatusUnauthorized, "unknown")

		listed := admin.get("keys")
		if !slices.Contains(listed.items("id", "scope", "name"), made.ID+" write nightly") || strings.Contains(listed.Body.String(), "hash") {
			t.Errorf("the keys are listed as %s", listed.Body)
		}
		for item, err := range table.Scan(t.Context(), db, table.Range{Table: table.Catalog, Partition: "key", Consistent: true}) {
			must.Succeed(t, err)
			content, err := pack.APIKey.Open(item.Data)
			must.Succeed(t, err)
			if !bytes.Contains(content, []byte(item.Sort)) || strings.Contains(item.Sort+string(content), strings.TrimPrefix(made.Key, catalog.KeyPrefix)) {
				t.Errorf("a key is stored as %s %s", item.Sort, content)
			}
		}

		admin.do(http.MethodDelete, "/v1/keys?id="+made.ID, "").ok()
		job.post(copied(1)).problem(http.StatusUnauthorized, "revoked")
		admin.do(http.MethodDelete, "/v1/keys?id="+made.ID, "").problem(http.StatusNotFound, "no key")
	}
	admin.do(http.MethodDelete, "/v1/keys", "").problem(http.StatusBadRequest, "id")
	admin.do(http.MethodPost, "/v1/keys", `{"scope":"root"}`).problem(http.StatusBadRequest, "read, write, admin")
	admin.do(http.MethodPost, "/v1/keys", `{"scope":`).problem(http.StatusBadRequest, "JSON")
	admin.with("Content-Type", "text/plain").do(http.MethodPost, "/v1/keys", `{"scope":"read"}`).problem(http.StatusUnsupportedMediaType, "content type")
}

func TestWithoutKeysOnlyThisMachineIsServed(t *testing.T) {
	s := empty(t)
	for _, s.host = range []string{"127.0.0.1:4000", "localhost", "LOCALHOST:80", "[::1]:4000"} {
		s.post(copied(1)).ok()
		s.with("Origin", "http://"+s.host).post(copied(1)).ok()
		for _, origin := range []string{"null", "https://example.com", "http://localhost:9999", "http://" + s.host + ".example.com"} {
			s.with("Origin", origin).post(copied(2)).problem(http.StatusForbidden, "this machine")
		}
	}
	equal(t, len(s.get("history", "dataset=/out.txt").items()), 1)
	for _, s.host = range []string{"example.com", "localhost.example.com", "127.0.0.1.example.com:4000", "192.0.2.1"} {
		s.with("Origin", "http://"+s.host).get("datasets").problem(http.StatusForbidden, "this machine")
		s.get("datasets").problem(http.StatusForbidden, "this machine")
	}

	keyed := serve(t, s.db, api.Options{}).with("Authorization", "Bearer "+newKey(t, s.db, access.Read))
	keyed.host = "etlog.example.com"
	equal(t, len(keyed.get("datasets").items()), 2)
}

func TestRoutesWithoutData(t *testing.T) {
	s := serve(t, tabletest.SQLite(t), api.Options{})
	health := s.do(http.MethodGet, "/healthz?probe=1", "").ok()
	equal(t, health.Body.String(), `{"status":"ok"}`+"\n")
	equal(t, health.Header().Get("X-Content-Type-Options"), "nosniff")
	equal(t, s.do(http.MethodGet, "/", "").ok().Header().Get("Content-Type"), "text/html; charset=utf-8")
	s.do(http.MethodGet, "/assets/gone.js", "").problem(http.StatusNotFound, "no such route")
	s.get("source").problem(http.StatusNotFound, "no such route")
	wrong := s.do(http.MethodPut, "/v1/keys", "")
	wrong.problem(http.StatusMethodNotAllowed, "GET or POST or DELETE")
	equal(t, wrong.Header().Values("Allow"), []string{"GET", "POST", "DELETE"})
}

func TestTheDescriptionIsValidAndBinding(t *testing.T) {
	spec, err := description()
	must.Succeed(t, err)
	must.Succeed(t, spec.Validate(t.Context()))
	for body, want := range map[string]bool{copied(1): true, "[" + sample(t, "transactions/relational.json") + "]": true, `{"script":{}}`: false} {
		r := httptest.NewRequest(http.MethodPost, "/v1/transactions", strings.NewReader(body))
		r.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer key"}}
		if err := openapi3filter.ValidateRequest(t.Context(), described(t, r)); (err == nil) != want {
			t.Errorf("%s should conform: %t, got %v", body, want, err)
		}
	}
}
