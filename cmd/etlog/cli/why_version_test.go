package cli_test

import (
	"strings"
	"testing"
)

func TestARepeatedActivationIsNotWhyARowIsThere(t *testing.T) {
	s := newPipeShell(t)
	load := func(day, version, id string) {
		s.given(schemaMessage("u", `["id"]`, "id"), `{"type":"ACTIVATE_VERSION","stream":"u","version":`+version+"}",
			recordMessage("u", `{"id":`+id+"}", `,"version":`+version)).pipe(append([]string{"--timestamp", day}, pipeSinger...))
	}
	why := func() string { return s.run("why", "dst.u", "--row", "id=1", "--column", "id").exits(0).stdout }
	load("2024-01-01", "7", "1")
	load("2024-01-02", "7", "2")
	load("2024-01-03", "7", "3")
	said := why()
	if !strings.Contains(said, "src.u") || strings.Contains(said, "activate_version") {
		t.Errorf("its own version retired the row:\n%s", said)
	}
	load("2024-01-04", "8", "4")
	said = why()
	if !strings.Contains(said, "has been absent since") {
		t.Errorf("a new version did not retire the row:\n%s", said)
	}
}
