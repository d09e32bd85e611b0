package bench

import (
	"bytes"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"etlog/shared/api"
	"etlog/shared/formats/openlineage/openlineagetest"
	"etlog/shared/storage/table/tabletest"
)

var senderReport = newReport("OpenLineage events into SQLite, from concurrent senders",
	"Senders", "Events to a request", "Events a second", "Ratio to the batched rate")

// BenchmarkSenders has each sender report runs of its own, and wait for each reply.
func BenchmarkSenders(b *testing.B) {
	const rounds = 48
	var batched float64
	for _, way := range []struct{ senders, size int }{{1, 500}, {1, 1}, {8, 1}} {
		events := make([][][]byte, way.senders)
		for round := range rounds {
			events[round%way.senders] = append(events[round%way.senders], again(openlineagetest.Events(b), round)...)
		}
		handler := api.New(tabletest.SQLite(b), api.Options{Keyless: true})
		began := time.Now()
		var senders sync.WaitGroup
		for _, own := range events {
			senders.Go(func() {
				for batch := range slices.Chunk(own, way.size) {
					serveOK(b, handler, http.MethodPost, "/api/v1/lineage/batch", bytes.Join(batch, nil))
				}
			})
		}
		senders.Wait()
		rate := float64(way.senders*len(events[0])) / time.Since(began).Seconds()
		if way.size > 1 {
			batched = rate
		}
		senderReport.add(number(float64(way.senders)), number(float64(way.size)), number(rate), number(rate/batched))
	}
}
