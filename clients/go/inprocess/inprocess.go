// Package inprocess connects the Go client to the API's handler without a network.
package inprocess

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"net/http"

	etlog "etlog/clients/go"
)

// Client returns a client whose requests go straight to a handler, so that its answers cannot differ from a server's.
func Client(handler http.Handler) *etlog.Client {
	return &etlog.Client{URL: "http://localhost", HTTP: &http.Client{Transport: transport{handler}}, Plain: true}
}

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := &reply{header: http.Header{}}
	t.handler.ServeHTTP(w, r.Clone(r.Context()))
	status := cmp.Or(w.status, http.StatusOK)
	return &http.Response{StatusCode: status, Status: http.StatusText(status), Header: w.header, Body: io.NopCloser(&w.body)}, nil
}

// A reply keeps its body in the pieces that were written. A page can be large, and one buffer would be copied as it grew.
type reply struct {
	status int
	header http.Header
	body   net.Buffers
}

func (w *reply) Header() http.Header { return w.header }

func (w *reply) WriteHeader(status int) { w.status = cmp.Or(w.status, status) }

func (w *reply) Write(p []byte) (int, error) {
	w.body = append(w.body, bytes.Clone(p))
	return len(p), nil
}
