package openlineage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// This file reads what an event says of its run and its job.

// endings ranks the event types that end a run. Of two at one time, the worse counts.
var endings = []ending{{"COMPLETE", catalog.Complete}, {"ABORT", catalog.Aborted}, {"FAIL", catalog.Failed}}

type ending struct {
	event  string
	status catalog.Status
}

func (r *reducer) readHead(w *wireEvent, received lineage.Time) {
	r.stamp = stamp{received, 1}
	text := strings.Trim(string(w.Time), `"`)
	if text != "" && text != "null" {
		_ = json.Unmarshal(w.Time, &text) // a number stays as it is written
		var err error
		if r.stamp.Time, err = lineage.ParseTime(text); err != nil {
			r.fail("eventTime", err.Error())
		}
	}
	r.First, r.Last = r.stamp.Time, r.stamp.Time.Floor(time.Minute)
	if w.Job == nil && (w.Run != nil || w.Dataset == nil) {
		r.fail("job", "is required in an OpenLineage event, unless that has only `dataset`")
	}
	if w.Run == nil {
		return
	}
	r.Name = r.text("run.runId", strings.ToLower(w.Run.ID))
	kind := strings.ToUpper(strings.TrimSpace(w.Type))
	i := slices.IndexFunc(endings, func(e ending) bool { return e.event == kind })
	if i >= 0 {
		r.stamp.Rank = i + 2
		r.End = fact[catalog.Status]{r.stamp, endings[i].status}
	} else if !slices.Contains([]string{"", "START", "RUNNING", "OTHER"}, kind) { // such as FAILED, whose run would never end
		r.fail("eventType", "must be START, RUNNING, COMPLETE, ABORT, FAIL or OTHER")
	}
	facets := &w.Run.Facets.value
	r.runTags = facets.Tags.value.Tags
	r.Error = learn(r, either(facets.Error, facets.SparkError), errorOf)
	r.Parent = learn(r, either(facets.Parent, facets.ParentRun), func(p wireParent) parent {
		return parent{ID{clean(strings.ToLower(p.Run.ID)), jobOf(p.Job.wireName)}, locationOf(p.Job.Facets.value.Location.value).Version}
	})
}

func either[T any](first, second facet[T]) facet[T] {
	if first.present {
		return first
	}
	return second
}

func errorOf(w wireError) catalog.RunError {
	return catalog.RunError{Message: excerpt(w.Message, 2<<10), Stack: excerpt(w.Stack, 8<<10)}
}

// excerpt returns a text without its secrets, and without its middle if it is long.
// Java's stack traces name the fault first, and Python's last.
func excerpt(text string, most int) string {
	const gap = "\n…\n"
	text = strings.TrimSpace(secret.Scrub(text))
	if len(text) <= most {
		return text
	}
	half := (most - len(gap)) / 2
	return table.ClipTo(text, half) + gap + strings.ToValidUTF8(text[len(text)-half:], "")
}

func jobOf(w wireName) catalog.Job {
	return catalog.Job{Namespace: clean(w.Namespace), Name: clean(w.Name)}
}

func (r *reducer) readJob(w *wireJob) {
	r.text("job.name", w.Name)
	facets := &w.Facets.value
	r.Job = jobOf(w.wireName)
	r.Kind = learn(r, facets.Type, func(t wireJobType) jobKind {
		upper := func(text string) string { return table.Clip(clean(strings.ToUpper(text))) }
		return jobKind{upper(t.Integration), upper(t.Type), strings.EqualFold(t.Processing, "STREAMING")}
	})
	r.Owners = learn(r, facets.Owners, func(o wireOwnership) []string { return mapped(o.names(), clean) })
	r.Location = learn(r, facets.Location, locationOf)
	tagged := versionTag(facets.Tags.value)
	if r.Kind.Value.Integration == spark && tagged != "" && r.Location.Value.Version == "" { // its listener reports no location
		r.Location = fact[location]{r.stamp, location{r.Location.Value.URI, tagged}}
	}
	r.SQL = learn(r, facets.SQL, func(c wireCode) code {
		query := codeOf("sql", c.Query)
		query.Dialect = table.Clip(clean(c.Dialect))
		return query
	})
	r.Source = learn(r, facets.Source, func(c wireCode) code { return codeOf(c.Language, c.Source) })
	r.Lineage = learn(r, facets.Lineage, func(e wireEntries) map[string]derivation { return r.entries(e, w.wireName) })
}

func versionTag(w wireTags) string {
	for _, tag := range w.Tags {
		if strings.EqualFold(tag.Key, "version") {
			return clean(tag.value())
		}
	}
	return ""
}

// locationOf takes only the version of a location that names no file, since all jobs of a repository share the rest.
func locationOf(w wireLocation) location {
	uri := w.URL
	if uri == "" || isRepository(uri, w.Repo) {
		uri = ""
		if w.Path != "" {
			repository := strings.TrimRight(cmp.Or(w.Repo, w.URL), "/")
			uri = strings.TrimPrefix(repository+"/"+strings.Trim(w.Path, "/"), "/")
		}
	}
	return location{URI: clean(uri), Version: clean(cmp.Or(w.Version, w.Tag))}
}

// isRepository tells the URL of a whole repository from that of a file in it.
func isRepository(url, repository string) bool {
	url = strings.TrimRight(url, "/")
	_, host, path := naming.Split(url)
	hosted := slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org"}, host) && strings.Count(path, "/") == 1
	return hosted || strings.HasSuffix(url, ".git") || url == strings.TrimSuffix(strings.TrimRight(repository, "/"), ".git")
}

func codeOf(language, text string) code {
	text = secret.Scrub(text)
	if strings.TrimSpace(text) == "" {
		return code{}
	}
	sum := sha256.Sum256([]byte(text))
	return code{
		Language: table.Clip(clean(strings.ToLower(language))), Hash: hex.EncodeToString(sum[:6]),
		Text: table.ClipTo(text, catalog.MaxCode), Partial: len(text) > catalog.MaxCode,
	}
}
