package openlineage

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// A draft is a transaction as JSON.
type draft struct {
	Timestamp string              `json:"timestamp"`
	Started   string              `json:"started,omitempty"`
	Run       string              `json:"run,omitempty"`
	Job       catalog.Job         `json:"job,omitzero"`
	Hop       lineage.Hop         `json:"hop,omitempty"`
	Action    string              `json:"action,omitempty"`
	Script    lineage.Script      `json:"script"`
	Source    []store             `json:"source"`
	Target    store               `json:"target"`
	Columns   map[string][]origin `json:"columns,omitempty"`
}

type store struct {
	Type    lineage.Type `json:"type,omitempty"`
	Dataset string       `json:"dataset"`
}

type origin struct {
	Source   int    `json:"source"`
	Column   string `json:"column"`
	Indirect bool   `json:"indirect,omitzero"`
}

// allCode bounds the code in all of a run's transactions, each of which has a copy.
const allCode = 4 << 20

// Transactions returns the run's as JSON Lines: one for each target, or more if one would pass a limit.
func (r *Run) Transactions(version string) (lines []byte) {
	s := r.Summary(version)
	d := draft{Run: r.Name, Job: r.Job, Script: s.Script}
	d.Script.Code = table.ClipTo(d.Script.Code, allCode/max(1, len(s.Targets)))
	at := max(r.First, r.Last)
	if s.Status != catalog.Running {
		at = r.End.Time
	}
	d.Timestamp = at.String()
	if r.First < at {
		d.Started = r.First.String()
	}
	for target, f := range r.feeds {
		if r.Job.Name == "" { // a dataset event: the dataset's own definition is the script
			if !f.Known {
				continue
			}
			d.Script.URI = target
		}
		o := r.output(target)
		d.Target.Dataset, d.Action = target, o.Change.Value.Action
		d.Hop = r.hop(o.View.Value || len(s.Targets) == 1 && createsView().MatchString(table.ClipTo(r.SQL.Value.Text, 4<<10)))
		lines = d.appendTo(lines, r.wires(target, f))
	}
	return lines
}

var createsView = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(?:\s|--[^\n]*\n|/\*.*?\*/)*create\s+(?:(?:or|replace|alter|secure|global|temp|temporary|recursive|force)\s+)*view\s`)
})

func (r *Run) hop(view bool) lineage.Hop {
	switch status := r.End.Value; {
	case status == catalog.Failed, status == catalog.Aborted:
		return lineage.Failed
	case r.Name != "" && status == "":
		return lineage.Running
	case view:
		return lineage.View
	case r.Name == "":
		return lineage.Declared
	}
	return lineage.Written
}

// appendTo appends the transactions for some wires, halving them until they fit.
func (d draft) appendTo(lines []byte, wires []wire) []byte {
	const mostWires = 10_000
	if len(wires) <= mostWires && len(feed{Wires: wires}.sources()) <= lineage.MaxPairs {
		text := canonical(d.with(wires))
		switch {
		case len(text) < lineage.MaxBytes, len(wires) < 2 && d.Script.Code == "":
			return append(append(lines, text...), '\n')
		case len(wires) < 2 || len(canonical(d.Script)) > lineage.MaxBytes/2:
			d.Script.Code = table.ClipTo(d.Script.Code, len(d.Script.Code)/2)
			return d.appendTo(lines, wires)
		}
	}
	return d.appendTo(d.appendTo(lines, wires[:len(wires)/2]), wires[len(wires)/2:])
}

func (d draft) with(wires []wire) draft {
	d.Columns = map[string][]origin{}
	for _, w := range wires {
		if n := len(d.Source); n == 0 || d.Source[n-1].Dataset != w.Source {
			d.Source = append(d.Source, store{Dataset: w.Source})
		}
		if i := len(d.Source) - 1; w.Field != "" {
			d.Columns[w.Column] = append(d.Columns[w.Column], origin{i, w.Field, w.Indirect})
			d.Source[i].admit(w.Field)
			d.Target.admit(w.Column)
		}
	}
	return d
}

// admit gives the store a type that can have the column. A file is a table unless it is named as delimited
// text, and even then if the column's name would be read as a position or a list.
func (s *store) admit(column string) {
	switch extension := strings.ToLower(path.Ext(s.Dataset)); {
	case naming.FamilyOf(s.Dataset) == naming.Mongo:
	case s.Type != lineage.Relational && (extension == ".csv" || extension == ".tsv") &&
		strings.ContainsFunc(column, unicode.IsLetter) && !strings.Contains(column, ","):
		s.Type = lineage.Delimited
	default:
		s.Type = lineage.Relational
	}
}
