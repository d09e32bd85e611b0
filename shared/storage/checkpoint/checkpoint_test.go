package checkpoint_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"etlog/shared/formats/singer/state"
	"etlog/shared/storage/checkpoint"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

type store struct {
	testing.TB
	*checkpoint.Store
}

func open(t testing.TB, db table.DB) store { return store{t, checkpoint.Open(db, t.Name())} }

// everywhere runs a test with a fresh name for each call of fresh.
func everywhere(t *testing.T, test func(t *testing.T, fresh func() store)) {
	for name, db := range map[string]func(testing.TB) table.DB{
		"sqlite":  tabletest.SQLite,
		"dynamo":  tabletest.Dynamo,
		"rough":   func(t testing.TB) table.DB { return tabletest.RoughDynamo(t, 1) },
		"lagging": func(t testing.TB) table.DB { return tabletest.Lagging(tabletest.SQLite(t), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			db := db(t)
			test(t, func() store { return store{t, checkpoint.Open(db, rand.Text())} })
		})
	}
}

// marks writes "a=1 b=2" as a state with those replication key values. A value may be an object, and JSON stays as it is.
func marks(short string) string {
	if strings.HasPrefix(short, "{") {
		return short
	}
	var entries []string
	for _, pair := range strings.Fields(short) {
		i := strings.LastIndex(pair, "=")
		value := pair[i+1:]
		if value[0] != '{' {
			value = `{"replication_key_value":` + value + `}`
		}
		entries = append(entries, fmt.Sprintf("%q:%s", pair[:i], value))
	}
	return `{"bookmarks":{` + strings.Join(entries, ",") + `}}`
}

func (s store) parse(short string) state.State {
	parsed, err := state.Parse([]byte(marks(short)))
	must.Succeed(s.TB, err)
	return parsed
}

// start begins a run, and returns a function that commits its next lines.
func (s store) start(version string) func(lines ...string) error {
	log, err := s.Store.Log(s.Context(), checkpoint.Latest, 1)
	base := int64(0)
	if len(log) > 0 {
		base = log[0].Revision
	}
	var run state.Run
	return func(lines ...string) error {
		for _, line := range lines {
			if run.Add(s.parse(line)); err == nil {
				_, err = s.Commit(s.Context(), run.Take(), version, base)
			}
		}
		return err
	}
}

// commit commits one run after the other, each with its lines between bars.
func (s store) commit(version string, runs ...string) {
	s.Helper()
	for _, run := range runs {
		must.Succeed(s.TB, s.start(version)(strings.Split(run, "|")...))
	}
}

func (s store) rewind(to checkpoint.Rewind) {
	s.Helper()
	_, err := s.Rewind(s.Context(), to)
	must.Succeed(s.TB, err)
}

func (s store) is(want string) {
	s.Helper()
	got, err := s.Get(s.Context(), checkpoint.Latest)
	must.Succeed(s.TB, err)
	var values [2]any
	for i, text := range []string{marks(want), string(got)} {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		must.Succeed(s.TB, decoder.Decode(&values[i]))
	}
	if diff := cmp.Diff(values[0], values[1]); diff != "" {
		s.Errorf("the state is %.300s (-want +got):\n%.1000s", got, diff)
	}
}

