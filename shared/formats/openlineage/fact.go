package openlineage

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
	"etlog/shared/storage/catalog"
)

// readFacts keeps what an event says of one of its datasets, beside its lineage.
func (r *reducer) readFacts(name string, w *wireDataset, side lineage.Side) {
	facets := &w.Facets.value
	list, runTags := factList{time: r.stamp.Time}, r.runTags
	if side == lineage.Source {
		// Every reader repeats a description with each event. Dated by the hour, most repeats cost no write.
		list.time, runTags = list.time.Floor(time.Hour), nil
	}
	list.describe(w)
	list.tag(facets.Tags, runTags)
	list.time = r.stamp.Time
	for _, measures := range []wireMeasures{facets.wireMeasures, w.InputFacets.value.wireMeasures, w.OutputFacets.value.wireMeasures} {
		list.measure(measures, r.Name)
	}
	if list.facts != nil {
		r.facts = append(r.facts, metadata.Sheet{Dataset: name, Facts: list.facts})
	}
	for _, e := range facets.Exposures.value.Exposures {
		dashboard := r.name(wireName{Name: cmp.Or(e.URL, e.ID)})
		if dashboard != "" {
			r.exposures = append(r.exposures, Exposure{name, dashboard, clean(cmp.Or(e.ID, e.URL)), r.stamp.Time.Floor(24 * time.Hour)})
		}
	}
}

// An Exposure is a dashboard, or another use outside the warehouse, that dbt says shows a dataset.
type Exposure struct {
	Dataset   string `json:"dataset"`
	Dashboard string `json:"dashboard"`
	ID        string `json:"id"`
	// Day stands for the event's time, so that the events of one day repeat one transaction.
	Day lineage.Time `json:"day"`
}

// Transaction returns the exposure as a line of JSON. Each dataset that it shows has a script of its own,
// since a view replaces the earlier ones of its script.
func (e Exposure) Transaction() []byte {
	return append(canonical(draft{
		header: header{Timestamp: e.Day.String(), Hop: lineage.View, Script: lineage.Script{URI: e.ID + "#" + lastOf(partsOf(e.Dataset))}},
		Source: []store{{Dataset: e.Dataset}}, Target: store{Type: "dashboard", Dataset: e.Dashboard},
	}), '\n')
}

// ScriptFacts returns what the run says of its script: who owns it, and how it last ended.
func (r *Run) ScriptFacts() metadata.Sheet {
	var list factList
	if r.Owners.Rank > 0 {
		list.time = r.Owners.Time
		list.add(metadata.Fact{Kind: metadata.Owners, Values: r.Owners.Value})
	}
	switch {
	case r.End.Value.Bad():
		list.time = r.End.Time
		list.add(metadata.Fact{Kind: metadata.Failure, Values: []string{r.Name, r.Error.Value.Message}})
	case r.End.Value == catalog.Complete && !r.isStep(): // a later step makes up for no earlier one
		list.time = r.First
		list.add(metadata.Fact{Kind: metadata.Success})
	}
	return metadata.Sheet{Script: r.script(), Facts: list.facts}
}

// A factList collects what one event says of one dataset.
type factList struct {
	time  lineage.Time
	facts metadata.Set
}

func (l *factList) add(f metadata.Fact) {
	f.Time = l.time
	l.facts = append(l.facts, f.Clean())
}

// describe reads the facts of one of an event's datasets.
func (l *factList) describe(w *wireDataset) {
	facets := &w.Facets.value
	if facets.Documentation.present {
		l.add(metadata.Fact{Kind: metadata.Description, Values: []string{facets.Documentation.value.Description}})
	}
	if facets.Ownership.present {
		l.add(metadata.Fact{Kind: metadata.Owners, Values: facets.Ownership.value.names()})
	}
	names := l.describeFields(facets.Schema.value.Fields, "")
	if names != nil {
		l.add(metadata.Fact{Kind: metadata.Columns, Values: names})
	}
}

// describeFields reads types and descriptions, and returns the names of the fields, nested ones too.
func (l *factList) describeFields(fields []wireSchemaField, above string) (names []string) {
	for _, field := range fields {
		name := above + field.Name
		names = append(names, name)
		if field.Type != "" {
			l.add(metadata.Fact{Kind: metadata.Type, Column: name, Values: []string{field.Type}})
		}
		if field.Description != nil { // an empty one takes back the one before
			l.add(metadata.Fact{Kind: metadata.Description, Column: name, Values: []string{*field.Description}})
		}
		if strings.Count(name, ".") < lineage.MaxDepth {
			names = append(names, l.describeFields(field.Fields, name+".")...)
		}
	}
	return names
}

func (l *factList) measure(m wireMeasures, run string) {
	rows := cmp.Or(m.Metrics.value.Rows, m.Statistics.value.Rows)
	if rows != nil && *rows >= 0 {
		l.add(metadata.Fact{Kind: metadata.Rows, Values: []string{strconv.FormatInt(*rows, 10)}})
	}
	for _, a := range m.Assertions.value.Assertions {
		outcome := metadata.Failed
		switch {
		case a.Success == nil:
			continue
		case *a.Success:
			outcome = metadata.Passed
		case strings.EqualFold(a.Severity, "warn"):
			outcome = metadata.Warned
		}
		values := []string{outcome, run}
		if a.Suite != "" {
			values = append(values, a.Suite)
		}
		l.add(metadata.Fact{Kind: metadata.Test, Column: a.Column, Name: cmp.Or(a.Name, a.Assertion), Values: values})
	}
	if suite := m.Suite.value; suite.Name != "" {
		l.add(metadata.Fact{Kind: metadata.Suite, Name: suite.Name, Values: suite.Tests})
	}
}

// tag reads a dataset's own tags, and those that dbt gives as its model's run's.
func (l *factList) tag(own facet[wireTags], ofRun []wireTag) {
	tags, said := own.value.Tags, own.present
	for _, tag := range ofRun {
		if tag.Source == "DBT" {
			tags = append(tags, tag)
			said = true
		}
	}
	if !said {
		return
	}
	var pairs []string
	for _, tag := range tags {
		text := tag.text()
		if text != "" {
			pairs = append(pairs, tag.Field, text)
		}
	}
	l.add(metadata.Fact{Kind: metadata.Tags, Values: pairs})
}
