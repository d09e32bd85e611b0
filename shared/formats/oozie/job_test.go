package oozie_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"etlog/shared/formats/oozie"
	"etlog/shared/testing/must"
)

func TestPrecedence(t *testing.T) {
	const use = "output=/${a}/${b}/${c}/${d}/${e}"
	defaults := func(from string, names ...string) (list []string) {
		for _, name := range names {
			list = append(list, name+"="+from)
		}
		return list
	}
	declares(t, read(t, files{
		"job.properties":     "a=job\nb=job",
		"config-default.xml": configuration(defaults("config", "a", "b", "c")...),
		"workflow.xml": workflow("top", parameters(defaults("parameter", "a", "b", "c", "d")...), pig("p", use),
			call("shared", "${wf:appPath()}/child", propagate, configuration("a=inline")), call("alone", "${wf:appPath()}/child", configuration("a=inline"))),
		"child/config-default.xml": configuration(defaults("own-config", "a", "b", "d")...),
		"child/workflow.xml":       workflow("child", parameters(defaults("own", "a", "b", "c", "d", "e")...), pig("p", use)),
	}, "a=flag"),
		"p: > output=@top/flag/job/config/parameter/${e}",
		"shared/p: > output=/inline/job/config/parameter/own",
		"alone/p: > output=/inline/own-config/own/own-config/own")
}

func TestExpressions(t *testing.T) {
	for expression, want := range map[string]string{
		"${first}":                                       "/data/raw/2024",
		`${concat(concat(base, '/a}b'), "/c")}`:          "/data/a}b/c",
		"${ trim(wf:conf('dashed-name')) }/${wf:name()}": "/dashed/app",
		"/${(year)}/${wf:user()}":                        "/2024/etl",
		"/t/${timestamp()}":                              "@app/t/${timestamp()}",
		"${wf:actionData('x')[concat(year,'/p')]}":       "@app/${wf:actionData('x')['2024/p']}",
		"${flag eq 'a' or base}/x":                       "@app/${flag eq 'a' or '/data'}/x",
		"${concat(unknown, '/x')}":                       "@app/${unknown}/x",
	} {
		fs := single(pig("a", "output="+expression))
		fs["app/job.properties"] = "first=${second}/${year}\nsecond=${base}/raw\nbase=/data\nyear=2024\ndashed-name=/dashed\nuser.name=etl"
		declares(t, read(t, fs), "a: > output="+want)
	}
}

func TestUnresolvedPathsBelongToTheirWorkflow(t *testing.T) {
	copying := workflow("same", pig("copy", "input=${input}", "output=${nameNode}${output}/${timestamp()}"))
	all := transactions(t, read(t, files{
		"a/workflow.xml":       workflow("same", pig("make", "output=${input}"), call("shared", "${wf:appPath()}/child", propagate), call("alone", "${wf:appPath()}/child")),
		"a/child/workflow.xml": copying,
		"b/workflow.xml":       copying,
	}))
	made, shared, alone, unrelated := all[0].Target[0], all[1].Source[0], all[2].Source[0], all[3].Source[0]
	if made.Dataset != shared.Dataset || made.Dataset == alone.Dataset || made.Dataset == unrelated.Dataset || alone.Dataset == unrelated.Dataset {
		t.Errorf("only the first two should be one: %v %v %v %v", made, shared, alone, unrelated)
	}
	got := all[3].Target[0].Unresolved
	if !slices.Equal(got, []string{"nameNode", "output", "timestamp()"}) {
		t.Errorf("the flag names %q", got)
	}
}

func TestUnresolvedPathsAreTheSameInEveryCheckout(t *testing.T) {
	job := workflow("same", pig("copy", "input=${input}", "output=/o"))
	here := transactions(t, read(t, files{"a/workflow.xml": job, "copy/workflow.xml": job}))
	there := transactions(t, read(t, files{"below/a/workflow.xml": strings.ReplaceAll(job, "\n", "\r\n")}))
	configured := transactions(t, read(t, files{"a/workflow.xml": job, "a/job.properties": "queue=slow"}))
	name := here[0].Source[0].Dataset
	if name != there[0].Source[0].Dataset || name == here[1].Source[0].Dataset || name == configured[0].Source[0].Dataset {
		t.Errorf("only the first and the third should be one: %v %v %v", here, there, configured)
	}
}

func TestFindingTheChild(t *testing.T) {
	child := workflow("child", pig("p", "input=${input}", "output=${output}"))
	parent := func(path string) string {
		return workflow("top", call("c", path, propagate, configuration("output=/o")))
	}
	const imports = "## a header\r\n\r\nkid classpath org/example/child/oozie_app\r\n"
	for name, fs := range map[string]files{
		"subfolder":    {"workflow.xml": parent("${wf:appPath()}/kid/"), "kid/workflow.xml": child},
		"its file":     {"workflow.xml": parent("${wf:appPath()}/kid/workflow.xml"), "kid/workflow.xml": child},
		"another file": {"workflow.xml": parent("${wf:appPath()}/kid.xml"), "kid.xml": child},
		"sibling":      {"b/workflow.xml": parent("${wf:appPath()}/../a"), "a/workflow.xml": child},
		"import": {"org/example/top/oozie_app/workflow.xml": parent("${wf:appPath()}/kid"), "org/example/top/oozie_app/import.txt": imports,
			"org/example/child/oozie_app/workflow.xml": child},
		"import from a module": {"one/top/workflow.xml": parent("${wf:appPath()}/kid/workflow.xml"), "one/top/import.txt": imports,
			"two/src/org/example/child/oozie_app/workflow.xml": child},
		"deployed path": {"x/top/workflow.xml": parent("${nameNode}/user/${wf:user()}/apps/kid"), "x/kid/workflow.xml": child, "y/apps/kid/workflow.xml": workflow("decoy"),
			"x/top/job.properties": "oozie.wf.application.path=${nameNode}/user/${user.name}/apps/top/workflow.xml"},
		"end of the path": {"top/workflow.xml": parent("/deploy/apps/kid"), "apps/kid/workflow.xml": child, "old/kid/workflow.xml": workflow("decoy")},
	} {
		t.Run(name, func(t *testing.T) { declares(t, read(t, fs, "input=/i"), "c/p: input=/i > output=/o") })
	}
}

