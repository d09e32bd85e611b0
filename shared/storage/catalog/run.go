package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Status is how a run stands.
type Status string

// The statuses. Transactions do not say when their run is over, so theirs is Logged or Failed.
const (
	Running  Status = "running"
	Complete Status = "complete"
	Failed   Status = "failed"
	Aborted  Status = "aborted"
	Logged   Status = "logged"
)

// Job is OpenLineage's name for what runs.
type Job struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (j Job) String() string {
	if j.Namespace == "" {
		return j.Name
	}
	return strings.TrimSuffix(j.Namespace, "/") + "/" + j.Name
}

// Run is what one script, or one OpenLineage job, did under a run's name. Several may share a name.
type Run struct {
	Name      string         `json:"run"`
	Job       Job            `json:"job,omitzero" required:"false" doc:"Only for OpenLineage."`
	Status    Status         `json:"status" enum:"running,complete,failed,aborted,logged" doc:"Transactions do not say when a run is over, so theirs is logged."`
	Started   time.Time      `json:"started"`
	Ended     time.Time      `json:"ended,omitzero" required:"false" doc:"For logged transactions, the end of the last one's minute."`
	Parent    string         `json:"parent,omitempty" doc:"The run that started this one."`
	ParentJob Job            `json:"parent_job,omitzero" required:"false"`
	Script    lineage.Script `json:"script" doc:"Its code is the run's SQL or source. For logged transactions it is the first one's."`
	// Targets is filled in only by Family.
	Targets []string `json:"targets,omitempty" doc:"The datasets that it wrote, at any time. Given when a run is asked for by name."`

	lastLogged time.Time // may be later than a reported end, if the run's name was used again
}

// Window holds the timestamps of the run's transactions.
func (r *Run) Window() lineage.Window {
	w := lineage.Window{Since: lineage.TimeOf(r.Started), Until: lineage.Forever}
	if !r.Ended.IsZero() {
		w.Until = lineage.TimeOf(slices.MaxFunc([]time.Time{r.Ended, r.lastLogged}, time.Time.Compare)).Add(1)
	}
	return w
}

// Before returns the run as it stood before a time: still running, if it ended then or later.
func (r *Run) Before(until lineage.Time) Run {
	then, last := *r, r.Ended
	if r.Job == (Job{}) { // the end of logged transactions lies behind their last minute
		last = last.Add(-1)
	}
	if !r.Ended.IsZero() && !last.Before(until.UTC()) {
		then.Status, then.Ended = Running, time.Time{}
	}
	return then
}

// A storedRun is small, since the time index holds a copy of it.
type storedRun struct {
	Run
	// Revision orders the states of an OpenLineage run.
	Revision int64 `json:"revision,omitzero"`
	// Code is the digest of code that is stored apart, once for all runs.
	Code string `json:"code,omitempty"`
	// Logged is what its transactions say of a run that a client reports.
	Logged *storedRun `json:"logged,omitempty"`
}

// code returns the digest of the run's code, if that is stored apart.
func (s *storedRun) code() string {
	if s.Code == "" && s.Logged != nil {
		return s.Logged.Code
	}
	return s.Code
}

// id tells apart the runs of one name. A client's events name the script as their job, so they stand for its logged run.
func (r *Run) id() string {
	if r.Job != (Job{}) && r.Job != (Job{Name: r.Script.URI}) {
		return table.Digest("job", r.Job.Namespace, r.Job.Name)
	}
	return table.Digest(r.Script.URI, r.Script.Version)
}

func (r *Run) key() table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.Run.Partition, Sort: table.Digest(r.Name) + r.id()}
}

func codeKey(digest string) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.Code.Partition, Sort: digest}
}

const timeOrder = "20060102T150405.000000000"

// Cursor is the run's place in the order of Runs.
func (r *Run) Cursor() string { return r.Started.UTC().Format(timeOrder) + r.key().Sort }

// StartOf returns the start of the run that a Cursor points to.
func StartOf(cursor string) (lineage.Time, error) {
	started, err := time.Parse(timeOrder, table.ClipTo(cursor, len(timeOrder)))
	return lineage.TimeOf(started), err
}

// A tie links a run's name to a dataset that it wrote, or to a run that it started.
type tie struct {
	Run    string `json:"run,omitempty"` // the id of the one that wrote Target
	Target string `json:"target,omitempty"`
	Child  string `json:"child,omitempty"`
	Job    Job    `json:"job,omitzero"` // the child's
}

const childTie, targetTie = "c", "t"

func (t tie) key(name string) table.Key {
	kind := targetTie
	if t.Child != "" {
		kind = childTie
	}
	return table.Key{Table: table.Catalog, Partition: pack.RunLink.Partition + table.Digest(name), Sort: kind + table.Digest(t.Run, t.Target, t.Child, t.Job.Namespace, t.Job.Name)}
}

func ties(name, kind string) table.Range {
	return table.Prefix(table.Catalog, tie{}.key(name).Partition, kind)
}

