package gateway

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/api"
	"etlog/shared/api/web"
	"etlog/shared/formats/gzipped"
)

// maxBody leaves room for the headers in the 6 MB of a function's reply.
const maxBody = 6<<20 - 16<<10

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func newRecorder() *recorder { return &recorder{header: http.Header{}, status: http.StatusOK} }

func (w *recorder) Header() http.Header    { return w.header }
func (w *recorder) WriteHeader(status int) { w.status = status }

// replyTo returns what was written in a form that Lambda carries: as text, as base64 or compressed.
// If none fits, it returns a problem instead.
func (w *recorder) replyTo(r *http.Request) events.APIGatewayProxyResponse {
	body := w.Bytes()
	switch {
	case fitsAsText(body):
		return w.reply(string(body), false)
	case fitsInBase64(body):
		return w.reply(base64.StdEncoding.EncodeToString(body), true)
	}
	advice := "ask with the etlog command and --db"
	packed := gzipped.Compress(body)
	if fitsInBase64(packed) {
		if web.AcceptsGzip(r) {
			w.header.Set("Content-Encoding", "gzip")
			w.header.Del("Content-Length")
			return w.reply(base64.StdEncoding.EncodeToString(packed), true)
		}
		advice = "send Accept-Encoding: gzip"
	}
	if r.Method == http.MethodPost {
		advice = "the valid transactions are stored, and /v1/rejects lists the others"
	}
	refusal := newRecorder()
	(&api.Problem{
		Type: "about:blank", Title: http.StatusText(http.StatusNotAcceptable), Status: http.StatusNotAcceptable,
		Detail: fmt.Sprintf("the reply has %d bytes, which is past Lambda's limit of 6 MB once encoded: %s", len(body), advice),
	}).ServeHTTP(refusal, r)
	return refusal.replyTo(r)
}

func (w *recorder) reply(body string, isBase64 bool) events.APIGatewayProxyResponse {
	headers := map[string]string{}
	for name, values := range w.header {
		headers[name] = strings.Join(values, ", ")
	}
	return events.APIGatewayProxyResponse{StatusCode: w.status, Headers: headers, Body: body, IsBase64Encoded: isBase64}
}

func fitsAsText(body []byte) bool {
	if len(body) > maxBody || !utf8.Valid(body) {
		return false
	}
	if len(body) <= maxBody/len(`\u0000`) {
		return true
	}
	quoted, _ := jsontext.AppendQuote(nil, body)
	// The runtime also escapes the two Unicode separators, which doubles their three bytes.
	return len(quoted)+3*(bytes.Count(body, []byte("\u2028"))+bytes.Count(body, []byte("\u2029"))) <= maxBody
}

func fitsInBase64(body []byte) bool { return base64.StdEncoding.EncodedLen(len(body)) <= maxBody }
