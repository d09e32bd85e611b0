// Package inprocess connects the Go client to the API's handler without a network.
package inprocess

import (
	"net/http"
	"net/http/httptest"

	etlog "etlog/clients/go"
)

// Client returns a client whose requests go straight to a handler, so that its answers cannot differ from a server's.
func Client(handler http.Handler) *etlog.Client {
	return &etlog.Client{URL: "http://localhost", HTTP: &http.Client{Transport: transport{handler}}, Plain: true}
}

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	t.handler.ServeHTTP(w, r.Clone(r.Context()))
	return w.Result(), nil
}
