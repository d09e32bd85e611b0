package openlineage

import (
	"cmp"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/catalog"
)

const (
	producer = "urn:etlog"
	spec     = "https://openlineage.io/spec/"
	// defaultNamespace holds the jobs and datasets whose names tell no other.
	defaultNamespace = "etlog"
)

// RunEvents returns, as JSON Lines, the start of a run that wrote what was reported and, unless it is running, its end.
func (r *Report) RunEvents(run catalog.Run) []byte {
	job := cmp.Or(run.Job, jobFor(run.Script))
	facets := object{}
	if run.Parent != "" {
		facets["parent"] = facetOf("1-2-0/ParentRunFacet", object{"run": object{"runId": runID(run.Parent, run.ParentJob)}, "job": run.ParentJob})
	}
	e := r.event("RunEvent", job, run.Script, run.Started)
	e["eventType"], e["run"] = "START", object{"runId": runID(run.Name, job), "facets": facets}
	lines := append(canonical(e), '\n')
	if run.Status == catalog.Running || run.Status == catalog.Abandoned {
		return lines
	}
	e["eventType"], e["eventTime"] = "COMPLETE", run.Ended
	for _, ending := range endings {
		if ending.status == run.Status {
			e["eventType"] = ending.event
		}
	}
	return append(append(lines, canonical(e)...), '\n')
}

// JobEvent returns, as a line of JSON, the event that declares what was reported.
func (r *Report) JobEvent(script lineage.Script, at time.Time) []byte {
	return append(canonical(r.event("JobEvent", jobFor(script), script, at)), '\n')
}

// SymlinkEvent returns, as a line of JSON, the event that gives a dataset its other names.
func SymlinkEvent(dataset string, aliases []string, at time.Time) []byte {
	var identifiers []object
	for _, name := range aliases {
		identifier := nameOf(name)
		identifier["type"] = "TABLE"
		if naming.FamilyOf(name) == naming.Files {
			identifier["type"] = "LOCATION"
		}
		identifiers = append(identifiers, identifier)
	}
	e, described := eventOf("DatasetEvent", at), nameOf(dataset)
	e["dataset"], described["facets"] = described, object{"symlinks": facetOf("1-0-1/SymlinksDatasetFacet", object{"identifiers": identifiers})}
	return append(canonical(e), '\n')
}

func eventOf(kind string, at time.Time) object {
	return object{"eventTime": at.UTC(), "producer": producer, "schemaURL": spec + "2-0-2/OpenLineage.json#/$defs/" + kind}
}

func (r *Report) event(kind string, job catalog.Job, script lineage.Script, at time.Time) object {
	inputs, outputs, entries := r.datasets()
	facets := object{}
	if entries != nil {
		facets["lineage"] = facetOf("1-0-0/LineageFacet#LineageJobFacet", object{"entries": entries})
	}
	switch {
	case script.Code == "":
	case strings.EqualFold(script.Language, "sql"):
		facets["sql"] = facetOf("1-1-0/SQLJobFacet", object{"query": script.Code})
	default:
		facets["sourceCode"] = facetOf("1-0-1/SourceCodeJobFacet", object{"language": script.Language, "sourceCode": script.Code})
	}
	if script.URI != "" && script.URI != job.String() {
		location := object{"type": "unknown", "url": urlOf(script.URI)}
		if script.Version != "" {
			location["version"] = script.Version
		}
		facets["sourceCodeLocation"] = facetOf("1-1-0/SourceCodeLocationJobFacet", location)
	}
	e := eventOf(kind, at)
	e["job"], e["inputs"], e["outputs"] = object{"namespace": job.Namespace, "name": job.Name, "facets": facets}, inputs, outputs
	return e
}

// facetOf completes a facet. Its schema is given as version/file, with #definition if that has another name.
func facetOf(schema string, o object) object {
	file, definition, _ := strings.Cut(schema, "#")
	o["_producer"], o["_schemaURL"] = producer, spec+"facets/"+file+".json#/$defs/"+cmp.Or(definition, path.Base(file))
	return o
}

func jobFor(script lineage.Script) catalog.Job {
	return catalog.Job{Namespace: defaultNamespace, Name: cmp.Or(script.URI, "code-"+codeOf("", script.Code).Hash)}
}

// runID keeps a name that is a UUID, and derives one from any other.
func runID(name string, job catalog.Job) string {
	id, err := uuid.Parse(name)
	if err != nil {
		id = uuid.NewSHA1(uuid.NameSpaceURL, []byte(producer+":"+ID{name, job}.String()))
	}
	return id.String()
}

// urlOf spells a script's URI as the absolute one that the schema demands.
func urlOf(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.IsAbs() && !strings.Contains(u.String(), " ") {
		return u.String()
	}
	return "file:" + (&url.URL{Path: uri}).EscapedPath()
}

// nameOf cuts a dataset's name into OpenLineage's namespace and name.
func nameOf(dataset string) object {
	scheme, host, name := naming.Split(dataset)
	namespace := scheme + host
	switch {
	case namespace == "" || !strings.Contains(dataset, "/"):
		namespace, name = defaultNamespace, dataset
	case scheme == "file://", scheme == "hdfs://", scheme == "dbfs://", name == "":
		namespace, name = strings.TrimSuffix(namespace, "://"), "/"+name
	}
	return object{"namespace": namespace, "name": name}
}
