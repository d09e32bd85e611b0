package gateway

import (
	"context"
	"encoding/base64"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// Event holds what matters of both of API Gateway's payloads.
type Event struct {
	Headers         map[string]string `json:"headers"`
	Body            string            `json:"body"`
	IsBase64Encoded bool              `json:"isBase64Encoded"`

	// A REST API's path is encoded and has no stage. Its query is decoded.
	Method string     `json:"httpMethod"`
	Path   string     `json:"path"`
	Query  url.Values `json:"multiValueQueryStringParameters"`
	// LastValues repeats the query. Some emulators give nothing else.
	LastValues map[string]string `json:"queryStringParameters"`

	// An HTTP API's path is decoded and starts with any stage but $default.
	RawPath  string `json:"rawPath"`
	RawQuery string `json:"rawQueryString"`
	Context  struct {
		Stage string `json:"stage"`
		HTTP  struct {
			Method string `json:"method"`
		} `json:"http"`
	} `json:"requestContext"`
}

func (e *Event) request(ctx context.Context) *http.Request {
	r := &http.Request{Method: e.Context.HTTP.Method, Header: http.Header{}, URL: &url.URL{Path: e.RawPath, RawQuery: e.RawQuery}}
	if e.Method != "" {
		query := url.Values{}
		for name, value := range e.LastValues {
			query.Set(name, value)
		}
		maps.Copy(query, e.Query)
		r.Method, r.URL.RawQuery = e.Method, query.Encode()
		r.URL.Path, _ = url.PathUnescape(e.Path) // a broken path becomes an empty one, which has no route
	} else if path, ok := strings.CutPrefix(e.RawPath+"/", "/"+e.Context.Stage+"/"); ok && e.Context.Stage != "" {
		r.URL.Path = "/" + strings.TrimSuffix(path, "/")
	}
	for name, value := range e.Headers {
		r.Header.Set(name, value)
	}
	var body io.Reader = strings.NewReader(e.Body)
	if e.IsBase64Encoded {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	r.Host, r.Body = r.Header.Get("Host"), io.NopCloser(body)
	return r.WithContext(ctx)
}
