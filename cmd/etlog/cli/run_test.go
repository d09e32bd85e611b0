package cli_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"etlog/clients/mcp"
	"etlog/cmd/etlog/cli"
	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

const users = "postgres://db/app.public.users"

var pipeline, _ = filepath.Abs("../../../events/pipeline.jsonl")

// A shell runs command lines in an empty folder.
type shell struct {
	*testing.T
	flags []string
	stdin string
}

func newShell(t *testing.T) shell {
	t.Chdir(t.TempDir())
	for _, name := range []string{"ETLOG_DB", "ETLOG_URL", "ETLOG_KEY"} {
		t.Setenv(name, "")
	}
	return shell{T: t}
}

// remote returns a shell whose commands go to an empty service, with an admin key.
func (s shell) remote() shell {
	db := tabletest.SQLite(s.T)
	_, key, err := catalog.CreateKey(s.Context(), db, catalog.Key{Grant: access.Grant{Scope: access.Admin}})
	must.Succeed(s.T, err)
	s.Setenv("ETLOG_KEY", key)
	server := httptest.NewServer(api.New(db, api.Options{MCP: mcp.Handler}))
	s.Cleanup(server.Close)
	s.flags = []string{"--url", server.URL}
	return s
}

func (s shell) write(path, text string) {
	s.Helper()
	must.Succeed(s.T, os.MkdirAll(filepath.Dir(path), 0o700))
	must.Succeed(s.T, os.WriteFile(path, []byte(text), 0o600))
}

// log ingests transactions from standard input.
func (s shell) log(lines ...string) {
	s.Helper()
	s.stdin = strings.Join(lines, "\n")
	s.run("ingest", "-").exits(0)
}

type result struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func (s shell) run(args ...string) result {
	var stdout, stderr strings.Builder
	code := cli.Run(s.Context(), slices.Concat(args, s.flags), strings.NewReader(s.stdin), &stdout, &stderr)
	return result{s.T, args, code, stdout.String(), stderr.String()}
}

func (r result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.code, r.stdout, r.stderr) }

// exits expects an exit code, and some words on standard error.
func (r result) exits(code int, words ...string) result {
	r.t.Helper()
	if r.code != code || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(r.stderr, w) }) {
		r.t.Errorf("etlog %q: %v\nwant exit %d and %q", r.args, r, code, words)
	}
	return r
}

// prints expects success and exactly these lines.
func (r result) prints(lines ...string) {
	r.t.Helper()
	if diff := cmp.Diff(strings.Join(append(lines, ""), "\n"), r.exits(0).stdout); diff != "" {
		r.t.Errorf("etlog %q (-want +got):\n%s", r.args, diff)
	}
}

func copied(line int) string {
	return fmt.Sprintf(`{"timestamp":%d,"script":{"uri":"copy.py"},"source":{"uri":"/in.txt","line":%d},"target":{"uri":"/out.txt","line":%d}}`, 1700000000+line, line, line)
}

func copies(count int) (lines []string) {
	for i := range count {
		lines = append(lines, copied(i+1))
	}
	return lines
}
