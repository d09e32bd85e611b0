package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

var oozieSamples, _ = filepath.Abs("../../../../shared/data/oozie")

func (s shell) writeWorkflows() {
	s.write("flows/main/job.properties", "nameNode=hdfs://nn:8020\nroot=/old")
	s.write("flows/main/workflow.xml", `<workflow-app name="main">
<action name="transformer_clean"><sub-workflow><app-path>${wf:appPath()}/clean</app-path><propagate-configuration/>
<configuration><property><name>output</name><value>${root}/clean</value></property></configuration></sub-workflow></action>
<action name="Report"><java><prepare><delete path="/report"/></prepare><arg>-Ipeople=${root}/clean</arg><arg>-Oreport=/report</arg></java></action>
</workflow-app>`)
	s.write("flows/main/clean/workflow.xml", `<workflow-app name="main_clean">
<action name="filter"><pig><prepare><delete path="${output}"/></prepare>
<param>input=${raw}</param><param>output=${output}</param><param>schema=org.example.Person</param></pig></action>
</workflow-app>`)
}

func TestOozieWorkflowsAreDeclaredLineage(t *testing.T) {
	s := newShell(t)
	s.writeWorkflows()
	s.write("site.properties", "root=/data\nraw=/overridden")
	ingest := []string{"ingest", "--format", "oozie", "flows", "--properties", "site.properties", "-D", "raw=/raw"}
	s.run(ingest...).prints("Logged 2 transactions.")
	first := s.run("history", "hdfs://nn:8020/data/clean", "--json")
	first.shows(`clean/workflow.xml#filter"`, `"hop":"declared"`, `"hdfs://nn:8020/raw"`, `"port":"input","schema":"org.example.Person"`, `"kind":"transformer"`)
	s.run(ingest...).exits(0)
	s.run("history", "hdfs://nn:8020/data/clean", "--json").prints(strings.TrimSpace(first.stdout))
	s.run("sources", "hdfs://nn:8020/report").shows("hdfs://nn:8020/data/clean")
}

func TestOozieIngestReportsWhatItCannotFollow(t *testing.T) {
	s := newShell(t)
	s.writeWorkflows()
	s.run("ingest", "--format", "oozie", "flows").exits(0, "the paths of 1 action have unresolved parts")
	s.run("history", "hdfs://nn:8020/old/clean", "--json").shows(`"unresolved":["raw"]`)
	s.run("ingest", "--format", "oozie", "flows", "-D", "raw=${raw}/x").exits(1, "the property raw is recursive")
	s.run("ingest", "--format", "oozie", "flows", "-D", "raw").exits(2, "name=value")
	s.run("ingest", "--format", "oozie", "-").exits(2, "reads a folder")
	s.write("other/pom.xml", "<project/>")
	s.run("ingest", "--format", "oozie", "other").exits(1, "other holds no Oozie workflow")
}

func TestOozieLintFailsOnlyForErrors(t *testing.T) {
	s := newShell(t)
	s.writeWorkflows()
	s.run("oozie", "lint", "flows", "-D", "raw=/raw").prints(
		"flows/main/workflow.xml:4: warning: the action name Report is not words_separated_by_underscores [name]")
	const want = `{"file":"flows/main/clean/workflow.xml","line":3,"severity":"error","rule":"undefined-variable","message":"nothing defines ${raw}"}`
	if r := s.run("oozie", "lint", "flows", "--json").exits(1); !jsontext.Value(r.stdout).IsValid() || !strings.Contains(r.stdout, want) {
		t.Error(r)
	}
}

func TestTraceCrossesOozieSubWorkflows(t *testing.T) {
	s := newShell(t)
	s.writeWorkflows()
	crosses := func(from string, paths ...string) {
		t.Helper()
		graph := s.run("trace", "hdfs://nn:8020"+from, "--direction", "up", "--time", "ordered", "--json")
		for _, path := range paths {
			graph.shows(`"hdfs://nn:8020` + path + `"`)
		}
	}
	s.run("ingest", "--format", "oozie", "flows", "-D", "raw=/raw").exits(0)
	crosses("/report", "/old/clean", "/raw")

	if _, err := os.Stat(oozieSamples); err == nil { // real workflows, where they lie beside the checkout
		s.run("ingest", "--format", "oozie", oozieSamples, "-D", "nameNode=hdfs://nn:8020", "-D", "workingDir=/w", "-D", "user.name=etl",
			"-D", "input_document_text=/text", "-D", "input_dataset=/datasets", "-D", "output_document_to_dataset=/links").exits(0)
		crosses("/links", "/w/document_to_dataset_union/output", "/w/datacite_main/working_dir/datasets.db", "/w/input_filter/output_approved", "/datasets", "/text")
		crosses("/user/etl/examples/output-data/subwf", "/user/etl/examples/input-data/text")
	}
}