func TestRunsOneAfterAnother(t *testing.T) {
	const nested = `{"bookmarks":{"a":{"partitions":[{"context":{"y":2,"x":1},"n":2}]}}}`
	everywhere(t, func(_ *testing.T, fresh func() store) {
		for _, c := range []struct {
			runs []string
			want string
		}{
			{nil, `{}`},
			{[]string{"a=1 b=1", "a=2"}, "a=2 b=1"},
			{[]string{"a=1 b=1", `{}`, ""}, "a=1 b=1"},
			{[]string{"a=1|b=1"}, "a=1 b=1"},
			// Stale copies, from runs that read their state long before they commit.
			{[]string{"a=1 b=1", "a=2 b=1|a=3 b=1", "a=1 b=2"}, "a=3 b=2"},
			{[]string{"a=1 b=1", "a=2 b=1", "a=1 b=1"}, "a=2 b=1"},
			{[]string{"a={} b={}", "a=1 b={}", "a={} b=1"}, "a=1 b=1"},
			{[]string{"a/p=1=1 a/p=2=1", "a/p=1=2 a/p=2=1", "a/p=1=1 a/p=2=2"}, "a/p=1=2 a/p=2=2"},
			{[]string{`a={"lsn":1,"progress_markers":{"x":1}} b=1`, `a={"lsn":2} b=1`, `a={"lsn":1} b=2`}, `a={"lsn":2} b=2`},
			// Going back for real.
			{[]string{"a=5 b=1", "a=3 b=1"}, "a=3 b=1"},
			{[]string{"a=1", "a=2", "a=1"}, "a=1"},
			{[]string{"a=1 b=1", "a=2 b=1|a=1 b=1"}, "a=1 b=1"},
			{[]string{"a={} b=1", `a={"last_pk_fetched":7} b=1`, "a={} b=2"}, "a={} b=2"},
			{[]string{`a={"page":1} b=1`, `a={"page":7} b=1`, `a={"page":1} b=2`}, `a={"page":1} b=2`},
			// A run drops only what it wrote.
			{[]string{"b=1", "a=1 b=1|b=1"}, "b=1"},
			{[]string{"a=1 b=1", "a=1 b=1|b=2"}, "a=1 b=2"},
			{[]string{"a/x=1/y=2=1", nested}, nested},
			{[]string{`{"currently_syncing":"a"}|{"currently_syncing":"a","bookmarks":{"a":{}}}`, "b=1"}, "a={} b=1"},
			{[]string{"a={}", `{"currently_syncing":"b"}`}, `{"currently_syncing":"b","bookmarks":{"a":{}}}`},
			{[]string{`{"lsn":1,"bookmarks":{}}`, "a={}"}, `{"lsn":1,"bookmarks":{"a":{}}}`},
			{[]string{`{"x":1,"y":1}`, `{"x":2}`, `{"x":1,"z":1}|{"x":1}`}, `{"x":1}`},
		} {
			s := fresh()
			s.commit("", c.runs...)
			s.is(c.want)
		}
	})
}

func TestAStateComesBackAsItWasCommitted(t *testing.T) {
	const text = `{"z":1.50,"bookmarks":{"b":{"token":"p://u:pw@h?<\u00e9\ud800>","n":18446744073709551617},"a":{"partitions":[{"context":{"y":"1","x":1}}]},"c":null},"a":null}`
	s := open(t, tabletest.SQLite(t))
	s.commit("", text)
	if got, err := s.Get(t.Context(), 1); string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOverlappingRuns(t *testing.T) {
	s := open(t, tabletest.SQLite(t))
	s.commit("", `a={"page":1} b=1`)
	slow := s.start("")
	s.commit("", `a={"page":2} b=1 c=1`)
	must.Succeed(t, slow(`a={"page":1} b=2 c={}`, `a={"page":1} b=3 c={}`))
	s.is(`a={"page":2} b=3 c=1`)

	slow = s.start("")
	_, err := s.Replace(t.Context(), s.parse("b=3"), "")
	must.Succeed(t, err)
	must.Succeed(t, slow(`a={"page":2} b=4 c=1`))
	s.is("b=4")
}

func TestParallelRunsKeepEachOthersBookmarks(t *testing.T) {
	const workers, steps = 8, 4
	line := func(value func(worker int) int) (short string) {
		for i := range workers {
			short += fmt.Sprintf(" s%d=%d", i, value(i))
		}
		return short
	}
	everywhere(t, func(t *testing.T, fresh func() store) {
		s := fresh()
		s.commit("", line(func(int) int { return 0 }))
		var group errgroup.Group
		for worker := range workers {
			group.Go(func() (err error) {
				run := s.start("")
				for step := 1; step <= steps && err == nil; step++ {
					if worker%2 == 0 {
						run = s.start("")
					}
					err = run(line(func(i int) int { return map[int]int{worker: step}[i] }))
				}
				return err
			})
		}
		must.Succeed(t, group.Wait())
		s.is(line(func(int) int { return steps }))
	})
}

func TestRewind(t *testing.T) {
	everywhere(t, func(t *testing.T, fresh func() store) {
		s := fresh()
		s.commit("good", "a=1 b=1 c=1")
		s.commit("bad1", "a=2 b=1 c=1 d=1")
		s.commit("good", "b=2 c=2")
		s.commit("bad1", "a=3 b=3 c=2 d=1")
		s.commit("bad2", "a=4 b=3 c=3 d=1")
		inFlight := s.start("bad2")
		s.rewind(checkpoint.Rewind{Version: "bad1"})
		s.is("a=1 b=2 c=3")

		must.Succeed(t, inFlight("a=4 b=3 c=4 d=1"))
		s.commit("bad2", "a=4 c=5")
		s.is("a=1 b=2 c=5")
		s.commit("fixed", "a=4 b=3 c=6 d=1")
		s.is("a=4 b=3 c=6 d=1")

		s.rewind(checkpoint.Rewind{Version: "fi", Stream: "c"})
		s.is("a=4 b=3 c=5 d=1")
		s.rewind(checkpoint.Rewind{Revision: 0, Stream: "a"})
		s.is("b=3 c=5 d=1")
		s.rewind(checkpoint.Rewind{Revision: 1})
		s.is("a=1 b=1 c=1")
		s.rewind(checkpoint.Rewind{Version: "good"})
		s.is(`{}`)

		if _, err := s.Rewind(t.Context(), checkpoint.Rewind{Version: "bad"}); !errors.Is(err, checkpoint.ErrAmbiguous) {
			t.Errorf("an ambiguous version: %v", err)
		}
		for _, to := range []checkpoint.Rewind{{Version: "none"}, {Revision: 99}, {Stream: "none"}} {
			_, err := s.Rewind(t.Context(), to)
			if _, ok := errors.AsType[*checkpoint.Unknown](err); !ok {
				t.Errorf("%+v: %v", to, err)
			}
		}

		s = fresh()
		s.commit("1", `{"x":1,"y":1}`)
		s.commit("2", `{"x":2,"y":1}`)
		s.commit("3", `{"x":2,"y":3,"z":3}`)
		s.rewind(checkpoint.Rewind{Version: "2"})
		s.is(`{"x":1,"y":1}`)
	})
}

// partitions returns a state in the SDK's form whose first partition is at a value.
func partitions(count, first int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf(`{"context":{"id":%q},"replication_key":"at","replication_key_value":%d}`, table.Digest(fmt.Sprint(i)), map[int]int{0: first}[i])
	}
	return `{"bookmarks":{"a":{"partitions":[` + strings.Join(list, ",") + `]}}}`
}

