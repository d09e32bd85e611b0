//go:build e2e

package localstack

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"etlog/shared/testing/must"
)

var (
	pythonClient = []string{"build/venv/localstack/producers/bin/python", "localstack/producers/send.py"}
	javaClient   = []string{"java", "-cp", "build/openlineage-java/*", "localstack/producers/Send.java"}
)

// testOpenLineage runs OpenLineage's own clients with each tool's settings, as the manual gives them.
func (d *deployment) testOpenLineage(t *testing.T, httpAPI bool) {
	ours := strings.NewReplacer("https://etlog.example.com", d.customDomain(t, httpAPI), "=KEY", "="+d.key, `"KEY"`, `"`+d.key+`"`)
	manual := ours.Replace(string(must.Value(os.ReadFile("docs/openlineage.md"))))

	var tested []string
	for _, block := range regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		tool, client, env := settingsIn(t, block[1])
		if tool == "" {
			continue
		}
		tested = append(tested, tool)
		t.Run(tool, func(t *testing.T) {
			name := newJob().name
			send := exec.CommandContext(t.Context(), client[0], append(client[1:], name)...)
			send.Env = append(os.Environ(), env...)
			_, err := output(send)
			must.Succeed(t, err)
			type store struct {
				Dataset string `json:"dataset"`
			}
			expect(t, d, "/v1/sources", url.Values{"dataset": {"s3://etlog-e2e/out-" + name}}, store{"s3://etlog-e2e/in-" + name})
		})
	}
	for _, tool := range []string{"Airflow", "Spark", "dbt"} {
		if !strings.Contains(strings.Join(tested, " "), tool) {
			t.Errorf("docs/openlineage.md has no settings for %s", tool)
		}
	}
}

// settingsIn tells which tool a block of the manual sets up, and how to run that tool's client likewise.
func settingsIn(t *testing.T, block string) (tool string, client, env []string) {
	matches := func(pattern string) [][]string { return regexp.MustCompile(pattern).FindAllStringSubmatch(block, -1) }
	airflow := matches(`(?sm)^transport = (\{.*\})`)
	spark := matches(`spark\.openlineage\.(transport\.\S+?)=(\S+)`)
	variables := matches(`export (OPENLINEAGE__\S+?)=(?:'(.*)'|(\S+))`)
	switch {
	case airflow != nil:
		return "Airflow", pythonClient, configured(t, []byte(`{"transport":`+airflow[0][1]+`}`))
	case spark != nil:
		config := map[string]any{}
		for _, property := range spark {
			setNested(config, property[1], property[2])
		}
		return "Spark and Glue", javaClient, configured(t, must.Value(json.Marshal(config)))
	case variables != nil:
		for _, v := range variables {
			env = append(env, v[1]+"="+v[2]+v[3])
		}
		return "dbt and Python", pythonClient, env
	}
	return "", nil, nil
}

func setNested(object map[string]any, path, value string) {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		object[name] = value
		return
	}
	if object[name] == nil {
		object[name] = map[string]any{}
	}
	setNested(object[name].(map[string]any), rest, value)
}

// configured returns the environment in which either client reads a configuration.
func configured(t *testing.T, config []byte) []string {
	file := filepath.Join(t.TempDir(), "openlineage.yml")
	must.Succeed(t, os.WriteFile(file, config, 0o600))
	return []string{"OPENLINEAGE_CONFIG=" + file}
}

// customDomain serves the API at a host's root, where the clients expect it.
// Before an HTTP API it reads a JSON body as text, as AWS does.
func (d *deployment) customDomain(t *testing.T, httpAPI bool) string {
	domain := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(must.Value(url.Parse(d.URL)))
		if httpAPI && r.In.Method == http.MethodPost && strings.HasPrefix(r.In.Header.Get("Content-Type"), "application/json") {
			text := bytes.ToValidUTF8(must.Value(io.ReadAll(r.In.Body)), []byte("\ufffd"))
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(text)), int64(len(text))
		}
	}})
	t.Cleanup(domain.Close)
	return domain.URL
}
