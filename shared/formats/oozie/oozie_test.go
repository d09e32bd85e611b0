package oozie_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"etlog/shared/formats/oozie"
	"etlog/shared/testing/must"
)

// files holds texts by their paths.
type files map[string]string

// read reads the files from an empty folder, which it makes the current one.
func read(t testing.TB, fs files, defines ...string) *oozie.Project {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range fs {
		must.Succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must.Succeed(t, os.WriteFile(path, []byte(text), 0o600))
	}
	var overrides oozie.Properties
	for _, d := range defines {
		must.Succeed(t, overrides.Define(d))
	}
	p, err := oozie.Read([]string{"."}, overrides)
	must.Succeed(t, err)
	return p
}

// workflow puts each part on a line of its own, from line 2 on.
func workflow(name string, parts ...string) string {
	return `<workflow-app xmlns="uri:oozie:workflow:0.4" name="` + name + "\">\n" + strings.Join(parts, "\n") + "\n</workflow-app>"
}

func action(name, kind string, parts ...string) string {
	return fmt.Sprintf(`<action name="%s"><%s>%s</%[2]s><ok to="end"/><error to="fail"/></action>`, name, kind, strings.Join(parts, ""))
}

func each(element string, texts ...string) (xml string) {
	for _, text := range texts {
		xml += fmt.Sprintf("<%s>%s</%[1]s>", element, text)
	}
	return xml
}

// properties takes name=value, or a name alone.
func properties(element string, assignments ...string) (xml string) {
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		if ok {
			value = each("value", value)
		}
		xml += each("property", each("name", name)+value)
	}
	return each(element, xml)
}

func configuration(assignments ...string) string { return properties("configuration", assignments...) }
func parameters(assignments ...string) string    { return properties("parameters", assignments...) }
func pig(name string, params ...string) string   { return action(name, "pig", each("param", params...)) }

const propagate = "<propagate-configuration/>"

func call(name, path string, parts ...string) string {
	return action(name, "sub-workflow", each("app-path", path)+strings.Join(parts, ""))
}

func single(parts ...string) files { return files{"app/workflow.xml": workflow("app", parts...)} }

type store struct {
	Dataset, Port, Schema string
	Unresolved            []string
}

type transaction struct {
	Node, Kind     string
	Via            []string
	Source, Target []store
}

func transactions(t testing.TB, p *oozie.Project) (all []transaction) {
	t.Helper()
	text, err := json.Marshal(p.Hops)
	must.Succeed(t, err)
	must.Succeed(t, json.Unmarshal(text, &all, json.MatchCaseInsensitiveNames(true)))
	return all
}

var scopeID = regexp.MustCompile(`oozie://([\w-]+)-[0-9a-f]{10}/`)

// declares expects hops written as "via/node: port=path:schema … > port=path", with @workflow/ before unresolved paths.
func declares(t *testing.T, p *oozie.Project, want ...string) {
	t.Helper()
	var got []string
	for _, tx := range transactions(t, p) {
		line := strings.Join(append(tx.Via, tx.Node), "/") + ":"
		for i, side := range [][]store{tx.Source, tx.Target} {
			line += [...]string{"", " >"}[i]
			for _, s := range side {
				line += strings.TrimSuffix(" "+s.Port+"="+strings.Replace(s.Dataset, "hdfs:///", "/", 1)+":"+s.Schema, ":")
			}
		}
		got = append(got, scopeID.ReplaceAllString(line, "@$1/"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("hops (-want +got):\n%s\nfindings: %v", diff, p.Findings)
	}
}

// finds expects exactly these findings of a rule, each given by the start of its text.
func finds(t *testing.T, p *oozie.Project, rule string, want ...string) {
	t.Helper()
	var got []string
	for _, f := range p.Findings {
		text := f.String()
		if f.Rule == rule {
			if len(got) < len(want) && strings.HasPrefix(text, want[len(got)]) {
				text = want[len(got)]
			}
			got = append(got, text)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", rule, diff)
	}
}
