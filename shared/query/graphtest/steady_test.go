package graphtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep/erasure"
)

// hourlyChain logs five jobs in a chain, with a new version of each in every hour.
func hourlyChain(l log, hours int) {
	var batch []string
	for hour := range hours {
		for job := range 5 {
			script, run := fmt.Sprintf("job%d@%06d", job, hour), fmt.Sprintf(`"run":"r%d-%d"`, hour, job)
			batch = append(batch, moved(hour*60+job*5, script, fmt.Sprint("t", job, " x"), fmt.Sprint("t", job+1, " x"), run))
		}
	}
	for part := range slices.Chunk(batch, 2000) {
		l.write(part...)
	}
}

func TestGraphsCostTheSameAfterManyVersions(t *testing.T) {
	costs := map[int][]float64{}
	for _, hours := range []int{10, 400} {
		db := meter.New(tabletest.SQLite(t))
		l := newLog(t, db)
		hourlyChain(l, hours)
		must.Value(journal.Compact(t.Context(), db, 0))
		last := fmt.Sprintf("%06d", hours-1)
		for _, question := range [][]string{
			{"impact", fmt.Sprintf("run=r%d-0", hours-1)}, {"impact", "script=job0", "version=000003"}, {"impact", "dataset=t0"},
			{"trace", "dataset=t5"}, {"trace", "dataset=t0", "direction=down"}, {"trace", "dataset=t5", "column=x"},
		} {
			db.Take()
			g := l.graph(question[0], question[1:]...)
			costs[hours] = append(costs[hours], db.Take().ReadUnits)
			if g.Truncated || len(g.Edges) < 4 || len(g.Edges) != len(g.Nodes)-1 || question[0] == "impact" && len(g.Plan) != 5 {
				t.Fatalf("%q after %d hours has the edges %q and the plan %q", question, hours, g.hops(g.Edges), g.plan())
			}
			for _, e := range g.Edges {
				if e.Script.Version != last || e.Versions != hours || e.Superseded {
					t.Errorf("%q after %d hours has the edge %+v", question, hours, e)
				}
			}
		}
	}
	for i, many := range costs[400] {
		if many > 2*costs[10][i] {
			t.Errorf("question %d takes %v read units after 400 versions, and %v after 10", i, many, costs[10][i])
		}
	}
}

// A deployment is a transaction of one of two scripts that write "out", in some version.
type deployment struct {
	minute                        int
	script, version, source, kind string
}

func randomDeployments(rng *rand.Rand) (all []deployment) {
	for minute := range 400 {
		d := deployment{minute * 3, fmt.Sprint("s", rng.IntN(2)), fmt.Sprint("v", minute/4), fmt.Sprint("in", rng.IntN(3)), ""}
		if rng.IntN(25) == 0 { // a rollback
			d.version = fmt.Sprint("v", rng.IntN(1+minute/4))
		}
		all = append(all, d)
		if rng.IntN(10) == 0 {
			d.minute, d.kind = d.minute+1, "failed"
			all = append(all, d)
		}
	}
	return all
}

func (d deployment) String() string {
	return moved(d.minute, d.script+"@"+d.version, d.source, "out", fmt.Sprintf(`"hop":%q`, d.kind))
}

// checkVersions compares the edges into "out" from some time on with what was logged.
func (l log) checkVersions(all []deployment, since int) {
	l.Helper()
	versions := map[string][]string{}
	for _, d := range all {
		if d.minute >= since {
			versions[d.source+">"+d.script] = append(versions[d.source+">"+d.script], d.version)
		}
	}
	var want, got []string
	for hop, list := range versions {
		want = append(want, fmt.Sprint(hop, " ", list[len(list)-1], " of ", len(set(list))))
	}
	for _, e := range l.graph("trace", "dataset=out", "since="+at(since)).Edges {
		got = append(got, fmt.Sprint(e.From, ">", e.Script.URI, " ", e.Script.Version, " of ", e.Versions))
	}
	l.same(fmt.Sprint("edges since minute ", since), got, want...)
}