// Runs visits the runs that started in a window, newest first, from behind a Cursor until visit returns false.
// Only those that wanted accepts come with their code.
func Runs(ctx context.Context, r table.Reader, started lineage.Window, after string, wanted func(*Run) bool, visit func(Run) bool) error {
	rng := table.Range{Table: table.Catalog, Partition: pack.Run.Partition, ByTime: true, Descending: true, Limit: 128}
	rng.From, rng.To = started.Since.UTC().Format(timeOrder), started.Until.UTC().Format(timeOrder)
	if after != "" {
		rng.To = min(rng.To, after)
	}
	for rest := &rng; rest != nil && rng.From <= rng.To; {
		pages, err := r.Query(ctx, *rest)
		if err != nil {
			return err
		}
		var list []storedRun
		for _, item := range pages[0].Items {
			run, err := pack.Unmarshal[storedRun](pack.Run, item.Data)
			if err != nil {
				return err
			}
			if !wanted(&run.Run) {
				run.Code, run.Logged = "", nil
			}
			if item.Time != after {
				list = append(list, run)
			}
		}
		whole, err := withCode(ctx, r, list)
		if err != nil || slices.ContainsFunc(whole, func(run Run) bool { return !visit(run) }) {
			return err
		}
		rest = pages[0].Rest
	}
	return nil
}

func withCode(ctx context.Context, r table.Reader, list []storedRun) ([]Run, error) {
	var keys []table.Key
	for _, run := range list {
		if run.code() != "" {
			keys = append(keys, codeKey(run.code()))
		}
	}
	code := map[string]string{}
	if keys != nil {
		items, err := r.Get(ctx, keys, false)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			script, err := pack.Unmarshal[lineage.Script](pack.Code, item.Data)
			if err != nil {
				return nil, err
			}
			code[item.Sort] = script.Code
		}
	}
	whole := make([]Run, len(list))
	for i, run := range list {
		whole[i] = run.Run
		whole[i].Script.Code = cmp.Or(code[run.code()], run.Script.Code)
		if logged := run.Logged; logged != nil {
			whole[i].Script.Code, whole[i].lastLogged = cmp.Or(whole[i].Script.Code, logged.Script.Code), logged.Ended
		}
	}
	return whole, nil
}

// Family returns the runs of a name and all their descendants, each with its Targets, oldest first.
// It returns none for an unknown name. A parent that sent no event itself is known by its children.
func Family(ctx context.Context, r table.Reader, name string) ([]Run, error) {
	var family []storedRun
	// OpenLineage's run ids are stored in lower case.
	asked := slices.Compact([]string{name, strings.ToLower(name)})
	targets, seen := map[table.Key][]string{}, map[string]bool{asked[0]: true, asked[len(asked)-1]: true}
	for level := asked; level != nil; {
		var ranges []table.Range
		for _, name := range level {
			ranges = append(ranges, table.Prefix(table.Catalog, pack.Run.Partition, table.Digest(name)), ties(name, ""))
		}
		level = nil
		err := table.Each(ctx, r, ranges, func(item table.Item) (bool, error) {
			if item.Partition == pack.Run.Partition {
				run, err := pack.Unmarshal[storedRun](pack.Run, item.Data)
				family = append(family, run)
				return true, err
			}
			t, err := pack.Unmarshal[tie](pack.RunLink, item.Data)
			if t.Child == "" {
				key := table.Key{Table: table.Catalog, Partition: pack.Run.Partition, Sort: item.Partition[len(pack.RunLink.Partition):] + t.Run}
				targets[key] = append(targets[key], t.Target)
			} else if !seen[t.Child] {
				seen[t.Child], level = true, append(level, t.Child)
			}
			return true, err
		})
		if err != nil {
			return nil, err
		}
	}
	list, err := withCode(ctx, r, descendants(family, asked))
	for i := range list {
		list[i].Targets = targets[list[i].key()]
	}
	return Joined(list), err
}

// Listed returns what the catalog has of the same runs.
func Listed(ctx context.Context, r table.Reader, parts []Run) ([]Run, error) {
	keys := make([]table.Key, len(parts))
	for i := range parts {
		keys[i] = parts[i].key()
	}
	items, err := r.Get(ctx, keys, false)
	list := make([]storedRun, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		list[i], err = pack.Unmarshal[storedRun](pack.Run, items[i].Data)
	}
	if err != nil {
		return nil, err
	}
	return withCode(ctx, r, list)
}

// descendants goes by what the runs say, since a tie outlasts a change of parent.
func descendants(all []storedRun, names []string) (kept []storedRun) {
	children, reached := map[string][]string{}, map[string]bool{}
	for _, run := range all {
		children[run.Parent] = append(children[run.Parent], run.Name)
	}
	for todo := slices.Clone(names); len(todo) > 0; todo = todo[1:] {
		if !reached[todo[0]] {
			reached[todo[0]], todo = true, append(todo, children[todo[0]]...)
		}
	}
	return slices.DeleteFunc(all, func(run storedRun) bool { return !reached[run.Name] })
}

// Children returns the names and jobs of all runs that ever gave one of some names as their parent. It reads consistently.
func Children(ctx context.Context, r table.Reader, parents []string) (children []Run, err error) {
	ranges := make([]table.Range, len(parents))
	for i, name := range parents {
		ranges[i] = ties(name, childTie)
		ranges[i].Consistent = true
	}
	err = table.Each(ctx, r, ranges, func(item table.Item) (bool, error) {
		t, err := pack.Unmarshal[tie](pack.RunLink, item.Data)
		children = append(children, Run{Name: t.Child, Job: t.Job})
		return true, err
	})
	return children, err
}
