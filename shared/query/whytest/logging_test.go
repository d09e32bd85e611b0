package whytest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// An execution is one run of a job, as the job itself knows it.
type execution struct {
	*job
	name, input    string
	started, ended time.Time
	changes        []change
	failed         bool
}

func isFile(dataset string) bool { return strings.HasPrefix(dataset, "s3://") }

func wholeStore(dataset string) object {
	if isFile(dataset) {
		return object{"dataset": dataset, "header": "id,a,b"}
	}
	return object{"dataset": dataset}
}

func recordStore(dataset string, id int) object {
	if isFile(dataset) {
		return wholeStore(dataset).with(object{"line": id})
	}
	return wholeStore(dataset).with(object{"row": object{"id": id}})
}

func cellStore(c cell) object { return recordStore(c.dataset, c.id).with(object{"column": c.column}) }

// log logs a run as a producer of its grain would.
func (w *world) log(e *execution) {
	base := object{"run": e.name, "script": object{"uri": e.script, "version": fmt.Sprint("v", e.version)}}
	whole := base.with(object{"started": e.started, "timestamp": e.ended, "source": wholeStore(e.input), "target": wholeStore(e.target)})
	if e.failed {
		whole["hop"] = "failed"
	}
	if e.grain >= byColumn {
		w.transactions = append(w.transactions, e.describeWhole(whole))
		return
	}
	for n, c := range e.changes {
		t := base.with(object{"timestamp": e.started.Add(time.Duration(n+1) * time.Second), "action": e.action()})
		w.transactions = append(w.transactions, e.describeChange(t, c)...)
	}
	if e.replaces() && !e.failed {
		w.transactions = append(w.transactions, whole.with(object{"action": "snapshot", "source": []object{}}))
	}
	if e.grain == byRowInTask {
		task := object{"run": "task-" + e.name, "script": object{"uri": "dag." + e.script}, "started": e.started.Add(-time.Minute), "timestamp": e.ended.Add(time.Minute)}
		w.transactions = append(w.transactions, whole.with(task))
	}
	if e.failed { // a client learns of its failure after it has logged its rows
		w.events = append(w.events, failure(e.name, e.script, fmt.Sprint("v", e.version), e.ended))
	}
}

func (e *execution) action() string {
	return map[operation]string{upsert: "merge", appendNew: "append", overwrite: "overwrite", sum: "overwrite", updateInPlace: "update", deleteSome: "delete"}[e.operation]
}

func (e *execution) describeWhole(t object) object {
	t["action"] = e.action()
	if e.grain == byDataset {
		return t
	}
	t["columns"] = e.mapping
	if e.operation == deleteSome {
		t["columns"] = object{"*": []object{{"column": "a", "indirect": true}}}
	}
	if e.grain == byMatch && !isFile(e.input) && !isFile(e.target) {
		match := object{"id": "id"}
		if e.operation == sum {
			match = object{"k": "id"}
		}
		t["source"] = wholeStore(e.input).with(object{"matched_on": match})
	}
	return t
}

func (e *execution) describeChange(t object, c change) (transactions []object) {
	if c.values == nil {
		return []object{t.with(object{"source": []object{}, "target": recordStore(e.target, c.id), "columns": object{"id": []string{}}})}
	}
	var sources []object
	mapping := map[string][]object{}
	for _, column := range slices.Sorted(maps.Keys(e.mapping)) {
		var cells []object
		for n, id := range c.sources {
			for _, name := range e.mapping[column] {
				cells = append(cells, cellStore(cell{e.input, id, name}))
				mapping[column] = append(mapping[column], object{"source": n, "column": name})
			}
		}
		transactions = append(transactions, t.with(object{"source": cells, "target": cellStore(cell{e.target, c.id, column})}))
	}
	if e.grain == byCell {
		return transactions
	}
	for _, id := range c.sources {
		sources = append(sources, recordStore(e.input, id))
	}
	return []object{t.with(object{"source": sources, "target": recordStore(e.target, c.id), "columns": mapping})}
}
