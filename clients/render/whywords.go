package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	etlog "etlog/clients/go"
	"etlog/shared/lineage"
)

// subject names a node. Many records read as "435 lines of orders.csv (8, 11, 13, …), column amount".
func (t *whyTree) subject(b *branch) string {
	store := storeOf(b.Store)
	if b.Folded == nil || t.expand {
		return describeStore(b.Store, b.Files)
	}
	const shown = 3
	var noun, list string
	if len(b.Folded.First) > 0 {
		var records []string
		for _, s := range b.Folded.First {
			var record string
			noun, record, _ = strings.Cut(storeOf(s).Records(), " ")
			records = append(records, record)
		}
		list = strings.Join(records[:min(shown, len(records))], "; ") + "; …"
	} else {
		noun, list, _ = strings.Cut(store.describe("row", "line", "bytes", "key"), " ")
		records := strings.SplitN(strings.Trim(list, "[]"), ",", shown+1)
		if len(records) > shown {
			records[shown] = "…"
		}
		list = strings.Join(records, ", ")
	}
	count := Plural(b.Folded.Records, strings.Replace(noun, "bytes", "range", 1))
	if b.Files > 0 {
		return Join(", ", fmt.Sprintf("%s of %s in %s", count, countFiles(b.Files), store.Dataset()), store.Fields())
	}
	return Join(", ", fmt.Sprintf("%s of %s (%s)", count, store.Dataset(), list), store.describe("sheet"), store.Fields())
}

// introduce says how a source was reached. Marked says that the reader has been told that precision ends.
func introduce(subject string, via *etlog.Edge, marked bool) string {
	lead, notes := "from ", []string{}
	if via.Indirect {
		lead = "steered by "
	}
	switch {
	case via.LookedUp:
		notes = append(notes, "looked up")
	case via.Derived:
		notes = append(notes, "derived")
	}
	if via.Guessed {
		notes = append(notes, "a guess")
	}
	if via.Coarser && !marked {
		notes = append(notes, "precision ends here")
	}
	return Join(" ", lead+subject, Parenthesis(notes...))
}

// describeWrite returns the value that a write gave the node, and the lines that tell of the write.
func (t *whyTree) describeWrite(n *etlog.Node, w *etlog.LastWrite, lead string) (value string, lines []string) {
	node, target := storeOf(n.Store), storeOf(w.Target)
	written := target.Within(node.Dataset())
	derived := slices.ContainsFunc(t.edgesOf(n, w), func(e *etlog.Edge) bool { return e.Derived })
	lines = []string{lead + describeWork(w)}
	if w.Summary != nil {
		lines[0] = strings.Replace(lead, "was last ", "was ", 1) + describeSummary(w)
	}
	switch {
	case !w.Exact && derived, w.Summary != nil && w.Summary.Records > 0:
	case !w.Exact:
		lines = append(lines, "along with all of "+written+", so precision ends here")
	case node.Records() == "" && target.Records() != "", node.Fields() == "" && target.Fields() != "":
		lines = append(lines, "in "+Join(" = ", written, target.Value()))
	case w.Summary == nil:
		value = target.Value()
	}
	return value, lines
}

func verbOf(w *etlog.LastWrite) string {
	switch {
	case w.Hop == string(lineage.View):
		return "defined as a view"
	case w.Hop == string(lineage.Running):
		return "being written"
	case w.Hop == string(lineage.Failed) || w.Hop == "abandoned":
		return "written, perhaps in part,"
	}
	return "written"
}

// describeWork reads "written by load.py@a32f87c at 2024-03-04 02:00Z (insert, run r1)".
func describeWork(w *etlog.LastWrite) string { return verbOf(w) + " by " + describeRun(w) }

func describeRun(w *etlog.LastWrite) string {
	run := w.Hop
	if w.Run != "" {
		run = strings.TrimSpace(w.Hop + " run " + w.Run)
	} else if w.Hop == string(lineage.View) {
		run = ""
	}
	return Join(" ", ScriptName(lineage.Script(w.Script))+" at "+Moment(w.Timestamp), Parenthesis(w.Action, run))
}

// describeSummary reads "written as 4,000 rows, by 2 runs of load.py from 2 files, 2024-03-04 02:00Z to 2024-03-05 02:00Z".
func describeSummary(w *etlog.LastWrite) string {
	joint, when := " by ", Moment(w.Timestamp)
	if strings.HasPrefix(w.Summary.Text, "among ") {
		joint = " "
	} else if strings.Contains(w.Summary.Text, ", by ") {
		joint = " as "
	}
	first := Moment(w.Summary.First)
	if first != when {
		when = first + " to " + when
	}
	return Join(" ", verbOf(w)+joint+w.Summary.Text+", "+when, Parenthesis(w.Hop))
}

// describeDefinitions tells of the views and declarations that stand in for a write.
func describeDefinitions(edges []*etlog.Edge) string {
	var scripts []string
	for _, e := range edges {
		name := ScriptName(lineage.Script(e.Script))
		if !slices.Contains(scripts, name) {
			scripts = append(scripts, name)
		}
	}
	return "was declared by " + strings.Join(scripts, " and ") + " to come"
}

// describeSteering lists columns behind the short names of their datasets.
func (t *whyTree) describeSteering(edges []*etlog.Edge) string {
	var datasets []string
	fields := map[string][]string{}
	for _, e := range edges {
		store := storeOf(t.byID[e.From].Store)
		dataset := path.Base(store.Dataset())
		if !slices.Contains(datasets, dataset) {
			datasets = append(datasets, dataset)
		}
		_, field, _ := strings.Cut(store.Fields(), " ")
		field = cmp.Or(store.columnName(), field)
		if !slices.Contains(fields[dataset], field) {
			fields[dataset] = append(fields[dataset], field)
		}
	}
	for i, dataset := range datasets {
		datasets[i] = Join(" ", dataset, Parenthesis(fields[dataset]...))
	}
	return strings.Join(datasets, ", ")
}

// describeNow gives what a lookup found in a cell.
func describeNow(n *etlog.Node) string {
	values := []string{Shorten(string(n.Now), 40)}
	for _, value := range n.NowAll {
		values = append(values, Shorten(string(value), 40))
	}
	now := Join(", ", values...)
	if now != "" {
		return "[now " + now + "]"
	}
	return ""
}

// describeDoubts lists what may have changed a node since its writes.
func describeDoubts(n *etlog.Node) (lines []string) {
	for i := range n.PerhapsSince {
		w := &n.PerhapsSince[i]
		line := "and was perhaps changed since by " + describeRun(w)
		if w.Summary != nil {
			line += ", the last of " + Plural(w.Summary.Writes, "write")
		}
		lines = append(lines, line)
	}
	return append(lines, n.Notes...)
}
