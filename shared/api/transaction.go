package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
)

// RequestBody gives an operation its body unread, since it may be gzipped or several JSON values.
type RequestBody struct {
	reader   io.Reader
	guest    *guest
	encoding string
}

// Resolve implements huma.Resolver.
func (b *RequestBody) Resolve(ctx huma.Context) []error {
	b.reader, b.guest = ctx.BodyReader(), guestOf(ctx.Context())
	b.encoding = strings.ToLower(ctx.Header("Content-Encoding"))
	return nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// These are refused by name, since Content-Encoding often holds harmless mistakes such as utf-8.
var otherCompressions = []string{"br", "compress", "deflate", "snappy", "zstd"}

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
	switch err := ingest.ReadBody(seatedBuffer{b.guest, buf}, b.reader); {
	case errors.Is(err, errCrowded):
		return errCrowded
	case errors.Is(err, ingest.ErrTooLarge):
		return problem(http.StatusRequestEntityTooLarge, err.Error())
	case err != nil:
		return problem(http.StatusBadRequest, err.Error())
	case len(bytes.TrimSpace(buf.Bytes())) == 0:
		return problem(http.StatusBadRequest, "the body is empty")
	}
	return use(buf.Bytes())
}

type transactionsInput struct {
	Timestamp string `query:"timestamp" doc:"The time of the transactions that have none. The default is now."`
	RequestBody
}

type receiptReply struct {
	Status int
	Body   ingest.Receipt
}

func (s *server) routeTransactions() {
	op := operation(http.MethodPost, "transactions", "log", "Log transactions", catalog.Write)
	huma.Register(s.api, op, func(ctx context.Context, in *transactionsInput) (*receiptReply, error) {
		receipt, err := s.log(ctx, in)
		switch {
		case err != nil:
			return nil, s.problemOf(err)
		case len(receipt.Rejected) > 0:
			return &receiptReply{http.StatusUnprocessableEntity, receipt}, nil
		}
		return &receiptReply{http.StatusOK, receipt}, nil
	})

	described := s.describeBody(op, reflect.TypeFor[query.Transaction]())
	described.Description = "The body is an object, an array or a stream of objects, gzipped or not. " +
		"The valid transactions are stored before the reply, and each invalid one is kept as a reject."
	described.Responses["422"] = &huma.Response{
		Description: "Some values were rejected. The others are stored.", Content: described.Responses["200"].Content,
	}
}

func (s *server) log(ctx context.Context, in *transactionsInput) (receipt ingest.Receipt, err error) {
	sent := lineage.TimeOf(time.Now())
	if err := parseTime("timestamp", in.Timestamp, &sent); err != nil {
		return receipt, err
	}
	return s.store(ctx, &in.RequestBody, (*ingest.Batch).Add, sent.UTC())
}

// store takes in a body with one of a batch's methods.
func (s *server) store(ctx context.Context, in *RequestBody, add func(*ingest.Batch, []byte, time.Time) ingest.Receipt, sent time.Time) (receipt ingest.Receipt, err error) {
	batch := ingest.NewBatch()
	defer batch.Release()
	batch.SpillTo(ctx, s.db)
	err = in.read(func(body []byte) error {
		receipt = add(batch, body, sent)
		return nil
	})
	if err == nil {
		err = batch.Store(ctx, s.db)
	}
	if err == nil && s.Stored != nil {
		s.Stored(receipt.Accepted, len(receipt.Rejected))
	}
	return receipt, err
}

// describeBody documents a RequestBody. It does so on a copy of the registered operation, which it
// returns, since Huma would read and validate any body that the operation itself describes.
func (s *server) describeBody(op huma.Operation, value reflect.Type) *huma.Operation {
	path := s.api.OpenAPI().Paths[op.Path]
	path.Post = new(*path.Post)
	one := s.api.OpenAPI().Components.Schemas.Schema(value, true, "")
	path.Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: oneOrMany(one)}}}
	return path.Post
}
