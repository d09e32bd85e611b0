//go:build integration

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/testing/must"
)

// manual returns the examples in one language of the clients' page.
func manual(t *testing.T, language string) (examples []string) {
	page, err := os.ReadFile(fromRoot(t, "docs/clients.md"))
	must.Succeed(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		examples = append(examples, match[1])
	}
	return examples
}

// newUser returns a stage that knows nothing of the repository, and may both log and ask.
func newUser(t *testing.T, cli string) *stage {
	s := newStage(t, cli, "http")
	s.env = append(s.env, "PYTHONPATH=", "ETLOG_KEY="+s.log.Key, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	return s
}

func (s *stage) shell(script string) string {
	s.Helper()
	out, _ := output(s, s.command("bash", "-ec", script))
	return strings.TrimSpace(out)
}

func TestThePythonClientWorksOnceInstalled(t *testing.T) {
	t.Parallel()
	cli, commands := compile(t, "cmd/etlog"), strings.Split(manual(t, "sh")[0], "\n")
	for i, from := range []string{"folder", "wheel", "git"} {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			s := newUser(t, cli)
			s.env = append(s.env, "CLONE="+filepath.Join(s.dir, "clone"), "ROOT="+fromRoot(t, ""))
			s.shell(`mkdir -p clone/clients; cp -RP "$ROOT/clients/python" clone/clients; cp "$ROOT/LICENSE" "$ROOT/.gitignore" clone
				cd clone; git init; git add .; git commit -m Copy`)
			if from == "wheel" {
				clientTool(t, "python")
				s.shell(`make -C "$ROOT" wheel; mkdir clone/dist; cp "$ROOT"/dist/etlog-*.whl clone/dist`)
			}
			s.write("job.py", strings.Join(manual(t, "python"), "\n"))
			installed := s.shell("python3 -m venv venv; . venv/bin/activate; " + commands[i] + " >&2; rm -rf clone; python job.py >&2; pip freeze")
			if !strings.HasPrefix(installed, "etlog") || strings.Contains(installed, "\n") {
				t.Errorf("it installed %s", installed)
			}
			s.shell("ls venv/lib/*/site-packages/etlog/py.typed venv/lib/*/site-packages/etlog-*/licenses/LICENSE")
			expectTexts(t, s.shell(cli+" why postgres://db/app.public.users --row id=38 --column email"), "job.py@", s.dir+"/users.csv line 5, column 4")
			rejects := items[etlog.LoggedReject](s, etlog.Rejects, etlog.Selection{})
			if rejects != nil {
				t.Errorf("the examples have rejects: %v", rejects)
			}
		})
	}
}

func TestAGoJobDependsOnAClone(t *testing.T) {
	t.Parallel()
	s := newUser(t, compile(t, "cmd/etlog"))
	s.env = append(s.env, "CLONE="+fromRoot(t, ""), "GOFLAGS=-buildvcs=auto") // the default, whatever the machine has set
	s.shell("mkdir job")
	s.write("job/main.go", manual(t, "go")[0])
	depend := manual(t, "sh")[2]
	commit := s.shell("cd job; go mod init example.com/load; " + depend + "git init >&2; git add .; git commit -m Load >&2; git rev-parse HEAD")
	expectTexts(t, s.shell("cd job; go build -o ../load; ../load"), "file://"+s.dir+"/job/users.csv 5")
	heavy := regexp.MustCompile(`sqlite|huma|aws`).FindString(s.shell("go version -m load"))
	if heavy != "" {
		t.Errorf("the job links %s", heavy)
	}
	s.shell("cd job; echo >>main.go; go run .; go build -buildvcs=false -o ../load; ../load")

	var got []string
	for _, tx := range items[struct{ Script etlog.Script }](s, etlog.History, etlog.Selection{Dataset: "postgres://db/app.public.users"}) {
		got = append(got, tx.Script.URI+"@"+regexp.MustCompile(`^\w{12}-`).ReplaceAllString(tx.Script.Version, ""))
	}
	want := []string{"example.com/load@" + commit, "example.com/load@" + commit + "-dirty", "example.com/load@sha256"}
	if !slices.Equal(got, want) {
		t.Errorf("the scripts are %q, not %q", got, want)
	}
}

func TestTheExampleExplainsACellOfPostgreSQL(t *testing.T) {
	t.Parallel()
	clientTool(t, "python")
	out, _ := output(t, exec.Command("make", "-C", fromRoot(t, ""), "example"))
	expectTexts(t, out, "38 | Dev West | user38@example.com", "was last written by load_users.py@", "examples/users.csv line 5, column")
}
