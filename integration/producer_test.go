//go:build integration

package integration

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	etlog "etlog/clients/go"
	"etlog/cmd/etlog/cli"
	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

var recordings = flag.String("record", "", "a folder in which to keep the OpenLineage events of each test")

// A producer is a folder in which a real tool reports to a service that needs keys.
type producer struct {
	*testing.T
	dir, bin, programs string
	env                []string
	service, key       string
	log                *etlog.Client // of the same log, without keys

	mu        sync.Mutex
	throttled bool
	events    bytes.Buffer
}

// newProducer installs what a folder's requirements.txt lists.
func newProducer(t *testing.T, folder string) *producer {
	t.Parallel()
	db := tabletest.SQLite(t)
	_, key, err := catalog.CreateKey(t.Context(), db, catalog.Key{Grant: access.Grant{Scope: access.Write}})
	must.Succeed(t, err)
	p := &producer{
		T: t, key: key, dir: must.Value(filepath.EvalSymlinks(t.TempDir())),
		bin: virtualEnvironment(t, folder+"/requirements.txt"), programs: must.Value(filepath.Abs(folder)),
	}
	service, open := httptest.NewServer(p.gateway(api.New(db, api.Options{}))), httptest.NewServer(api.New(db, api.Options{Keyless: true}))
	t.Cleanup(service.Close)
	t.Cleanup(open.Close)
	t.Cleanup(p.record)
	p.service, p.log = service.URL, &etlog.Client{URL: open.URL}
	p.env = []string{
		"PATH=" + p.bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + p.dir, "DO_NOT_TRACK=1",
		"PYTHONPATH=" + fromRoot(t, "clients/python/src"), "ETLOG_URL=" + p.service, "ETLOG_KEY=" + key,
	}
	return p
}

// gateway throttles the first event, which the tool must send again, and takes no gzip.
func (p *producer) gateway(service http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/lineage" {
			service.ServeHTTP(w, r)
			return
		}
		if r.Header.Get("Content-Encoding") != "" {
			p.Error("an event is compressed")
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		event, err := io.ReadAll(r.Body)
		if err != nil || !p.throttled {
			p.throttled = true
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		p.events.Write(append(event, '\n'))
		r.Body = io.NopCloser(bytes.NewReader(event))
		service.ServeHTTP(w, r)
	})
}

// record keeps the events, so that a change to etlog can be tried on them without running the tool again.
func (p *producer) record() {
	if *recordings != "" {
		events := strings.NewReplacer(p.dir, "/shop", fromRoot(p, ""), "/etlog").Replace(p.events.String())
		must.Succeed(p, os.WriteFile(filepath.Join(*recordings, p.Name()+".jsonl"), []byte(events), 0o600))
	}
}

// documented returns the settings that the manual gives under a heading, for this service.
func (p *producer) documented(heading string) string {
	manual := must.Value(os.ReadFile(fromRoot(p, "docs/openlineage.md")))
	block := regexp.MustCompile("(?s)### " + heading + "\n.*?```\\w*\n(.*?)```").FindSubmatch(manual)
	if block == nil {
		p.Fatalf("docs/openlineage.md has no settings under %s", heading)
	}
	return strings.NewReplacer("https://etlog.example.com", p.service, "=KEY", "="+p.key, `"KEY"`, `"`+p.key+`"`).Replace(string(block[1]))
}

func (p *producer) write(name, text string) {
	must.Succeed(p, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

// try runs a line of shell in the folder.
func (p *producer) try(script string) (stdout, stderr string, err error) {
	var said strings.Builder
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, p.env, &said
	out, err := cmd.Output()
	return string(out), said.String(), err
}

func (p *producer) run(script string) string {
	p.Helper()
	stdout, stderr, err := p.try(script)
	if err != nil {
		p.Fatalf("%s: %v\n%s%s", script, err, stdout, stderr)
	}
	return stdout
}

// fail expects the tool to fail, and to say why.
func (p *producer) fail(script, reason string) {
	p.Helper()
	stdout, stderr, err := p.try(script)
	if err == nil || !strings.Contains(stdout+stderr, reason) {
		p.Fatalf("%s should fail with %q: %v\n%s%s", script, reason, err, stdout, stderr)
	}
}

// says runs a command of etlog's that exits with a code, and expects some texts in its answer, which it returns.
// All behind --lookup is one argument.
func (p *producer) says(code int, command string, texts ...string) string {
	p.Helper()
	var out strings.Builder
	command, lookup, looksUp := strings.Cut(command, " --lookup ")
	args := append(strings.Fields(command), "--json", "--url", p.log.URL)
	if looksUp {
		args = append(args, "--lookup", lookup)
	}
	if got := cli.Run(p.Context(), args, strings.NewReader(""), &out, &out); got != code {
		p.Errorf("etlog %s exits with %d: %s", command, got, &out)
	}
	expectTexts(p, out.String(), texts...)
	return out.String()
}

// expect compares a list, in which the folder is spelled as a dot.
func (p *producer) expect(what string, got []string, want ...string) {
	p.Helper()
	for i := range got {
		got[i] = strings.ReplaceAll(strings.ReplaceAll(got[i], "file://"+p.dir, "."), p.dir, ".")
	}
	if !slices.Equal(got, want) {
		p.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// sources spells what fed a column, each as the end of a dataset's name and its column.
func (p *producer) sources(dataset, column string) (all []string) {
	p.Helper()
	for store, err := range p.log.Sources(p.Context(), etlog.Selection{Dataset: dataset, Column: column}) {
		must.Succeed(p, err)
		all = append(all, fmt.Sprint(filepath.Base(fmt.Sprint(store["dataset"])), ":", store["column"]))
	}
	slices.Sort(all)
	return all
}

// runs lists those of one job, oldest first.
func (p *producer) runs(job string) (all []etlog.LoggedRun) {
	p.Helper()
	for run, err := range p.log.Runs(p.Context(), etlog.Selection{}) {
		must.Succeed(p, err)
		if run.Job.Name == job {
			all = append(all, run)
		}
	}
	slices.Reverse(all)
	return all
}

func (p *producer) statuses(job string) (all []string) {
	p.Helper()
	for _, run := range p.runs(job) {
		if run.FailedChildren != nil {
			run.Status += ", child failed"
		}
		all = append(all, run.Status)
	}
	return all
}

// plan lists the scripts that impact says to rerun.
func (p *producer) plan(selection etlog.Selection) (scripts []string) {
	p.Helper()
	for _, step := range must.Value(p.log.Impact(p.Context(), selection)).Plan {
		scripts = append(scripts, step.URI)
	}
	return scripts
}
