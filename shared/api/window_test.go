package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"etlog/shared/storage/catalog"
	"etlog/shared/testing/must"
)

// all returns some members of the items on every page of a list, and expects no page to pass its limit.
func (s service) all(route string, limit int, members []string, parameters ...string) (items []string) {
	s.Helper()
	for cursor := new(""); cursor != nil; {
		r := s.get(route, append(parameters, fmt.Sprint("limit=", limit), "cursor="+*cursor)...)
		items, cursor = append(items, r.items(members...)...), decode[page](r).Next
		if len(r.items()) > limit {
			s.Errorf("%s has %d items", r.request, len(r.items()))
		}
	}
	return items
}

func TestDatasetsAndVersionsAreThoseOfTheTransactionsInAWindow(t *testing.T) {
	const start, seconds = 1_709_510_400, 600
	type move struct {
		at                           int
		version, source, target, hop string
	}
	s, rng := empty(t), rand.New(rand.NewPCG(1, 0))
	var moves []move
	for range 6 {
		var body strings.Builder
		for range 40 {
			job := rng.IntN(45)
			m := move{start + rng.IntN(seconds), fmt.Sprint("v", rng.IntN(2)), fmt.Sprintf("in%02d", job), fmt.Sprintf("out%02d", job%30), ""}
			if rng.IntN(20) == 0 {
				m.hop = "view"
			}
			moves = append(moves, m)
			fmt.Fprintf(&body, `{"timestamp":%d,"script":{"uri":"job","version":%q},"source":{"dataset":%q},"target":{"dataset":%q},"hop":%q}`,
				m.at, m.version, m.source, m.target, m.hop)
		}
		s.post(body.String()).ok()
	}
	everyVersion := s.get("versions").items("version", "target")
	for i := range 24 {
		// Bounds fall on transactions, so that one at since must count and one at until must not.
		a, b := moves[rng.IntN(len(moves))].at, moves[rng.IntN(len(moves))].at
		since, until := []int{min(a, b), start, max(a, b) - 20}[i%3], max(a, b)
		var datasets, versions []string
		for _, m := range moves {
			if m.at < until && (m.at >= since || m.hop == "view") {
				datasets, versions = append(datasets, m.source, m.target), append(versions, m.version+" "+m.target)
			}
		}
		slices.Sort(datasets)
		versions = slices.DeleteFunc(slices.Clone(everyVersion), func(v string) bool { return !slices.Contains(versions, v) })
		window, limit := []string{fmt.Sprint("since=", since), fmt.Sprint("until=", until)}, []int{100, 25, 70, 11}[i%4]
		equal(t, s.all("datasets", limit, []string{"dataset"}, window...), slices.Compact(datasets))
		equal(t, s.all("versions", limit, []string{"version", "target"}, window...), versions)
	}
}

func TestAWindowFindsADatasetFarDownTheList(t *testing.T) {
	var body strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&body, `{"timestamp":%d,"script":{"uri":"job"},"source":[],"target":{"dataset":"t%04d"}}`, 1_700_000_000+60*i, i)
	}
	s := empty(t)
	s.post(body.String()).ok()
	equal(t, s.all("datasets", 1, []string{"dataset"}, fmt.Sprint("since=", 1_700_000_000+60*1098)), []string{"t1098", "t1099"})
}

func TestADatasetIsInAWindowUnderAnyOfItsNames(t *testing.T) {
	s := empty(t)
	s.post(`{"timestamp":"2024-01-01","script":{"uri":"job"},"source":[],"target":{"dataset":"old"}}
		{"timestamp":"2024-02-01","script":{"uri":"job"},"source":[],"target":{"dataset":"new"}}`).ok()
	s.do(http.MethodPost, "/v1/aliases", `{"name":"old","dataset":"new"}`).ok()
	equal(t, s.get("datasets", "until=2024-01-02").items("dataset"), []string{"new"})
	equal(t, s.get("datasets", "since=2024-01-02").items("dataset"), []string{"new"})
	equal(t, s.get("datasets", "until=2024-01-01").items("dataset"), nil)
}

func TestRejectsAreCutByWhenTheyWereReceived(t *testing.T) {
	s, noon := empty(t), time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)
	for text, after := range map[string]time.Duration{"a": -time.Hour, "b": 0, "c": 500 * time.Nanosecond, "d": time.Hour} {
		must.Succeed(t, catalog.KeepRejects(t.Context(), s.db, []catalog.Reject{{Received: noon.Add(after), Text: text}}))
	}
	for window, want := range map[string][]string{
		"until=2024-03-04T12:00:00Z":                                    {"a"},
		"since=2024-03-04T12:00:00Z until=2024-03-04T12:00:00.0000005Z": {"b"},
		"until=2024-03-04T12:00:00.0000001Z":                            {"b", "a"},
		"since=2024-03-04T12:00:00.0000001Z":                            {"d", "c"},
		"since=2024-03-05":                                              nil,
	} {
		equal(t, s.all("rejects", 1, []string{"text"}, strings.Fields(window)...), want)
	}
	newest := s.get("rejects", "limit=1")
	equal(t, s.get("rejects", "since=2024-03-05", "cursor="+*decode[page](newest).Next).items(), nil)
	equal(t, s.get("rejects", "id="+newest.items("id")[0], "since=2024-03-04").items("text"), []string{"d"})
	equal(t, s.get("rejects", "id="+newest.items("id")[0], "until=2024-03-04").items("text"), nil)
}

func TestARunThatEndedLaterIsStillRunning(t *testing.T) {
	s := pipeline(t)
	s.do(http.MethodPost, "/api/v1/lineage/batch", "["+strings.ReplaceAll(strings.TrimSpace(sample(t, "openlineage/nightly.jsonl")), "\n", ",")+"]").ok()
	const nightly, load = "run=018e07a1-5c00-7000-8000-000000000001", "run=load-users-2024-03-04"
	for asked, want := range map[string][]string{
		nightly + " until=2024-03-04T04:00:05Z":                     {"running"},
		nightly + " until=2024-03-04T04:02:30Z":                     {"running", "running"},
		nightly + " until=2024-03-04T04:02:31Z":                     {"complete 2024-03-04T04:02:30Z", "running"},
		"status=complete until=2024-03-04T04:02:31Z":                {"complete 2024-03-04T04:02:30Z"},
		"status=running until=2024-03-04T04:02:31Z":                 {"running"},
		"status=running since=2024-03-04 until=2024-03-04T04:02:32": nil,
		load + " until=2024-03-04T02:00:02Z":                        {"running"},
		load + " until=2024-03-04T02:01:00Z":                        {"logged 2024-03-04T02:01:00Z"},
	} {
		equal(t, s.all("runs", 1, []string{"status", "ended"}, strings.Fields(asked)...), want)
	}
}

func TestListsRefuseBadWindows(t *testing.T) {
	s := empty(t)
	for _, list := range []string{"datasets", "versions", "rejects", "runs"} {
		s.get(list, "until=yesterday").problem(http.StatusBadRequest, "until is not a time")
		s.get(list, "since=2024-02-01", "until=2024-01-01").problem(http.StatusBadRequest, "since is later than until")
		s.get(list, "until=2024-01-01", "cursor=x").problem(http.StatusBadRequest, "cursor")
		equal(t, s.get(list, "until=2024-01-01").ok().Body.String(), `{"items":[],"next":null}`+"\n")
	}
}