func TestVersionsAreCountedHoweverTheyArrive(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			db := tabletest.SQLite(t)
			if seed == 0 {
				db = tabletest.Dynamo(t)
			}
			rng := rand.New(rand.NewPCG(seed, 7))
			l, all := newLog(t, db), randomDeployments(rng)
			var batches [][]string
			for rest := all; len(rest) > 0; {
				n := min(len(rest), 1+rng.IntN(40))
				var batch []string
				for _, d := range rest[:n] {
					batch = append(batch, d.String())
				}
				batches, rest = append(batches, batch), rest[n:]
			}
			if seed%2 == 1 {
				batches = append(batches, batches[3], batches[0])
				rng.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
			}
			for some := range slices.Chunk(batches, 1+int(seed%3)*2) {
				var writers sync.WaitGroup
				for _, batch := range some {
					writers.Go(func() { l.write(batch...) })
				}
				writers.Wait()
			}
			for _, since := range []int{0, 300, 1170} {
				l.checkVersions(all, since)
			}
			must.Value(journal.Compact(t.Context(), db, 0))
			l.checkVersions(all, 0)
			must.Value(journal.Reindex(t.Context(), db))
			l.checkVersions(all, 0)
		})
	}
}

func TestABackfillInAnyOrderCostsNoMoreThanItsSize(t *testing.T) {
	orders := map[string]func([]string){
		"backward": slices.Reverse[[]string],
		"shuffled": func(all []string) {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		},
	}
	for name, reorder := range orders {
		units := map[int]float64{}
		for _, versions := range []int{150, 1500} {
			all := make([]string, versions)
			for i := range all {
				all[i] = moved(i*60, fmt.Sprint("job@", i), "in", "out")
			}
			reorder(all)
			db := meter.New(tabletest.SQLite(t))
			l := newLog(t, db)
			for part := range slices.Chunk(all, 30) {
				l.write(part...)
			}
			must.Value(journal.Compact(t.Context(), db, 0))
			units[versions] = db.Take().ReadUnits
			edges := l.graph("trace", "dataset=out").Edges
			if cost := db.Take().ReadUnits; cost > 5 || edges[0].Versions != versions {
				t.Errorf("%s: a trace takes %v read units, and has the edges %+v", name, cost, edges)
			}
		}
		if units[1500] > 13*units[150] {
			t.Errorf("%s: the writes take these read units: %v", name, units)
		}
	}
}

func TestCompactionSumsUpWhatAWideBackfillLeaves(t *testing.T) {
	db := meter.New(tabletest.SQLite(t))
	l := newLog(t, db)
	var batch []string
	for night := range 100 {
		for i := range 40 {
			batch = append(batch, moved(night*1440+i, fmt.Sprint("m", i, "@", night), fmt.Sprint("t", i), fmt.Sprint("t", i+1)))
		}
	}
	l.write(batch...)
	var costs []float64
	for range 2 {
		db.Take()
		g := l.graph("trace", "dataset=t40")
		costs = append(costs, db.Take().ReadUnits)
		if len(g.Edges) != 40 || g.Edges[39].Versions != 100 {
			t.Fatalf("the edges are %+v", g.Edges)
		}
		must.Value(journal.Compact(t.Context(), db, 0))
	}
	if costs[1] > 100 {
		t.Errorf("a trace of 40 tables takes %v read units before compaction, and %v after", costs[0], costs[1])
	}
}

// A failing table fails one swap, after it has been made or before.
type failing struct {
	table.DB
	left  atomic.Int64
	after bool
}

func (db *failing) Swap(ctx context.Context, items []table.Item) ([]table.Key, error) {
	if db.left.Add(-1) != 0 {
		return db.DB.Swap(ctx, items)
	}
	if db.after {
		must.Value(db.DB.Swap(ctx, items))
	}
	return nil, table.ErrBusy
}

func TestAWriteThatFailsAtAnySwapIsMendedByItsRetry(t *testing.T) {
	all := randomDeployments(rand.New(rand.NewPCG(1, 7)))[:330]
	for swap, failed := int64(1), true; failed; swap++ {
		db := &failing{DB: tabletest.SQLite(t), after: swap%2 == 0}
		l := newLog(t, db)
		failed = false
		for part := range slices.Chunk(all, 110) {
			var lines []string
			for _, d := range part {
				lines = append(lines, d.String())
			}
			db.left.Store(swap)
			reply := httptest.NewRecorder()
			l.handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "http://localhost/v1/transactions", strings.NewReader(strings.Join(lines, "\n"))))
			db.left.Store(0)
			if reply.Code != http.StatusOK {
				failed = true
				l.write(lines...)
			}
		}
		l.checkVersions(all, 0)
		if !failed && swap < 4 {
			t.Fatalf("no write made %d swaps", swap)
		}
	}
}