func opaque(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return `{"position":"` + text.String() + `"}`
}

func TestStateLargerThanAnItem(t *testing.T) {
	everywhere(t, func(_ *testing.T, fresh func() store) {
		for _, texts := range [][]string{{partitions(5000, 1), partitions(5000, 2)}, {opaque(1 << 20), opaque(1 << 20), opaque(1 << 20)}} {
			s := fresh()
			for i, text := range texts {
				s.commit(fmt.Sprint(i), text)
			}
			s.is(texts[len(texts)-1])
			s.rewind(checkpoint.Rewind{Version: "1"})
			s.is(texts[0])
		}
	})
}

func TestStatePastTheLimitIsRefused(t *testing.T) {
	s := open(t, tabletest.SQLite(t))
	half := `={"x":"` + strings.Repeat("x", state.MaxSize/2) + `"}`
	s.commit("", "a"+half)
	if err := s.start("")("b" + half); !errors.Is(err, state.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestCostFollowsWhatChanged(t *testing.T) {
	db := meter.New(tabletest.SQLite(t))
	s := open(t, db)
	s.commit("", partitions(5000, 1))
	run := s.start("")
	for value, most := range []meter.Usage{{WriteUnits: 1, ReadUnits: 30}, {WriteUnits: 1, ReadUnits: 1}} {
		db.Take()
		must.Succeed(t, run(partitions(5000, value+2)))
		if used := db.Take(); used.WriteUnits > most.WriteUnits || used.ReadUnits > most.ReadUnits {
			t.Errorf("line %d used %+v", value+1, used)
		}
	}
}

func TestALongHistory(t *testing.T) {
	db := meter.New(tabletest.Lagging(tabletest.SQLite(t), 1))
	s := open(t, db)
	s.commit("1", "a=0 b=0")
	run := s.start("2")
	for i := 1; i <= 600; i++ {
		must.Succeed(t, run(fmt.Sprintf("a=%d b=0", i)))
	}
	s.commit("3", "a=0 b=1")
	db.Take()
	s.is("a=600 b=1")
	if used := db.Take(); used.ReadUnits > 15 {
		t.Errorf("get used %+v", used)
	}
	if got, err := s.Get(t.Context(), 301); string(got) != marks("a=300 b=0") {
		t.Errorf("revision 301 is %s, %v", got, err)
	}
	s.rewind(checkpoint.Rewind{Version: "2"})
	s.is("a=0 b=1")
}

func BenchmarkCommit(b *testing.B) {
	for _, count := range []int{10, 1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s := open(b, tabletest.SQLite(b))
			for i := 0; b.Loop(); i++ {
				s.commit("", partitions(count, i))
			}
		})
	}
}
