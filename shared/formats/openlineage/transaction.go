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

// A header is the part of a transaction that tells of the work.
type header struct {
	Timestamp string         `json:"timestamp"`
	Started   string         `json:"started,omitempty"`
	Run       string         `json:"run,omitempty"`
	Job       catalog.Job    `json:"job,omitzero"`
	Ordinal   int            `json:"ordinal,omitzero"`
	Guessed   bool           `json:"guessed,omitzero"`
	Hop       lineage.Hop    `json:"hop,omitempty"`
	Action    string         `json:"action,omitempty"`
	Script    lineage.Script `json:"script"`
}

// A draft is a transaction as JSON.
type draft struct {
	header
	Source  []store             `json:"source"`
	Target  store               `json:"target"`
	Columns map[string][]origin `json:"columns,omitempty"`
}

type store struct {
	Type      lineage.Type      `json:"type,omitempty"`
	Dataset   string            `json:"dataset"`
	MatchedOn map[string]string `json:"matched_on,omitempty"`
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
	d := draft{header: header{Run: r.Name, Job: r.Job, Script: s.Script}}
	d.Script.Code = table.ClipTo(d.Script.Code, allCode/max(1, len(s.Targets)))
	at := max(r.First, r.Last)
	if s.Status != catalog.Running {
		at = r.End.Time
	}
	d.Timestamp = at.String()
	if r.First < at {
		d.Started = r.First.String()
	}
	statements := r.sqlWrites()
	for w := range r.writes {
		o := r.output(w.target)
		if r.Job.Name == "" { // a dataset event: the dataset's own definition is the script
			if !o.Lineage.Value.Known && !o.Columns.Value.Known {
				continue
			}
			d.Script.URI = w.target
		}
		d.Target.Dataset, d.Action, d.Guessed = w.target, o.Change.Value.Action, false
		d.Hop = r.hop(o.View.Value || len(s.Targets) == 1 && createsView().MatchString(table.ClipTo(r.SQL.Value.Text, 4<<10)))
		fromSQL := r.sqlTransactions(d.header, statements[w.target])
		if fromSQL != nil && !o.Lineage.Value.Known && o.Change.Value.Previous == "" {
			lines = append(lines, fromSQL...)
			continue
		}
		d.Guessed = w.guessed
		lines = d.appendTo(lines, w.edges, w.matches)
	}
	return lines
}

var createsView = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(?:\s|--[^\n]*\n|/\*.*?\*/)*create\s+(?:(?:or|replace|alter|secure|global|temp|temporary|recursive|force)\s+)*view\s`)
})

func (r *Run) hop(view bool) lineage.Hop {
	status := r.End.Value
	switch {
	case status.Bad():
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

// appendTo appends the transactions for some edges, halving them until they fit.
func (d draft) appendTo(lines []byte, edges, matches []edge) []byte {
	const mostEdges = 10_000
	if len(edges) <= mostEdges && len(derivation{Edges: edges}.sources()) <= lineage.MaxPairs {
		text := canonical(d.with(edges, matches))
		switch {
		case len(text) < lineage.MaxBytes, len(edges) < 2 && d.Script.Code == "":
			return append(append(lines, text...), '\n')
		case len(edges) < 2 || len(canonical(d.Script)) > lineage.MaxBytes/2:
			d.Script.Code = table.ClipTo(d.Script.Code, len(d.Script.Code)/2)
			return d.appendTo(lines, edges, matches)
		}
	}
	return d.appendTo(d.appendTo(lines, edges[:len(edges)/2], matches), edges[len(edges)/2:], matches)
}

// with fills in the sources and columns of some sorted edges.
func (d draft) with(edges, matches []edge) draft {
	d.Columns = map[string][]origin{}
	indexes := map[string]int{}
	for _, e := range edges {
		if e.Source == "" {
			d.Columns[e.Column] = []origin{}
			d.Target.admit(e.Column)
			continue
		}
		i, known := indexes[e.Source]
		if !known {
			i = len(d.Source)
			indexes[e.Source] = i
			d.Source = append(d.Source, store{Dataset: e.Source})
		}
		if e.Field != "" {
			d.Columns[e.Column] = append(d.Columns[e.Column], origin{i, e.Field, e.Indirect})
			d.Source[i].admit(e.Field)
			d.Target.admit(e.Column)
		}
	}
	for _, m := range matches {
		if i, known := indexes[m.Source]; known {
			d.Source[i].match(m.Field, m.Column)
		}
	}
	return d
}

func (s *store) match(field, column string) {
	if s.MatchedOn == nil {
		s.MatchedOn = map[string]string{}
	}
	s.MatchedOn[field] = column
}

// admit gives the store a type that can have the column. A file is a table unless it is named as delimited
// text, and even then if the column's name would be read as a position or a list.
func (s *store) admit(column string) {
	extension := strings.ToLower(path.Ext(s.Dataset))
	switch {
	case naming.FamilyOf(s.Dataset) == naming.Mongo, column == lineage.Wildcard:
	case s.Type != lineage.Relational && (extension == ".csv" || extension == ".tsv") &&
		strings.ContainsFunc(column, unicode.IsLetter) && !strings.Contains(column, ","):
		s.Type = lineage.Delimited
	default:
		s.Type = lineage.Relational
	}
}
