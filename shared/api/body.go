package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"etlog/shared/ingest"
)

// RequestBody gives an operation its body unread, since it may be gzipped or several JSON values.
type RequestBody struct {
	reader      io.Reader
	reservation *reservation
	encoding    string
}

// Resolve implements huma.Resolver.
func (b *RequestBody) Resolve(ctx huma.Context) []error {
	b.reader = ctx.BodyReader()
	b.reservation = reservationOf(ctx.Context())
	b.encoding = strings.ToLower(ctx.Header("Content-Encoding"))
	return nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// These are refused by name, since Content-Encoding often holds harmless mistakes such as utf-8.
var otherCompressions = []string{"br", "compress", "deflate", "snappy", "zstd"}

// gzipAsText is how gzip starts once it has been read as UTF-8, as an HTTP API does with application/json.
const gzipAsText = "\x1f\ufffd"

// read passes the body's text to use, which must not keep it.
func (b *RequestBody) read(use func([]byte) error) error {
	if slices.Contains(otherCompressions, b.encoding) {
		return problem(http.StatusUnsupportedMediaType, "the body is compressed with "+b.encoding+": send it plain, or use gzip")
	}
	buf := buffers.Get().(*bytes.Buffer)
	defer func() {
		if buf.Cap() <= 2*longBody {
			buffers.Put(buf)
		}
	}()
	buf.Reset()
	err := ingest.ReadBody(limitedBuffer{b.reservation, buf}, b.reader)
	switch {
	case errors.Is(err, errTooManyBodies):
		return errTooManyBodies
	case errors.Is(err, ingest.ErrTooLarge):
		return problem(http.StatusRequestEntityTooLarge, err.Error())
	case err != nil:
		return problem(http.StatusBadRequest, err.Error())
	case len(bytes.TrimSpace(buf.Bytes())) == 0:
		return problem(http.StatusBadRequest, "the body is empty")
	case bytes.HasPrefix(buf.Bytes(), []byte(gzipAsText)):
		return problem(http.StatusBadRequest, "the body is gzip that a gateway has passed on as text, which ruins it: "+
			"turn compression off, or send it with `Content-Type: application/gzip`")
	}
	if err := b.reservation.toStore(buf.Len()); err != nil {
		return err
	}
	return use(buf.Bytes())
}
