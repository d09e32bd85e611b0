package web_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"etlog/shared/api/web"
	"etlog/shared/testing/must"
)

func get(t *testing.T, path, header, value string) *httptest.ResponseRecorder {
	mux, w, r := http.NewServeMux(), httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
	r.Header.Set(header, value)
	web.Route(mux, func() []string { return nil })
	mux.ServeHTTP(w, r)
	return w
}

func TestThePageIsRevalidatedAndUnderAStrictPolicy(t *testing.T) {
	page := get(t, "/", "Accept", "text/html")
	policy := page.Header().Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	again := get(t, "/", "If-None-Match", page.Header().Get("ETag"))
	if again.Code != http.StatusNotModified || page.Header().Get("Cache-Control") != "no-cache" {
		t.Errorf("got %d after %v", again.Code, page.Header())
	}
	licenses := get(t, "/licenses.txt", "Accept", "*/*").Body.String()
	if !strings.Contains(licenses, "==== preact ") {
		t.Errorf("the licenses are %.200q", licenses)
	}
}

func TestAssetsAreRelativeCompressedAndKept(t *testing.T) {
	links := regexp.MustCompile(`<(?:script|link) [^>]*(?:src|href)="([^"]*)"`).FindAllStringSubmatch(get(t, "/", "Accept", "text/html").Body.String(), -1)
	if len(links) != 3 {
		t.Fatalf("the page loads %q, want a script, a style sheet and an icon", links)
	}
	for _, link := range links {
		path, relative := strings.CutPrefix(link[1], ".")
		if !relative {
			t.Fatalf("%s is not relative", link[1])
		}
		packed, plain := get(t, path, "Accept-Encoding", "gzip, br"), get(t, path, "Accept-Encoding", "gzip;q=0")
		h := packed.Header()
		if h.Get("Content-Encoding") != "gzip" || h.Get("Content-Type") == "" || !strings.Contains(h.Get("Cache-Control"), "immutable") {
			t.Errorf("%s has the headers %v", path, h)
		}
		if packed.Body.Len() > 120<<10 {
			t.Errorf("%s has grown to %d bytes", path, packed.Body.Len())
		}
		reader, err := gzip.NewReader(packed.Body)
		must.Succeed(t, err)
		if text, err := io.ReadAll(reader); err != nil || string(text) != plain.Body.String() || plain.Header().Get("Content-Encoding") != "" {
			t.Errorf("%s differs without gzip: %v", path, err)
		}
	}
}
