package etlog

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // Airflow's ids are made so
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
)

type jsonObject = map[string]any

// announce logs an OpenLineage event. It names no dataset, or it would count as a write of every record.
func (r *Run) announce(event string, cause *failure) {
	facets := jsonObject{}
	if r.parent != nil {
		facets["parent"] = r.parent
	}
	if cause != nil {
		facets["errorMessage"] = cause.facet()
	}
	location := jsonObject{"url": r.script.URI, "version": r.script.Version}
	var e encoder
	e.marshal(jsonObject{
		"eventType": event,
		"eventTime": time.UnixMicro(r.tick()).UTC(),
		"run":       jsonObject{"runId": r.ID, "facets": facets},
		"job":       jsonObject{"namespace": "", "name": r.script.URI, "facets": jsonObject{"sourceCodeLocation": location}},
	})
	_ = r.batcher.Add(e.text, Origin{File: r.reporter.origin}) // with a spool, adding never fails
}

// A failure is the error or panic that ended a run.
type failure struct {
	value any
	stack []byte
}

func (f *failure) facet() jsonObject {
	facet := jsonObject{"message": fmt.Sprintf("%.2000s", fmt.Sprint(f.value)), "programmingLanguage": "go"}
	if f.stack != nil {
		facet["stackTrace"] = fmt.Sprintf("%.16000s", f.stack)
	}
	return facet
}

// parentFacet names the scheduler's run, or is nil if the environment tells of none.
func parentFacet() jsonObject {
	namespace, job, run := givenParent()
	if run == "" {
		namespace, job, run = airflowTask()
	}
	if run == "" {
		return nil
	}
	return jsonObject{"run": jsonObject{"runId": run}, "job": jsonObject{"namespace": namespace, "name": job}}
}

func givenParent() (namespace, job, run string) {
	parts := strings.Split(strings.TrimSpace(os.Getenv("OPENLINEAGE_PARENT_ID")), "/")
	n := len(parts)
	if n < 3 {
		return "", "", ""
	}
	return strings.Join(parts[:n-2], "/"), parts[n-2], parts[n-1]
}

// airflowTask works out the id that Airflow's OpenLineage provider gives to this try of the task.
func airflowTask() (namespace, job, run string) {
	context := func(name string) string { return os.Getenv("AIRFLOW_CTX_" + name) }
	date, err := time.Parse(time.RFC3339, cmp.Or(context("LOGICAL_DATE"), context("EXECUTION_DATE")))
	if err != nil || context("DAG_ID") == "" || context("TASK_ID") == "" || context("TRY_NUMBER") == "" {
		return "", "", ""
	}
	namespace = cmp.Or(os.Getenv("AIRFLOW__OPENLINEAGE__NAMESPACE"), os.Getenv("OPENLINEAGE_NAMESPACE"), "default")
	job = context("DAG_ID") + "." + context("TASK_ID")
	asPython := strings.Replace(date.UTC().Format("2006-01-02T15:04:05.000000-07:00"), ".000000", "", 1)
	seed := asPython + strings.Join([]string{namespace, job, context("TRY_NUMBER"), cmp.Or(context("MAP_INDEX"), "-1")}, ".")
	digest := fmt.Sprintf("%x", sha1.Sum([]byte(seed))) //nolint:gosec // as above

	// A UUID of version 7, whose random part is the start of the digest.
	id := uuid.MustParse(fmt.Sprintf("%012x7%s", date.UnixMilli()&(1<<48-1), digest[:19]))
	id[8] = id[8]&0x3f | 0x80
	return namespace, job, id.String()
}
