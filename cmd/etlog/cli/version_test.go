package cli_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"

	"etlog/shared/storage/pack"
	"etlog/shared/testing/must"
)

func TestVersionNamesTheBuildAndTheStoredFormat(t *testing.T) {
	s := newShell(t)
	for _, spelling := range []string{"version", "--version"} {
		var got struct {
			Version, Go, Platform string
			Format                int
		}
		must.Succeed(t, json.Unmarshal([]byte(s.run(spelling, "--json").exits(0).stdout), &got))
		if got.Version == "" || got.Format != pack.Format || got.Go != runtime.Version() {
			t.Errorf("etlog %s --json gives %+v", spelling, got)
		}
		s.run(spelling).prints(fmt.Sprintf("etlog %s, stored format %d, %s %s", got.Version, got.Format, got.Go, got.Platform))
	}
	s.run("versio").exits(2, "Did you mean", "version")
}
