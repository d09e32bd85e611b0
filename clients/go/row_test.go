package etlog_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	etlog "etlog/clients/go"
	"etlog/shared/testing/must"
)

type loggedWrite struct {
	Action         string
	Ordinal        int
	Timestamp      time.Time
	Source, Target any
}

func writesOf(t *testing.T, client *etlog.Client, dataset string) (all []loggedWrite) {
	t.Helper()
	for write, err := range etlog.Items[loggedWrite](t.Context(), client, etlog.History, etlog.Selection{Dataset: dataset}) {
		all = append(all, must.Value(write, err))
	}
	return all
}

// limited refuses bodies past a size, and counts the bytes of those that it takes.
func limited(client *etlog.Client, limit int, sent *int) etlog.Destination {
	to := client.Destination()
	to.Send = func(ctx context.Context, body []byte, at time.Time) (etlog.Receipt, error) {
		if len(body) > limit {
			return etlog.Receipt{}, etlog.ErrTooLarge
		}
		*sent += len(body)
		return client.Send(ctx, body, at)
	}
	return to
}

func TestRowsShareTransactionsAndKeepTheirOrder(t *testing.T) {
	for _, limit := range []int{1 << 20, 2_000} {
		client, seeded := newLog(t), rand.New(rand.NewPCG(1, 2))
		var sent int
		run := etlog.Start(t.Context(), etlog.Job{Source: "s3://b/users.csv", Target: loaded, To: limited(client, limit, &sent)})
		var want []string
		for line := 2; line < 1_000; line += 1 + seeded.IntN(200)/199 {
			key := []etlog.Key{{"id": line}, {"id": "1-3"}, {"a.b": nil, "id": 0.5}}[max(seeded.IntN(50)-47, 0)]
			run.Row(etlog.Line(line), key)
			want = append(want, fmt.Sprint(len(want)+1, line, key))
		}
		run.End(nil)
		var got []string
		for _, w := range writesOf(t, client, loaded) {
			got = append(got, fmt.Sprint(w.Ordinal, w.Source.(map[string]any)["line"], " ", w.Target.(map[string]any)["row"]))
		}
		unspaced := func(lines []string) string { return strings.ReplaceAll(strings.Join(lines, "\n"), " ", "") }
		if unspaced(got) != unspaced(want) || limit > 2_000 && sent > 50*len(want) {
			t.Errorf("within %d bytes, %d were sent, and logged as %.20q", limit, sent, got)
		}
	}
}

func TestRowsThatAreRejectedTogetherAreCounted(t *testing.T) {
	newLog(t)
	run := etlog.Start(t.Context(), etlog.Job{Source: "s3://b/users.csv", Target: loaded, Logger: slog.New(slog.DiscardHandler)})
	for line := range etlog.Line(30) {
		run.Row(line+1, line+1) // a table has no lines
	}
	run.End(nil)
	if run.Summary().Rejected != 30 {
		t.Errorf("%+v", run.Summary())
	}
}

func TestALargeAggregateIsLoggedWhole(t *testing.T) {
	const orders = "postgres://db:5432/app.public.orders"
	client := newLog(t)
	var lines, keys etlog.Many
	for i := range 120_000 {
		lines = append(lines, etlog.Line(2*i+2))
	}
	for i := range 11_000 {
		keys = append(keys, etlog.Key{"id": i})
	}
	columns := etlog.Columns{"total": {etlog.Field{Source: 0, Column: 2}, etlog.Field{Source: 1, Column: "cents"}}}
	run := etlog.Start(t.Context(), etlog.Job{Sources: []string{"s3://b/orders.csv", orders}, Target: loaded, Columns: columns})
	run.Row(etlog.Many{lines, keys}, etlog.Key{"country": "GB"})
	run.End(nil)

	var gotLines []int
	var gotKeys int
	for store, err := range client.Sources(t.Context(), etlog.Selection{Dataset: loaded, Record: etlog.Key{"country": "GB"}, Column: "total"}) {
		must.Succeed(t, err)
		if store["dataset"] == orders {
			gotKeys++
			continue
		}
		for line := range strings.SplitSeq(store["line"].(string), ",") {
			gotLines = append(gotLines, must.Value(strconv.Atoi(line)))
		}
	}
	slices.Sort(gotLines)
	if len(slices.Compact(gotLines)) != len(lines) || gotLines[len(lines)-1] != 2*len(lines) || gotKeys != len(keys) {
		t.Errorf("%d lines and %d keys are logged: %+v", len(gotLines), gotKeys, run.Summary())
	}
}

func TestOnlyAWholeRunIsASnapshot(t *testing.T) {
	client := newLog(t)
	load := func(key etlog.Key, err error) {
		run := etlog.Start(t.Context(), etlog.Job{Target: loaded, Replace: true, Logger: slog.New(slog.DiscardHandler)})
		run.Row(nil, key)
		run.End(&err)
	}
	load(etlog.Key{"id": 1}, nil)
	load(etlog.Key{"id": 2}, context.DeadlineExceeded)
	load(etlog.Key{}, nil)
	var actions []string
	for _, w := range writesOf(t, client, loaded) {
		actions = append(actions, w.Action)
	}
	if !slices.Equal(actions, []string{"", "snapshot", ""}) {
		t.Errorf("the actions are %q", actions)
	}
}

func TestColumnsWithoutWritesAreReported(t *testing.T) {
	newLog(t)
	var said strings.Builder
	etlog.Start(t.Context(), etlog.Job{Source: "users.csv", Target: loaded, Columns: etlog.Copied("id"), Logger: slog.New(slog.NewTextHandler(&said, nil))}).End(nil)
	if !strings.Contains(said.String(), "logs no lineage") {
		t.Error(said.String())
	}
}
