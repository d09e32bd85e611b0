package naming_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"etlog/shared/lineage/naming"
	"etlog/shared/testing/must"
)

func TestTheManualsSpellingsGiveItsNames(t *testing.T) {
	table, _, _ := strings.Cut(string(must.Value(os.ReadFile("../../../docs/names.md"))), "## Case")
	quoted, rows := regexp.MustCompile("`([^`]+)`"), 0
	for line := range strings.Lines(table) {
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		rows++
		spellings := quoted.FindAllStringSubmatch(line, -1)
		for _, spelling := range spellings {
			if got := naming.Dataset(spelling[1]); got != spellings[0][1] {
				t.Errorf("%s is %s, and not %s", spelling[1], got, spellings[0][1])
			}
		}
	}
	if rows == 0 {
		t.Error("docs/names.md has no table of spellings")
	}
}
