package graphtest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
)

type run struct {
	Run, Status, Started, Ended string
	Targets                     []string
}

func (r run) String() string {
	return strings.Join(append([]string{r.Run, r.Status, r.Started, r.Ended}, r.Targets...), " ")
}

func (l log) runs(parameters ...string) (all []string) {
	l.Helper()
	for next := new(""); next != nil; {
		var page struct {
			Items []run
			Next  *string
		}
		l.call(http.MethodGet, "runs", "", http.StatusOK, &page, append(parameters, "cursor="+*next)...)
		for _, r := range page.Items {
			all = append(all, r.String())
		}
		next = page.Next
	}
	return all
}

// A change log has many runs to a batch, which are stored another way than those of a batch with few.
func TestRunsAreTheSameHoweverManyShareABatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	var transactions []string
	want := map[string]*run{}
	for minute := range 900 {
		name, target, hop := fmt.Sprint([]string{"", "tx-"}[minute%2], minute/3+rng.IntN(3)*rng.IntN(40)), fmt.Sprint("t", rng.IntN(2)), ""
		want[name] = cmp.Or(want[name], &run{name, "logged", at(minute), "", nil})
		want[name].Ended, want[name].Targets = at(minute+1), set(append(want[name].Targets, target))
		if rng.IntN(20) == 0 {
			hop, want[name].Status = "failed", "failed"
		}
		transactions = append(transactions, moved(minute, "cdc", "", fmt.Sprint(target, "#", minute), fmt.Sprintf(`"run":%q,"hop":%q`, name, hop)))
	}
	var newestFirst, failed []string
	for _, r := range slices.SortedFunc(maps.Values(want), func(a, b *run) int { return strings.Compare(b.Started, a.Started) }) {
		listed := run{r.Run, r.Status, r.Started, r.Ended, nil}.String()
		newestFirst = append(newestFirst, listed)
		if r.Status == "failed" && r.Ended <= at(600) {
			failed = append(failed, listed)
		}
	}

	for _, sizes := range [][]int{{900}, {7}, {3, 150, 5, 40}} {
		l := newLog(t, tabletest.SQLite(t))
		rng.Shuffle(len(transactions), func(i, j int) { transactions[i], transactions[j] = transactions[j], transactions[i] })
		for i, rest := 0, transactions; len(rest) > 0; i++ {
			n := min(len(rest), sizes[i%len(sizes)])
			l.write(rest[:n]...)
			rest = rest[n:]
		}
		if got := l.runs("limit=70"); !slices.Equal(got, newestFirst) {
			l.same(fmt.Sprint("runs in batches of ", sizes), got, newestFirst...)
			t.Fatalf("in batches of %v, the runs are out of order or repeated", sizes)
		}
		l.same("failed runs", l.runs("status=failed", "until="+at(600)), failed...)
		for _, name := range slices.Sorted(maps.Keys(want))[:20] {
			l.same(name, l.runs("run="+name), want[name].String())
			l.same("its impact", l.graph("impact", "run="+name).nodes(), want[name].Targets...)
		}
	}
}

func TestARunForEachRowCostsLittle(t *testing.T) {
	db := meter.New(tabletest.SQLite(t))
	var transactions []string
	for i := range 1000 {
		transactions = append(transactions, moved(0, "cdc", "", fmt.Sprint("t#", i), fmt.Sprintf(`"run":"%x"`, i*7919)))
	}
	newLog(t, db).write(transactions...)
	if db.Take().WriteUnits > 30 {
		t.Error("1,000 rows with a run each take more than 30 write units")
	}
}

func TestAClientsEventsAndRowsAreOneRunInAnyOrder(t *testing.T) {
	event := func(kind string, minute int) string {
		return fmt.Sprintf(`{"eventType":%q,"eventTime":%q,"run":{"runId":"nightly"},"job":{"namespace":"","name":"load.py",`+
			`"facets":{"sourceCodeLocation":{"url":"load.py","version":"v1"}}}}`, kind, at(minute))
	}
	row := func(minute int, target string) string {
		return fmt.Sprintf(`{"timestamp":%q,"run":"nightly","script":{"uri":"load.py","version":"v1","code":%q},"source":[],"target":{"dataset":%q}}`,
			at(minute), strings.Repeat("select 1;", 100), target)
	}
	// The second row is from a retry under the same name, which was killed.
	parts := []string{event("START", 0), row(1, "a"), event("FAIL", 2), row(30, "b")}
	for seed := range uint64(8) {
		l := newLog(t, tabletest.SQLite(t))
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(parts)) {
			l.write(parts[i])
		}
		l.same("runs", l.runs("run=nightly"), "nightly failed "+at(0)+" "+at(2)+" a b")
		l.same("impact", l.graph("impact", "run=nightly").nodes(), "a", "b")
		var page struct {
			Items []struct{ Script struct{ Code string } }
		}
		l.call(http.MethodGet, "runs", "", http.StatusOK, &page)
		if len(page.Items) != 1 || len(page.Items[0].Script.Code) != 900 {
			t.Errorf("the runs are %+v", page.Items)
		}
	}
}

func TestRunsOfAnUnknownVersionAreRefused(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(`{"script":{"uri":"a.py","version":"e91b04d"},"source":[],"target":{"dataset":"a"}}`)
	l.same("runs", l.runs("version=e91"))
	l.refuses(http.StatusNotFound, "Did you mean e91b04d?", "runs", "version=e91b04e")
	l.refuses(http.StatusBadRequest, "limit is empty", "runs", "limit=")
}
