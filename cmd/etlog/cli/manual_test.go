package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"etlog/shared/testing/must"
)

func examples(t *testing.T, page, pattern string) [][]string {
	text, err := os.ReadFile("../../../" + page)
	must.Succeed(t, err)
	found := regexp.MustCompile("(?s)"+pattern).FindAllStringSubmatch(string(text), -1)
	if found == nil {
		t.Fatalf("%s has no examples", page)
	}
	return found
}

func TestTheManualsCommandsPrintWhatItShows(t *testing.T) {
	for _, page := range []string{"README.md", "docs/questions.md", "docs/why.md", "docs/graphs.md", "docs/ownership.md"} {
		t.Run(page, func(t *testing.T) {
			commands := examples(t, page, "```console\n\\$ etlog (.*?)\n(.*?)\n```")
			s := newShell(t)
			s.run("ingest", pipeline).exits(0)
			if page == "README.md" {
				sample := filepath.Join(filepath.Dir(pipeline), "../examples/shop")
				s.run("ingest", filepath.Join(sample, "load.json")).exits(0)
				s.run("ingest", "--format", "sql", "--database", "postgres://warehouse/dw", "--timestamp", "2024-03-05T03:00:00Z", filepath.Join(sample, "models")).exits(0)
			}
			for _, command := range commands {
				s.run(strings.Fields(command[1])...).prints(command[2])
			}
		})
	}
}

func TestTheReadmesTransactionIsLogged(t *testing.T) {
	curl := examples(t, "README.md", `curl http://127.0.0.1:4000(\S+) --data '(.*?)'`)[0]
	s := newShell(t).remote()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.flags[1]+curl[1], strings.NewReader(curl[2]))
	must.Succeed(t, err)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("ETLOG_KEY"))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl does
	reply, err := http.DefaultClient.Do(request)
	must.Succeed(t, err)
	must.Succeed(t, reply.Body.Close())
	s.run("sources", users, "--row", "id=38", "--column", "email").prints(
		"DATASET                 RECORD  FIELD     MATCH",
		"s3://landing/users.csv  line 5  column 4  exact")
}
