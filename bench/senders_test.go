package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"etlog/shared/formats/openlineage/openlineagetest"
	"etlog/shared/testing/must"
)

var senderReport = newReport("OpenLineage events to `etlog serve` on SQLite, from concurrent senders",
	"Senders", "Events to a request", "Events a second", "Ratio to the batched rate")

// BenchmarkSenders has each sender report runs of its own, and wait for each reply.
func BenchmarkSenders(b *testing.B) {
	const rounds = 48
	cli := build(b, "../cmd/etlog")
	var batched float64
	for _, way := range []struct{ senders, size int }{{1, 500}, {1, 1}, {8, 1}} {
		events := make([][][]byte, way.senders)
		for round := range rounds {
			events[round%way.senders] = append(events[round%way.senders], again(openlineagetest.Events(b), round)...)
		}
		url, server := serve(b, cli, "--db", filepath.Join(b.TempDir(), "etlog.db"))
		began := time.Now()
		var senders sync.WaitGroup
		for _, own := range events {
			senders.Go(func() {
				if err := sendEvents(url, own, way.size); err != nil {
					b.Error(err)
				}
			})
		}
		senders.Wait()
		rate := float64(way.senders*len(events[0])) / time.Since(began).Seconds()
		must.Succeed(b, server.Kill()) // or it would compact beside the next
		if way.size > 1 {
			batched = rate
		}
		senderReport.add(number(float64(way.senders)), number(float64(way.size)), number(rate), number(rate/batched))
	}
}

// sendEvents posts so many at a time, on a connection of its own.
func sendEvents(url string, events [][]byte, size int) error {
	client := &http.Client{Transport: new(http.Transport)}
	defer client.CloseIdleConnections()
	for batch := range slices.Chunk(events, size) {
		reply, err := client.Post(url+"/api/v1/lineage/batch", "application/json", bytes.NewReader(bytes.Join(batch, nil)))
		if err != nil {
			return err
		}
		text, err := io.ReadAll(reply.Body)
		if errors.Join(err, reply.Body.Close()) != nil || reply.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", reply.Status, text)
		}
	}
	return nil
}
