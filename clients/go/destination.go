package etlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Destination is a way into one log.
type Destination struct {
	// Log tells this log from all others, so that a spool is sent only where it was meant to go.
	Log string
	// MaxBody is the size of a body that Send is sure to take.
	MaxBody int
	// Send logs a body as Client.Send does, and keeps no hold on it. It is called concurrently.
	// The receipt is empty if the transactions are validated later.
	Send func(ctx context.Context, body []byte, at time.Time) (Receipt, error)
}

// Destination leads to the client's service.
func (c *Client) Destination() Destination {
	// Compressed, such a body is well within what a gateway takes.
	return Destination{Log: strings.TrimSuffix(c.URL, "/"), MaxBody: 2 << 20, Send: c.Send}
}

// ErrTooLarge means that a destination refuses a body for its size, as a proxy or a queue with a lower limit may.
var ErrTooLarge = errors.New("is too large")

func tooLarge(transaction []byte) string {
	return fmt.Sprintf("a transaction of %d bytes is more than the log takes", len(transaction))
}

// sendLines sends JSON Lines, in parts if they are refused for their size. A line that is refused alone becomes a reject.
func (d Destination) sendLines(ctx context.Context, body []byte, at time.Time) (Receipt, error) {
	receipt, err := d.Send(ctx, body, at)
	if !errors.Is(err, ErrTooLarge) {
		return receipt, err
	}
	lines := bytes.SplitAfter(bytes.TrimSuffix(body, []byte("\n")), []byte("\n"))
	half := len(lines) / 2
	if half == 0 {
		return d.sendHalves(ctx, body, at)
	}
	if receipt, err = d.sendLines(ctx, bytes.Join(lines[:half], nil), at); err != nil {
		return receipt, err
	}
	rest, err := d.sendLines(ctx, bytes.Join(lines[half:], nil), at)
	receipt.Accepted += rest.Accepted
	for _, r := range rest.Rejected {
		r.Index, r.Line = r.Index+half, r.Line+half
		receipt.Rejected = append(receipt.Rejected, r)
	}
	return receipt, err
}

// sendHalves sends one transaction that was refused for its size, which can be done only if it has several rows.
func (d Destination) sendHalves(ctx context.Context, transaction []byte, at time.Time) (Receipt, error) {
	parts := halves(transaction)
	if parts == nil {
		return d.Send(ctx, standIn(tooLarge(transaction)), at)
	}
	receipt, err := d.sendLines(ctx, bytes.Join(parts, []byte("\n")), at)
	for i := range receipt.Rejected {
		receipt.Rejected[i].Index, receipt.Rejected[i].Line = 0, 1
	}
	return receipt, err
}
