package whytest

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/storage/table/tabletest"
)

var seeds = flag.Uint64("seeds", 6, "how many pipelines of each kind to simulate on SQLite")

func TestAnswersAgreeWithTheExecution(t *testing.T) {
	rowGrains := []grain{byRow, byCell}
	for name, kind := range map[string]struct {
		grains          []grain
		failures, exact bool
	}{
		"rows":              {grains: rowGrains, exact: true},
		"rows and failures": {grains: rowGrains, failures: true},
		"mixed grains":      {grains: []grain{byRow, byCell, byRowInTask, byColumn, byMatch, byDataset}, failures: true},
		"mostly SQL":        {grains: []grain{byRow, byMatch, byMatch}},
	} {
		for seed := range *seeds + 1 {
			t.Run(fmt.Sprint(name, "/seed ", seed), func(t *testing.T) {
				t.Parallel()
				s, samples := newService(t), 8
				if seed == 0 {
					s, samples = serve(t, tabletest.Dynamo(t)), 2
				}
				c := &comparison{s, newWorld(seed, kind.grains, kind.failures), kind.exact}
				c.simulate(samples)
			})
		}
	}
}

// A comparison holds a service's answers against a world.
type comparison struct {
	*service
	world *world
	// exact says that every hop logged its rows, and no run failed.
	exact bool
}

func isVendor(dataset string) bool { return strings.HasPrefix(dataset, vendor) }

func (c *comparison) simulate(samples int) {
	w := c.world
	type past struct {
		until string
		cell  cell
		value value
	}
	var questions []past
	inner := func(dataset string) bool { return !isVendor(dataset) }
	for day := range 5 {
		w.runDay(day)
		cells := w.cells(inner)
		for _, at := range cells[:min(len(cells), samples/2)] {
			questions = append(questions, past{"until=" + w.clock.Format("2006-01-02T15:04:05Z"), at, w.data[at.dataset][at.id][at.column]})
		}
	}
	// The log gets it all in any order.
	w.Shuffle(len(w.transactions), func(i, j int) { w.transactions[i], w.transactions[j] = w.transactions[j], w.transactions[i] })
	for batch := range slices.Chunk(w.transactions, 10+w.IntN(200)) {
		c.log(batch...)
	}
	c.report(w.events...)

	if len(questions) == 0 {
		c.Fatal("the pipeline wrote nothing")
	}
	for _, q := range questions {
		c.checkWhy(c.ask("why", cellStore(q.cell), q.until, "expand=true"), q.value)
	}
	cells := w.cells(inner)
	cells = cells[:min(len(cells), samples)]
	for _, at := range cells {
		c.checkGraph(c.ask("trace", cellStore(at)), w.held[at], true)
	}
	everything := text(w.transactions)
	wasRead := func(dataset string) bool { return isVendor(dataset) && strings.Contains(everything, dataset) }
	for n, origin := range w.cells(wasRead)[:samples] {
		fed := map[cell]bool{}
		for at, origins := range w.held {
			if origins[origin] {
				fed[at] = true
			}
		}
		if n%2 == 0 {
			c.checkGraph(c.ask("impact", cellStore(origin)), fed, false)
		} else {
			c.checkGraph(c.ask("trace", cellStore(origin), "direction=down"), fed, false)
		}
	}
	c.lookUp = w.lookUp
	for _, at := range cells {
		a := c.ask("why", cellStore(at), "expand=true")
		now := w.data[at.dataset][at.id][at.column]
		want := fmt.Sprintf(`"%d"`, now.number)
		if !isFile(at.dataset) && string(a.Nodes[0].Now) != want {
			c.Fatalf("the cell is now %s, but %s", want, a.text)
		}
		if !strings.Contains(strings.Join(a.Notes, " "), "was written since") {
			c.checkWhy(a, now)
		}
	}
}

func (w *world) lookUp(l etlog.Lookup) []map[string]*string {
	found := []map[string]*string{}
	for _, id := range slices.Sorted(maps.Keys(w.data[l.Dataset])) {
		r := w.data[l.Dataset][id]
		texts := map[string]*string{}
		for column, number := range map[string]int{"id": id, "k": id % groups, "a": r["a"].number, "b": r["b"].number} {
			texts[column] = new(strconv.Itoa(number))
		}
		differs := func(column string) bool { return *texts[column] != string(l.Where[column]) }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(l.Where)), differs) {
			found = append(found, texts)
		}
	}
	return found
}