func TestAnEdgeHasTheVersionsOfItsWindow(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	hourlyChain(l, 60)
	l.write(moved(0, "back@a", "p", "q"), moved(10, "back@b", "p", "q"), moved(90, "back@a", "p", "q"))
	for _, c := range []struct {
		want     string
		question []string
	}{
		{"000029 of 20", []string{"dataset=t1", "since=" + at(600), "until=" + at(1800)}},
		{"000007 of 1", []string{"dataset=t1", "version=000007"}},
		{"000019 of 10", []string{"dataset=t1", "version=00001"}},
		{"a of 2", []string{"dataset=q"}},
		{"b of 2", []string{"dataset=q", "until=" + at(30)}},
	} {
		edges := l.graph("trace", c.question...).Edges
		if len(edges) != 1 || fmt.Sprint(edges[0].Script.Version, " of ", edges[0].Versions) != c.want {
			t.Errorf("%q has the edges %+v, want version %s", c.question, edges, c.want)
		}
	}
	l.same("sources of an old version", l.list("sources", "dataset=t3", "version=000002"), "t2")
	l.same("sources between two runs", l.list("sources", "dataset=t3", "since="+at(620), "until="+at(650)))
	l.same("impact of a window", l.graph("impact", "since="+at(615), "until="+at(616)).plan(), "job3", "job4")
	l.same("impact of a script", l.graph("impact", "script=job3").plan(), "job3", "job4")
	l.refuses(http.StatusNotFound, "Did you mean", "impact", "script=job7")
}

func TestErasureLeavesNothingInTheSummariesOfFlows(t *testing.T) {
	db := tabletest.SQLite(t)
	l := newLog(t, db)
	var batch []string
	for i := range 80 {
		script := fmt.Sprint("load@v", i)
		batch = append(batch, moved(i, script, fmt.Sprint("in#", i), fmt.Sprint("out#", i)), moved(i, script, "payroll", "out"))
	}
	l.write(batch...)
	l.write(event("COMPLETE", 5, 1, "task", "v1", "payroll", "out"))
	for _, subject := range []string{`{"dataset":"payroll"}`, storeJSON("in#3")} {
		region := must.Value(lineage.ParseRegion([]byte(subject)))
		must.Succeed(t, must.Value(erasure.Prepare(t.Context(), db, erasure.Request{Regions: []*lineage.Region{region}, AllTimes: true})).Erase(t.Context()))
	}
	if g := l.graph("trace", "dataset=out"); len(g.Edges) != 1 || g.Edges[0].Versions != 79 {
		t.Errorf("the edges are %+v", g.Edges)
	}
	for _, name := range table.Names {
		must.Succeed(t, db.Sweep(t.Context(), name, "f:", func(item table.Item) error {
			if strings.Contains(item.Sort, "payroll") {
				t.Errorf("the key %q is left", item.Sort)
			}
			return nil
		}))
	}
}

func TestAPageOfNeighborsIsInOrderAndCheapBesideAliases(t *testing.T) {
	db := meter.New(tabletest.SQLite(t))
	l := newLog(t, db)
	var batch, want []string
	for i := range 3000 {
		bucket := []string{"s3://main", "s3://copy", "s3://zone"}[i%3]
		batch = append(batch, moved(1, "load", fmt.Sprintf("%s/f%04d", bucket, i), "out"))
		want = append(want, fmt.Sprintf("%s/f%04d", strings.Replace(bucket, "copy", "main", 1), i))
	}
	for i := range 40 { // which makes the flows worth their summaries
		batch = append(batch, moved(i, fmt.Sprint("load@", i), "s3://zone/f0002", "out"))
	}
	l.write(batch...)
	must.Value(journal.Compact(t.Context(), db, 0))
	l.alias("s3://copy", "s3://main", http.StatusOK)
	l.alias("s3://zone/f2999", "s3://able/first", http.StatusOK)
	want[2999] = "s3://able/first"
	slices.Sort(want)

	var got []string
	for next := new(""); next != nil; {
		var page struct {
			Items []store
			Next  *string
		}
		db.Take()
		l.call(http.MethodGet, "sources", "", http.StatusOK, &page, "dataset=out", "limit=100", "cursor="+*next)
		if units := db.Take().ReadUnits; units > 50 {
			t.Fatalf("the page after %d sources takes %v read units", len(got), units)
		}
		for _, s := range page.Items {
			got = append(got, s.Dataset)
		}
		next = page.Next
	}
	l.same("sources", got, want...)
	if !slices.Equal(got, want) {
		t.Error("the sources are out of order, or repeated")
	}
}
