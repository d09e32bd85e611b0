package etlog

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"etlog/shared/formats/gzipped"
)

// Receipt says what became of the values in a body.
type Receipt struct {
	Accepted int         `json:"accepted"`
	Rejected []Rejection `json:"rejected"`
}

// Rejection says why a value is no transaction. The service keeps it as a reject.
type Rejection struct {
	Index   int    `json:"index"` // from 0
	Line    int    `json:"line"`  // from 1
	Field   string `json:"field"`
	Message string `json:"message"`
}

// Send logs transactions: a JSON object, an array or JSON Lines, gzipped or not. Those without a
// timestamp get the given time, or now if it is zero, so a retry logs nothing twice.
// Once it returns, the accepted ones are stored.
func (c *Client) Send(ctx context.Context, body []byte, at time.Time) (receipt Receipt, err error) {
	if at.IsZero() {
		at = time.Now()
	}
	if !c.Plain && !gzipped.Is(body) {
		body = gzipped.Compress(body)
	}
	query := url.Values{"timestamp": {at.UTC().Format(time.RFC3339Nano)}}
	err = c.Call(ctx, http.MethodPost, "/v1/transactions", query, body, &receipt)
	if err == nil && receipt.Rejected == nil {
		err = errForeign // only a receipt says that anything was stored
	}
	return receipt, err
}
