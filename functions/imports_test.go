package functions_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"etlog/shared/testing/must"
)

func TestImportsRunOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "etlog/functions/...", "etlog/shared/...").Output()
	must.Succeed(t, err)
	for _, rule := range []struct{ packages, never string }{
		{`^etlog/functions/`, `sqlite|aws-cdk|^etlog/cmd/`},
		{`^etlog/functions/(ingest|maintain)$`, `^etlog/clients/`},
		{`^etlog/functions/api$`, `/service/(s3|sqs)$`},
		{`^etlog/functions/(ingest|maintain)$`, `^etlog/shared/api`},
		{`^etlog/functions/ingest$`, `^etlog/shared/query`},
		{`^etlog/shared/`, `^etlog/(clients|cmd|functions)/`},
		{`^etlog/shared/lineage`, `^etlog/shared/(formats|storage)`},
		{`^etlog/shared/storage/table`, `^etlog/shared/(lineage|storage/pack)`},
		{`^etlog/shared/storage/(segment|trie|pack)$`, `^etlog/shared/storage/table`},
		{`^etlog/shared/formats/`, `^etlog/shared/(ingest|storage/journal|query)`},
	} {
		packages, never, checked := regexp.MustCompile(rule.packages), regexp.MustCompile(rule.never), false
		for line := range strings.Lines(string(out)) {
			name, dependencies, _ := strings.Cut(line, " ")
			if !packages.MatchString(name) || strings.HasSuffix(name, "test") { // tests' helpers may use anything
				continue
			}
			checked = true
			for dependency := range strings.FieldsSeq(dependencies) {
				if never.MatchString(dependency) {
					t.Errorf("%s depends on %s", name, dependency)
				}
			}
		}
		if !checked {
			t.Errorf("no package matches %s", rule.packages)
		}
	}
}
