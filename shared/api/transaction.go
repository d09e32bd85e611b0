package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"etlog/shared/access"
	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/query"
)

type transactionsInput struct {
	Timestamp string `query:"timestamp" doc:"The time of the transactions that have none. The default is now."`
	RequestBody
}

type receiptReply struct {
	Status int
	Body   ingest.Receipt
}

func (s *server) routeTransactions() {
	op := operation(http.MethodPost, "transactions", "log", "Log transactions", access.Write)
	op.Description = "The body is an object, an array or a stream of objects, gzipped or not. " +
		"The valid transactions are stored before the reply, and each invalid one is kept as a reject."
	register(s, op, func(ctx context.Context, in *transactionsInput) (*receiptReply, error) {
		receipt, err := s.log(ctx, in)
		if len(receipt.Rejected) > 0 {
			return &receiptReply{http.StatusUnprocessableEntity, receipt}, err
		}
		return &receiptReply{http.StatusOK, receipt}, err
	})
	describeBody[oneOrMany[query.Transaction]](s, op, jsonType)
	s.describePost(op, func(described *huma.Operation, _ huma.Registry) {
		described.Responses["422"] = &huma.Response{
			Description: "Some values were rejected. The others are stored.",
			Content:     described.Responses["200"].Content,
		}
	})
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
		err = s.commits.Store(ctx, batch)
	}
	if err == nil && s.Stored != nil {
		s.Stored(receipt.Accepted, len(receipt.Rejected))
	}
	return receipt, err
}