func TestAMissingOrAmbiguousChildLeavesTheActionsPorts(t *testing.T) {
	for _, path := range []string{"${wf:appPath()}/kid", "/apps/kid"} {
		p := read(t, files{
			"top/workflow.xml":   workflow("top", call("c", path, configuration("input=/i", "output=/o"))),
			"a/kid/workflow.xml": workflow("kid"), "b/kid/workflow.xml": workflow("kid"),
		})
		declares(t, p, "c: input=/i > output=/o")
		finds(t, p, "missing-sub-workflow", "top/workflow.xml:2: error: the sub-workflow "+path)
	}
}

func TestAChildThatHidesItsPortsIsCrossedByItsParameters(t *testing.T) {
	declares(t, read(t, files{
		"workflow.xml":     workflow("top", call("c", "${wf:appPath()}/kid", propagate, configuration("output=/o"))),
		"kid/workflow.xml": workflow("kid", parameters("input", "output"), action("s", "spark", each("arg", "${input}", "${output}"))),
	}, "input=/i"), "c: input=/i > output=/o")
}

func TestFaultsEndOnlyTheirOwnJob(t *testing.T) {
	doubling, wide := "p0=xxxxxxxx\n", files{}
	for i := range 40 {
		doubling += fmt.Sprintf("p%d=${p%d}${p%[2]d}\n", i+1, i)
		next := fmt.Sprintf("${wf:appPath()}/../w%02d", i+1)
		wide[fmt.Sprintf("w%02d/workflow.xml", i)] = workflow("w", call("a", next), call("b", next))
	}
	for name, c := range map[string]struct {
		files      files
		rule, want string
	}{
		"calls itself": {single(pig("p", "output=/x"), call("c", "${wf:appPath()}")), "recursion", "app/workflow.xml:3: error: the sub-workflow is recursive"},
		"call each other": {files{"a/workflow.xml": workflow("a", call("c", "${wf:appPath()}/../b")), "b/workflow.xml": workflow("b", call("c", "${wf:appPath()}/../a"))},
			"recursion", "b/workflow.xml:2: error: the sub-workflow is recursive: a/workflow.xml → b/workflow.xml → a/workflow.xml"},
		"properties": {files{"a/workflow.xml": workflow("a"), "a/job.properties": "\na=${b}\nb=/${a}"}, "recursion", "a/job.properties:2: error: the property a is recursive: a → b → a"},
		"doubling":   {files{"a/workflow.xml": workflow("a"), "a/job.properties": doubling}, "limit", "a/job.properties:"},
		"fanning":    {wide, "limit", "w"},
		"brackets":   {single(pig("p", "output=${"+strings.Repeat("(", 100_000)+"}")), "limit", "app/workflow.xml:2: error: an expression nests"},
		"crowded":    {single(pig("p", "input="+strings.Repeat("/a,", 5000))), "limit", "app/workflow.xml:2: error: a node has more than"},
		"unclosed":   {single(pig("p", "output=${a")), "unreadable", "app/workflow.xml:2: error: an expression is not closed"},
		"malformed":  {single("", "<action></pig>"), "unreadable", "app/workflow.xml:3: error: not well-formed XML"},
		"deep":       {single(strings.Repeat("<a>", 100_000)), "unreadable", "app/workflow.xml:2: error: elements nest"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["sound/workflow.xml"] = workflow("sound", pig("p", "output=/o"))
			p := read(t, c.files)
			declares(t, p, "p: > output=/o")
			finds(t, p, c.rule, c.want)
		})
	}
}

func TestExternalEntitiesAreNeverLoaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("an entity was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "entity")
	must.Succeed(t, os.WriteFile(file, []byte("loaded"), 0o600))
	for _, system := range []string{server.URL, "file://" + file} {
		doctype := fmt.Sprintf(`<!DOCTYPE workflow-app SYSTEM "%s" [<!ENTITY e SYSTEM "%[1]s">]>`, system)
		p := read(t, files{"a/workflow.xml": doctype + workflow("a", pig("p", "output=/&e;")), "b/workflow.xml": doctype + workflow("b", pig("p", "output=/b"))})
		declares(t, p, "p: > output=/b")
		finds(t, p, "unreadable", "a/workflow.xml:2: error: invalid character entity &e;: declared entities are never loaded")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(workflow("a", parameters("input", "output_root=/r", "output_name_x=y"), call("c", "${wf:appPath()}/c", propagate),
		action("d", "distcp", each("arg", "-m", "1", "/a", "${concat(a,'/b')[1]}")), pig("p", "input=${a}", "output=/${b ? 'x' : wf:conf('y')}")), "a=${b}\nb=/c")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, xml, properties string) {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, "workflow.xml"), []byte(xml), 0o600))
		must.Succeed(t, os.WriteFile(filepath.Join(dir, "job.properties"), []byte(properties), 0o600))
		if p, err := oozie.Read([]string{dir}, nil); err == nil {
			for _, tx := range transactions(t, p) {
				if len(tx.Target) == 0 {
					t.Errorf("%s has no target", tx.Node)
				}
			}
		}
	})
}
