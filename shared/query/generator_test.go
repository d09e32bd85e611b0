package query_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var widen = flag.Int("seeds", 1, "multiplies the number of seeds that each property runs on")

// eachSeed runs a property on seeds that count up from the first.
func eachSeed(t *testing.T, first, count int, property func(*testing.T, *generator)) {
	for seed := first; seed < first+count**widen; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			property(t, newGenerator(uint64(seed)))
		})
	}
}

// A generator makes up transactions, spellings and selections.
type generator struct {
	*rand.Rand
	made int
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func shuffled[T any](g *generator, all []T) []T {
	all = slices.Clone(all)
	g.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// some picks one element as a rule, and now and then up to three.
func some[T any](g *generator, from []T) []T {
	return shuffled(g, from)[:min(len(from), pick(g, 1, 1, 1, 2, 3))]
}

const (
	users   = "postgres://db:5432/app.public.users"
	orders  = "postgres://db:5432/app.public.orders"
	landing = "s3://landing/in"
	people  = landing + "/people.csv"
)

// datasets holds a store of each dataset and kind, with all the fields that it may be logged with.
// A column under a header is logged by either its name or its position, and asked for by both.
var datasets = []store{
	{kind: "relational", dataset: users, fields: []string{"id", "email", "name", "Name"}},
	{kind: "relational", dataset: orders, fields: []string{"id", "total", "email"}},
	{kind: "delimited", dataset: people, header: []string{"id", "email", "name", "plan"}, fields: []string{"1", "email", "3", "4", "5"}},
	{kind: "delimited", dataset: people, header: []string{"plan", "email", "id", "name"}, fields: []string{"1", "email", "3", "4"}},
	{kind: "delimited", dataset: landing + "/2024/plain.csv", fields: []string{"1", "2", "3", "4"}},
	{kind: "file", dataset: landing},
	{kind: "file", dataset: landing + "/2024"},
	{kind: "file", dataset: landing + "box.zip"},
	{kind: "text", dataset: "file:///var/app.log", fields: []string{"1", "2", "3", "9"}},
	{kind: "binary", dataset: "file:///var/app.log"},
	{kind: "binary", dataset: "file:///var/" + strings.Repeat("long", 300) + "1.bin"},
	{kind: "binary", dataset: "file:///var/" + strings.Repeat("long", 300) + "2.bin"},
	{kind: "spreadsheet", dataset: "file:///data/plan.xlsx", header: []string{"id", "total"}, fields: []string{"1", "total", "3"}},
	{kind: "document", dataset: "s3://docs/people.json", fields: []string{"a", "a/b", "a/b/0", "ab", "c"}},
	{kind: "mongodb", dataset: "mongodb://mongo:27017/app.people", fields: []string{"a", "a/b", "c/0/d"}},
	{kind: "keyvalue", dataset: "redis://cache:6379/0"},
	{kind: "stream", dataset: "kafka://broker:9092/clicks"},
}

var oddKeys = []string{
	"0", "-1", "-17", "15", "16", "255", "256", "4096", "9007199254740993", "9223372036854775807", "-9223372036854775808",
	"18446744073709551615", "18446744073709551616", "03", "3.0", "-0", "", "a", "A", "a\nb", `é"\`, strings.Repeat("k", 300) + "1",
	strings.Repeat("k", 300) + "2", "0b7e5c1a-93f4-4d0e-8a51-6c2f0d9e7b13", "0B7E5C1A-93F4-4D0E-8A51-6C2F0D9E7B13",
}

func (g *generator) key() string {
	if g.oneIn(3) {
		return pick(g, oddKeys...)
	}
	return strconv.Itoa(1 + g.IntN(6))
}

func (g *generator) spans(first uint64) (spans []span) {
	next := first + pick[uint64](g, 0, 0, 0, 10, 250, 1<<40)
	for range pick(g, 1, 1, 1, 2, 3) {
		lo := next + g.Uint64N(8)
		hi := lo + pick[uint64](g, 0, 0, 0, 0, 1, 3, 20, 1<<41)
		spans, next = append(spans, span{lo, hi}), hi+2
	}
	return spans
}

// record narrows a store to some records, as a rule.
func (g *generator) record(s store) store {
	if s.kind == "spreadsheet" {
		s.sheet = pick(g, "", "Q1", "Q1", "Q2")
	}
	switch {
	case g.oneIn(7):
	case s.dataset == orders && !g.oneIn(4):
		s.row = map[string]string{"region": pick(g, "eu", "us", "7"), "id": g.key()}
	case s.kind == "relational" || s.kind == "document" || s.kind == "mongodb":
		s.row = map[string]string{pick(g, "id", "id", "id", "id", "id", "code"): g.key()}
	case s.kind == "delimited" || s.kind == "text":
		s.unit, s.spans = "line", g.spans(1)
	case s.kind == "spreadsheet":
		s.unit, s.spans = "row", g.spans(1)
	case s.kind == "binary":
		s.unit, s.spans = "bytes", g.spans(0)
	case s.kind == "keyvalue":
		s.keys = slices.Compact(sorted(some(g, []string{g.key(), g.key(), g.key()})))
	}
	return s
}

func (g *generator) fields(s store) store {
	if g.oneIn(4) {
		return s.with()
	}
	return s.with(some(g, s.fields)...)
}

var (
	epoch  = time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
	scales = []time.Duration{0, time.Microsecond, 300 * time.Millisecond, 7 * time.Second, 11 * time.Minute, 5 * time.Hour, 400 * 24 * time.Hour}
)

// job makes transactions that share their script and datasets, and often their fields.
func (g *generator) job(among []store) (txs model) {
	var (
		sources, targets = some(g, among), some(g, among)
		script, version  = pick(g, "jobs/load.py", "jobs/fix.sql"), pick(g, "v1", "v10", "")
		start, scale     = epoch.Add(time.Duration(g.IntN(7)-3) * pick(g, scales...)), pick(g, scales...)
		mapped, steady   = g.oneIn(4), g.Uint64()
	)
	if g.oneIn(10) {
		sources = nil
	}
	if g.oneIn(20) {
		start = time.Unix(-3, 0).UTC()
	}
	for range 1 + g.IntN(16) {
		g.made++
		t := &transaction{n: g.made, time: start.Add(time.Duration(g.IntN(10)) * scale), ordinal: pick(g, 0, 0, 1, 2, 300), script: script, version: version}
		steadyFields := newGenerator(pick(g, steady, steady, steady, g.Uint64()))
		if mapped {
			t.columns = steadyFields.columns(sources, targets)
		}
		for _, s := range sources {
			t.sources = append(t.sources, g.record(steadyFields.fields(s)))
		}
		for _, s := range targets {
			s = steadyFields.fields(s)
			if t.columns != nil {
				s = s.with()
			}
			t.targets = append(t.targets, g.record(s))
		}
		txs = append(txs, t)
	}
	return txs
}

// columns maps fields that each of the targets can have.
func (g *generator) columns(sources, targets []store) map[string][]input {
	names := []string{"email", "total", "a"}
	if slices.ContainsFunc(targets, func(s store) bool { return s.kind == "text" }) {
		return nil
	} else if len(targets) == 1 && targets[0].fields != nil {
		names = targets[0].fields
	}
	columns := map[string][]input{}
	for _, name := range some(g, names) {
		columns[name] = nil
		for range min(len(sources), g.IntN(3)) {
			i := g.IntN(len(sources))
			columns[name] = append(columns[name], input{i, pick(g, append([]string{"1"}, sources[i].fields...)...)})
		}
	}
	return columns
}

// world makes jobs among a few of the datasets, so that they meet often.
func (g *generator) world(jobs int) (m model) {
	among := shuffled(g, datasets)[:3+g.IntN(6)]
	for range jobs {
		m = append(m, g.job(among)...)
	}
	return m
}

// selection asks about something that was logged, or something near it.
func (g *generator) selection(m model) selection {
	t := pick(g, m...)
	logged := pick(g, slices.Concat(t.sources, t.targets, t.targets)...)
	blank := datasets[slices.IndexFunc(datasets, func(s store) bool { return s.dataset == logged.dataset && s.kind == logged.kind })]
	if g.oneIn(15) {
		blank = pick(g, datasets...)
		logged = blank
	}
	q := selection{store: pick(g, blank, blank, logged, logged, g.record(blank))}
	q.store, q.header = q.with(), nil
	if !g.oneIn(2) {
		q.store = q.with(slices.Compact(sorted(some(g, slices.Concat(blank.fields, blank.header))))...)
	}

	near := func() time.Time {
		return pick(g, t, pick(g, m...)).time.Add(pick(g, 0, 0, time.Microsecond, -time.Microsecond, 20*time.Second, -20*time.Second))
	}
	if g.oneIn(3) {
		q.since = near()
	}
	if g.oneIn(3) {
		q.until = near()
	}
	if !q.until.IsZero() && q.until.Before(q.since) {
		q.since, q.until = q.until, q.since
	}
	if g.oneIn(6) {
		q.script = t.script
	}
	if g.oneIn(6) {
		q.version = t.version
	}
	return q
}
