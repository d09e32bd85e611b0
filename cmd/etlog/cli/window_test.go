package cli_test

import (
	"encoding/json"
	"testing"

	"etlog/shared/testing/must"
)

func TestListsAreCutByTime(t *testing.T) {
	s := newShell(t)
	s.run("ingest", pipeline).exits(0)
	s.run("datasets", "landing", "--since", "2024-03-05").prints(
		"DATASET                            TYPE       RECORDS BY",
		"s3://landing/users/2024-03-05.csv  delimited  line")
	s.run("datasets", "--until", "2024-03-04").exits(0, "No dataset matches").prints()

	s.stdin = "{broken"
	s.run("ingest", "-").exits(1)
	var reject struct{ ID string }
	must.Succeed(t, json.Unmarshal(s.run("rejects", "--since", "2020-01-01", "--json").list().Items[0], &reject))
	s.run("rejects", "--until", "2020-01-01").exits(0, "Nothing was rejected in that time").prints()
	s.run("rejects", "--until", "2020-01-01", "--id", reject.ID).exits(1, "received at another time")

	for _, list := range []string{"datasets", "rejects"} {
		s.run(list, "--since", "yesterday").exits(2, "since is not a time")
		s.run(list, "--until", "").exits(2, "--until is empty")
	}
}
