package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"etlog/shared/formats/openlineage/openlineagetest"
	"etlog/shared/testing/must"
)

var senderReport = newReport("OpenLineage events to `etlog serve` on SQLite, from concurrent senders",
	"Senders", "Events to a request", "Events a second", "Least", "Most", "Ratio to the batched rate")

// BenchmarkSenders takes the ways in turn, and gives the median of each.
func BenchmarkSenders(b *testing.B) {
	const turns = 5
	cli := build(b, "../cmd/etlog")
	ways := []struct{ senders, size int }{{1, 500}, {1, 1}, {8, 1}}
	rates := make([][]float64, len(ways))
	for range turns {
		for i, way := range ways {
			rates[i] = append(rates[i], eventRate(b, cli, way.senders, way.size))
		}
	}
	for i, way := range ways {
		median := quantile(rates[i], 0.5)
		senderReport.add(number(float64(way.senders)), number(float64(way.size)),
			number(median), number(quantile(rates[i], 0)), number(quantile(rates[i], 1)), number(median/quantile(rates[0], 0.5)))
	}
}

// eventRate has each sender report runs of its own, and wait for each reply. The time ends once a question has seen them all.
func eventRate(b *testing.B, cli string, senders, size int) float64 {
	const rounds = 96
	sample, events := openlineagetest.Events(b), make([][][]byte, senders)
	for round := range rounds {
		events[round%senders] = append(events[round%senders], again(sample, round)...)
	}
	url, server := serve(b, cli, "--db", filepath.Join(b.TempDir(), "etlog.db"))
	defer func() { must.Succeed(b, server.Kill()) }() // or it would compact beside the next
	addr := strings.TrimPrefix(url, "http://")

	began := time.Now()
	var sending sync.WaitGroup
	for _, own := range events {
		sending.Go(func() {
			c := dial(b, addr)
			for batch := range slices.Chunk(own, size) {
				if err := c.call("POST /api/v1/lineage/batch", bytes.Join(batch, nil)); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	sending.Wait()
	must.Succeed(b, dial(b, addr).call("GET /v1/runs?limit=1", nil))
	return float64(rounds*len(sample)) / time.Since(began).Seconds()
}

// A connection speaks HTTP with about half the work of an http.Client, since senders share the server's cores here.
type connection struct {
	net.Conn
	replies *bufio.Reader
}

func dial(b *testing.B, addr string) connection {
	c := must.Value(new(net.Dialer).DialContext(b.Context(), "tcp", addr))
	b.Cleanup(func() { _ = c.Close() }) // the server is gone by then
	return connection{c, bufio.NewReader(c)}
}

func (c connection) call(request string, body []byte) error {
	head := fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", request, len(body))
	if _, err := (&net.Buffers{head, body}).WriteTo(c.Conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(reply.Body)
	if errors.Join(err, reply.Body.Close()) != nil || reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", reply.Status, text)
	}
	return nil
}
