package graphtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"etlog/shared/storage/table/tabletest"
)

// A hop is a transaction between two cells. Times are minutes.
type hop struct {
	from, to, script, kind string
	start, end             int
}

func (h hop) String() string { return h.from + ">" + h.script + ">" + h.to }

// A world is a log that the rules of graphs are applied to by trying every path.
type world []hop

func randomWorld(rng *rand.Rand) (w world) {
	cell := func() string { return fmt.Sprintf("s3://b/d%d#%d c%d", rng.IntN(6), rng.IntN(2), rng.IntN(2)) }
	for _, end := range rng.Perm(120)[:15+rng.IntN(35)] {
		h := hop{cell(), cell(), fmt.Sprint("s", rng.IntN(5)), "", end - rng.IntN(2)*rng.IntN(40), end}
		if rng.IntN(12) == 0 {
			h.kind = []string{"view", "declared", "failed"}[rng.IntN(3)]
		}
		w = append(w, h)
	}
	return w
}

func (h hop) timeless() bool { return h.kind == "view" || h.kind == "declared" }

// coarse drops rows, or rows and columns.
func (w world) coarse(columns bool) (out world) {
	cut := func(cell string) string {
		dataset, rest, _ := strings.Cut(cell, "#")
		if columns {
			return dataset + rest[1:]
		}
		return dataset
	}
	for _, h := range w {
		h.from, h.to = cut(h.from), cut(h.to)
		out = append(out, h)
	}
	return out
}

// widened gives every hop the whole time of its flow, which is the most that a graph may report.
func (w world) widened() world {
	out, flows := slices.Clone(w), w.coarse(false)
	for i := range out {
		for j, h := range flows {
			if h.String() == flows[i].String() && h.kind == flows[i].kind {
				out[i].start, out[i].end = min(out[i].start, w[j].start), max(out[i].end, w[j].end)
			}
		}
	}
	return out
}

type arrival struct {
	node   string
	minute int
}

// forward returns the hops that data takes from where it has arrived.
func (w world) forward(slack int, starts ...arrival) (taken world) {
	seen := map[arrival]bool{}
	for todo := starts; len(todo) > 0; todo = todo[1:] {
		a := todo[0]
		for _, h := range w {
			if !seen[a] && h.from == a.node && (h.timeless() || h.end+slack >= a.minute) {
				taken, todo = append(taken, h), append(todo, h.carry(a.minute))
			}
		}
		seen[a] = true
	}
	return taken
}

func (h hop) carry(minute int) arrival {
	if h.timeless() {
		return arrival{h.to, minute}
	}
	return arrival{h.to, max(minute, h.start)}
}

const always = math.MinInt32

func (w world) trace(node, direction string, slack int) (taken world) {
	if direction == "down" {
		return w.forward(slack, arrival{node, always})
	}
	for _, h := range w {
		if h.to == node || slices.ContainsFunc(w.forward(slack, h.carry(always)), func(last hop) bool { return last.to == node }) {
			taken = append(taken, h)
		}
	}
	return taken
}

func (w world) hops() (hops []string) {
	for _, h := range w {
		hops = append(hops, h.String())
	}
	return hops
}

func (w world) log(l log, rng *rand.Rand) {
	var batch []string
	for _, i := range rng.Perm(len(w) + 5) {
		h := w[i%len(w)]
		batch = append(batch, moved(h.end, h.script+"@v"+h.script, h.from, h.to, fmt.Sprintf(`"started":%q,"hop":%q`, at(h.start), h.kind)))
		if rng.IntN(15) == 0 {
			l.write(batch...)
			batch = batch[:1]
		}
	}
	l.write(batch...)
}

func eachWorld(t *testing.T, check func(log, world, *rand.Rand)) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			db := tabletest.SQLite(t)
			if seed == 0 {
				db = tabletest.RoughDynamo(t, seed)
			}
			rng := rand.New(rand.NewPCG(seed, 5))
			l, w := newLog(t, db), randomWorld(rng)
			w.log(l, rng)
			check(l, w, rng)
		})
	}
}

// between checks a graph that rests on flows: it misses no path, and reports none beyond their times.
func (l log) between(what string, got []string, least, most world) {
	l.Helper()
	l.same(what+" misses hops", got, append(least.hops(), got...)...)
	l.same(what+" over-reports", append(most.hops(), got...), most.hops()...)
}

func TestTraceAgreesWithTryingEveryPath(t *testing.T) {
	eachWorld(t, func(l log, w world, rng *rand.Rand) {
		for _, direction := range []string{"up", "down"} {
			i, slack := rng.IntN(len(w)), rng.IntN(3)*5
			ask := func(node string, more ...string) graph {
				return l.graph("trace", append(more, "store="+storeJSON(node), "direction="+direction, fmt.Sprint("slack=", slack, "m"))...)
			}
			g := ask(w[i].to, "time=any")
			l.same("a cell at any time", g.hops(g.Edges), w.trace(w[i].to, direction, 1000).hops()...)

			for _, columns := range []bool{true, false} {
				coarse, widened := w.coarse(columns), w.widened().coarse(columns)
				node := coarse[i].to
				g = ask(node, "time=ordered")
				l.between(node, g.hops(g.Edges), coarse.trace(node, direction, slack), widened.trace(node, direction, slack))
				g = ask(node)
				l.same(node+" at any time", g.hops(append(g.Edges, g.Pruned...)), coarse.trace(node, direction, 1000).hops()...)
			}
		}
	})
}

func TestImpactAgreesWithTryingEveryPathAndPlansInOrder(t *testing.T) {
	eachWorld(t, func(l log, w world, rng *rand.Rand) {
		w = w.coarse(false)
		bad, since := w[0].script, rng.IntN(2)*w[0].end
		var starts, earliest []arrival
		var wrote []string
		for i, h := range w {
			if h.script == bad && h.end >= since {
				wrote, starts, earliest = append(wrote, h.to), append(starts, arrival{h.to, h.start}), append(earliest, arrival{h.to, w.widened()[i].start})
				if h.kind == "declared" {
					earliest = append(earliest, arrival{h.to, always})
				}
			}
		}
		g := l.graph("impact", "version=v"+bad, "since="+at(since))
		l.between("impact", g.hops(g.Edges), w.forward(5, starts...), w.widened().forward(5, earliest...))
		var started []string
		for _, n := range g.Nodes {
			if n.Start {
				started = append(started, n.ID)
			}
		}
		l.same("what it wrote", started, wrote...)

		plan := g.plan()
		for _, first := range g.Edges {
			for _, second := range g.Edges {
				i, j := slices.Index(plan, first.Script.URI), slices.Index(plan, second.Script.URI)
				if views := slices.ContainsFunc(w, hop.timeless); !views && first.To == second.From && (j < 0 || i > j && !g.Plan[i].Loop) {
					l.Fatalf("%s feeds %s, but the plan is %v", first.Script.URI, second.Script.URI, plan)
				}
			}
		}
		if len(set(plan)) != len(plan) || !slices.Contains(plan, bad) {
			l.Fatalf("the plan for %s is %v", bad, plan)
		}
	})
}
