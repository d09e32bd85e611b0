package whytest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// The simulator runs random pipelines on real values. Each value carries the vendor's cells that it was
// computed from, so the execution itself is the oracle. It knows nothing of etlog's rules.

// A cell is a column of a table's row or of a file's line.
type cell struct {
	dataset string
	id      int
	column  string
}

// A value is a number and the vendor's cells that made it, each with the scripts that carried it here.
type value struct {
	number  int
	origins map[cell][]string
}

func (v value) plus(other value, script string) value {
	sum := value{v.number + other.number, map[cell][]string{}}
	for _, part := range []value{v, other} {
		for origin, scripts := range part.origins {
			sum.origins[origin] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sum.origins[origin], scripts, []string{script}))))
		}
	}
	return sum
}

// A row has the values a and b. Its column k, by which rows are grouped, is its id modulo groups.
type row map[string]value

const groups = 3

var columns = []string{"a", "b"}

type rows map[int]row

const (
	vendor  = "s3://vendor"
	staging = "s3://work/staging.csv" // each export writes it anew
)

func tableName(n int) string { return fmt.Sprintf("postgres://db:5432/app.public.t%d", n) }

type operation int

const (
	upsert operation = iota
	appendNew
	overwrite
	sum
	updateInPlace
	deleteSome
)

type grain int

const (
	byRow grain = iota
	byCell
	byRowInTask // a task around the job logs whole datasets
	byColumn
	byMatch // as byColumn, with matched_on
	byDataset
)

type job struct {
	script         string
	source, target string // an empty source is the day's file of the vendor
	operation      operation
	grain          grain
	version        int
	mapping        map[string][]string
}

// A change is what a run did to one row of its target.
type change struct {
	id      int
	sources []int
	values  row // nil for a delete
}

type world struct {
	*rand.Rand
	jobs     []*job
	data     map[string]rows
	clock    time.Time
	failures bool
	runs     int

	// held has every vendor's cell that was ever part of each cell.
	held map[cell]map[cell]bool
	// transactions and events are what the jobs logged.
	transactions, events []object
}

func newWorld(seed uint64, grains []grain, failures bool) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 15)), data: map[string]rows{}, held: map[cell]map[cell]bool{},
		clock: time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), failures: failures,
	}
	add := func(source, target string, operations ...operation) {
		j := &job{script: fmt.Sprintf("job%d.py", len(w.jobs)), source: source, target: target, operation: pick(w, operations), grain: pick(w, grains)}
		w.deploy(j)
		w.jobs = append(w.jobs, j)
	}
	add("", tableName(0), upsert, appendNew, overwrite)
	for n := 1; n < 5; n++ {
		source, target := tableName(w.IntN(n)), tableName(n)
		if w.IntN(3) == 0 {
			add(source, staging, overwrite)
			source = staging
		}
		add(source, target, upsert, appendNew, overwrite, overwrite, sum)
		switch w.IntN(6) {
		case 0:
			add(target, target, updateInPlace)
		case 1:
			add(target, target, deleteSome)
		case 2:
			add("", target, upsert)
		}
	}
	return w
}

func pick[T any](w *world, choices []T) T { return choices[w.IntN(len(choices))] }

// deploy gives a job a new version, which computes its columns from others.
func (w *world) deploy(j *job) {
	j.version++
	choices := [][]string{{"a"}, {"b"}, {"a", "b"}}
	j.mapping = map[string][]string{"a": pick(w, choices), "b": pick(w, choices)}
	if j.operation == updateInPlace {
		delete(j.mapping, pick(w, columns))
	}
}

// runDay runs most jobs once. A run that fails commits some of its rows or none, and is often tried again.
func (w *world) runDay(day int) {
	for n, j := range w.jobs {
		if day > 0 && w.IntN(6) == 0 {
			continue
		}
		if w.IntN(5) == 0 {
			w.deploy(j)
		}
		source := j.source
		if source == "" {
			source = w.deliver(day, n)
		}
		if w.failures && w.IntN(5) == 0 {
			w.run(j, source, true)
			if w.IntN(3) == 0 {
				continue
			}
		}
		w.run(j, source, false)
	}
	w.clock = w.clock.Add(12 * time.Hour)
}

// deliver makes a file of the vendor. Its lines, like those of any file, are the ids of the rows that they become.
func (w *world) deliver(day, job int) string {
	name := fmt.Sprintf("%s/%d-%d.csv", vendor, day, job)
	w.data[name] = rows{}
	for _, line := range w.Perm(8)[:3+w.IntN(4)] {
		r := row{}
		for _, column := range columns {
			r[column] = value{w.IntN(1000), map[cell][]string{{name, line + 2, column}: nil}}
		}
		w.data[name][line+2] = r
	}
	return name
}

func (w *world) run(j *job, source string, fails bool) {
	changes := w.compute(j, w.data[source])
	committed := changes
	if fails {
		committed = changes[:w.IntN(2)*w.IntN(len(changes)+1)]
	}
	if w.data[j.target] == nil || j.replaces() && !fails {
		w.data[j.target] = rows{}
	}
	for _, c := range committed {
		w.commit(j.target, c)
	}
	w.runs++
	started := w.clock.Add(20 * time.Minute)
	w.clock = started.Add(3 * time.Minute)
	w.log(&execution{j, fmt.Sprint("run-", w.runs), source, started, w.clock, changes, fails})
}

func (j *job) replaces() bool { return j.operation == overwrite || j.operation == sum }

func (w *world) compute(j *job, input rows) (changes []change) {
	read := map[int][]int{} // the ids of the source rows, by target row
	for n, id := range slices.Sorted(maps.Keys(input)) {
		_, exists := w.data[j.target][id]
		switch {
		case j.operation == sum:
			read[id%groups] = append(read[id%groups], id)
		case j.target == staging: // a line holds another row each day
			read[n+2] = []int{id}
		case j.operation == appendNew && exists, j.operation != overwrite && w.IntN(3) == 0:
		default:
			read[id] = []int{id}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(read)) {
		c := change{id: id, sources: read[id]}
		if j.operation != deleteSome {
			c.values = row{}
		}
		for column, inputs := range j.mapping {
			for _, source := range c.sources {
				for _, name := range inputs {
					if c.values != nil {
						c.values[column] = c.values[column].plus(input[source][name], j.script)
					}
				}
			}
		}
		changes = append(changes, c)
	}
	return changes
}

func (w *world) commit(dataset string, c change) {
	if c.values == nil {
		delete(w.data[dataset], c.id)
		return
	}
	updated := maps.Clone(w.data[dataset][c.id])
	if updated == nil {
		updated = row{}
	}
	for column, v := range c.values {
		updated[column] = v
		at := cell{dataset, c.id, column}
		if w.held[at] == nil {
			w.held[at] = map[cell]bool{}
		}
		for origin := range v.origins {
			w.held[at][origin] = true
		}
	}
	w.data[dataset][c.id] = updated
}

// cells lists the cells that some datasets have now, in a random order.
func (w *world) cells(wanted func(dataset string) bool) (all []cell) {
	for _, dataset := range slices.Sorted(maps.Keys(w.data)) {
		for _, id := range slices.Sorted(maps.Keys(w.data[dataset])) {
			for _, column := range columns {
				if wanted(dataset) {
					all = append(all, cell{dataset, id, column})
				}
			}
		}
	}
	w.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}
