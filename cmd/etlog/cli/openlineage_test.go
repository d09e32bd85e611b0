package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"etlog/shared/formats/openlineage/openlineagetest"
	"etlog/shared/testing/must"
)

var nightly, _ = filepath.Abs("../../../events/openlineage/nightly.jsonl")

func TestRunsAreListedWithTheirFamily(t *testing.T) {
	s := newShell(t).remote()
	s.run("ingest", "--format", "openlineage", nightly).prints("Logged 4 events.")
	s.run("runs", "--status", "complete").prints(
		"STARTED               TOOK   STATUS    RUN                                   SCRIPT                                       VERSION  JOB",
		"2024-03-04T04:00:05Z  2m25s  complete  018e07a1-5c00-7000-8000-000000000002  airflow/nightly.contacts                     7c1e5d2",
		"2024-03-04T04:00:00Z  2m31s  complete  018e07a1-5c00-7000-8000-000000000001  https://git.example.com/etl/dags/nightly.py  7c1e5d2  airflow/nightly",
	)
	out := s.run("runs", "018E07A1-5C00-7000-8000-000000000001").exits(0).stdout
	if !strings.Contains(out, "-000000000001  s3://lake/marketing/contacts") {
		t.Error(out)
	}
	s.run("runs", "nightly").exits(1, "no run is known as nightly")
}

// exported fills a log with transactions of every type and all sample events, and returns its export.
func exported(s shell) string {
	s.run("ingest", pipeline, filepath.Join(filepath.Dir(pipeline), "transactions")).exits(0)
	s.log(`{"timestamp":1,"run":"first load","script":{"code":"select 1"},"source":[],"target":[{"dataset":"s3://b"},{"dataset":"/a b"}]}`)
	s.log(`{"timestamp":1,"script":{"uri":"copy.sh"},"source":{"dataset":"/in"},"target":{"dataset":"s3://lake/marketing/contacts"}}`)
	for _, event := range openlineagetest.Events(s.T) {
		s.stdin += string(event)
	}
	s.run("ingest", "-").exits(0)
	return s.run("export", "--format", "openlineage").exits(0).stdout
}

func TestAnExportGivesAnotherLogTheSameLineage(t *testing.T) {
	s := newShell(t)
	other := shell{T: t, flags: []string{"--db", "other.db"}, stdin: exported(s)}
	other.run("ingest", "--format", "openlineage", "-").exits(0)
	names := func(s shell, question ...string) (names string) {
		for line := range strings.Lines(s.run(question...).exits(0).stdout) {
			names += strings.Fields(line)[0] + "\n"
		}
		return names
	}
	for _, question := range [][]string{
		{"sources", users}, {"targets", "/in"}, {"targets", users}, {"sources", users, "--column", "email"},
		{"sources", "s3://lake/marketing/contacts", "--column", "email"},
	} {
		if got, want := names(other, question...), names(s, question...); got != want || want == "" {
			t.Errorf("%q: got\n%swant\n%s", question, got, want)
		}
	}
	family := []string{"runs", "018e07a1-5c00-7000-8000-000000000001"}
	other.run(family...).prints(strings.TrimSuffix(s.run(family...).stdout, "\n"))
	other.links("postgres://db:5432/app.public.users postgres://db:5432/app.public.users",
		"sources", "s3://lake/marketing/contacts", "--column", "email", "--version", "7c1e5d2", "--since", "2024-03-04T04:02:30Z")
}

func TestExportedRunsKeepTheirLineageHoweverManyOverlap(t *testing.T) {
	const runs = 1100
	s := newShell(t)
	for i := range 2 * runs { // the runs that start first end last
		run := min(i, 2*runs-1-i)
		s.stdin += fmt.Sprintf(`{"timestamp":%d,"run":"r%d","script":{"uri":"a.py"},"source":{"dataset":"s3://in/%d.%d"},"target":{"dataset":"s3://out/%d"}}`+"\n",
			1709517600+i, run, run, i/runs, i%7)
	}
	s.run("ingest", "-").exits(0)
	events := 0
	for line := range strings.Lines(s.run("export", "--format", "openlineage").exits(0).stdout) {
		var event struct{ Inputs []struct{ Name string } }
		must.Succeed(t, json.Unmarshal([]byte(line), &event, json.MatchCaseInsensitiveNames(true)))
		if got, want := fmt.Sprint(event.Inputs), fmt.Sprintf("[{%d.0} {%[1]d.1}]", runs-1-events/2); got != want {
			t.Fatalf("event %d has the inputs %s, want %s", events, got, want)
		}
		events++
	}
	if events != 2*runs {
		t.Errorf("%d events for %d runs", events, runs)
	}
}

// demands is what OpenLineage requires of every event and facet.
const demands = `{"$id": "urn:etlog:demands", "required": ["eventTime", "producer", "schemaURL"],
	"anyOf": [{"required": ["job"]}, {"required": ["dataset"]}], "dependentRequired": {"run": ["job"]},
	"properties": {
		"eventTime": {"format": "date-time"}, "producer": {"format": "uri"}, "schemaURL": {"format": "uri"},
		"eventType": {"enum": ["START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"]},
		"run": {"required": ["runId"], "properties": {"runId": {"format": "uuid"}, "facets": {"$ref": "#/$defs/facets"}}},
		"job": {"$ref": "#/$defs/named"}, "dataset": {"$ref": "#/$defs/named"},
		"inputs": {"type": "array", "items": {"$ref": "#/$defs/named"}}, "outputs": {"type": "array", "items": {"$ref": "#/$defs/named"}}},
	"$defs": {
		"named": {"required": ["namespace", "name"], "properties": {"facets": {"$ref": "#/$defs/facets"}}},
		"facets": {"type": "object", "additionalProperties": {"required": ["_producer", "_schemaURL"]}}}}`

// OpenLineage's own schemas, which none of its packages holds, are checked too where they lie beside the checkout.
func TestExportedEventsFollowOpenLineagesSchemas(t *testing.T) {
	texts := map[string]string{"demands": demands}
	for _, file := range openlineagetest.Recorded("schema/*.json") {
		texts[filepath.Base(file)] = string(must.Value(os.ReadFile(file)))
	}
	compiler, ids := jsonschema.NewCompiler(), map[string]string{}
	compiler.AssertFormat()
	for file, text := range texts {
		schema := must.Value(jsonschema.UnmarshalJSON(strings.NewReader(text)))
		id := schema.(map[string]any)["$id"].(string)
		ids[file] = id
		must.Succeed(t, compiler.AddResource(id, schema))
	}
	checked := map[string]bool{}
	validate := func(file, definition string, value any) {
		if ids[file] == "" {
			return
		}
		schema, err := compiler.Compile(ids[file] + definition)
		must.Succeed(t, err)
		must.Succeed(t, schema.Validate(value))
		checked[file] = true
	}
	var facets func(any)
	facets = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				facets(element)
			}
		case map[string]any:
			address, _ := value["_schemaURL"].(string)
			file, definition, _ := strings.Cut(address, "#")
			validate(filepath.Base(file), "#"+definition, value)
			for _, member := range value {
				facets(member)
			}
		}
	}
	for line := range strings.Lines(exported(newShell(t))) {
		event, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
		must.Succeed(t, err)
		validate("demands", "", event)
		validate("OpenLineage.json", "", event)
		facets(event)
	}
	if len(checked) < min(len(texts), 8) {
		t.Errorf("the export used only %v", checked)
	}
}