// covers reports whether a store of an answer includes a cell.
func (s store) covers(c cell) bool {
	column := fmt.Sprint(cmp.Or(s.Column, any("*")))
	has := func(logged any, n int) bool { return logged == nil || fmt.Sprint(logged) == strconv.Itoa(n) }
	return (s.Dataset == c.dataset || strings.HasPrefix(c.dataset, s.Dataset+"/")) && (column == "*" || column == c.column) &&
		has(s.Line, c.id) && has(s.Row["id"], c.id) && has(s.Row["k"], c.id%groups)
}

// cell returns the one cell that a store is.
func (s store) cell() (_ cell, isCell bool) {
	id, _ := cmp.Or(s.Line, s.Row["id"], any(-1.0)).(float64)
	column, _ := s.Column.(string)
	return cell{s.Dataset, int(id), column}, id >= 0 && column != ""
}

func (a answer) covers(c cell) bool {
	return slices.ContainsFunc(a.Nodes, func(n node) bool { return n.Store.covers(c) })
}

// checkWhy follows the answer from write to write. What it reaches without a mark must be true.
func (c *comparison) checkWhy(a answer, v value) {
	c.Helper()
	if a.Truncated {
		c.Fatalf("it is cut: %s", a.text)
	}
	var doubted []string // the scripts that the answer says may have written since
	for _, n := range a.Nodes {
		for _, w := range n.PerhapsSince {
			doubted = append(doubted, w.Script.URI)
		}
	}
	for origin, scripts := range v.origins {
		if !a.covers(origin) && !slices.ContainsFunc(scripts, func(script string) bool { return slices.Contains(doubted, script) }) {
			c.Fatalf("it misses %v, which came by %v: %s", origin, scripts, a.text)
		}
	}
	seen := map[string]bool{}
	var follow func(n node, writes []string)
	follow = func(n node, writes []string) {
		at, isCell := n.Store.cell()
		if isVendor(at.dataset) {
			if _, isTrue := v.origins[at]; !isCell || !isTrue {
				c.Fatalf("it names %v without a mark, but the origins are %v: %s", at, v.origins, a.text)
			}
		}
		shown := slices.DeleteFunc(slices.Clone(n.Writes), func(w write) bool { return !slices.Contains(writes, w.ID) })
		// Several writes are alternatives, and a summary or a later coarse write says that the log cannot tell.
		marked := len(shown) > 1 || len(n.PerhapsSince) > 0 || slices.ContainsFunc(shown, func(w write) bool { return w.Hop != "" || w.Summary != nil })
		if marked && !c.exact {
			return
		}
		for _, w := range shown {
			for _, e := range a.Edges {
				_, read := w.Inputs[e.From]
				key := w.ID + e.From + e.To
				if e.To == n.ID && read && e.Script.URI == w.Script.URI && !seen[key] && (c.exact || !isWider(e)) {
					seen[key] = true
					follow(a.node(e.From), append([]string{w.Inputs[e.From]}, w.MoreInputs[e.From]...))
				}
			}
		}
	}
	var asked []string
	for _, w := range a.Nodes[0].Writes {
		if w.Start {
			asked = append(asked, w.ID)
		}
	}
	follow(a.Nodes[0], asked)
}

func isWider(e etlog.Edge) bool { return e.Coarser || !e.Exact || e.Derived || e.Hop != "" }

// checkGraph holds trace or impact against the cells that values really came from or went to.
func (c *comparison) checkGraph(a answer, truth map[cell]bool, up bool) {
	c.Helper()
	for at := range truth {
		if !a.covers(at) {
			c.Fatalf("it misses %v: %s", at, a.text)
		}
	}
	for _, n := range a.Nodes {
		at, isCell := n.Store.cell()
		if c.exact && !n.Start && isVendor(at.dataset) == up && (!isCell || !truth[at]) {
			c.Fatalf("it names %v, but the truth is %v: %s", at, truth, a.text)
		}
	}
}
