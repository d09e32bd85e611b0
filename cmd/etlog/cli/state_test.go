package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"etlog/cmd/etlog/cli"
	"etlog/shared/api"
	"etlog/shared/storage/table/tabletest"
)

func twoStreams(a, b int) string {
	return fmt.Sprintf(`{"bookmarks":{"a":{"lsn":%d},"b":{"lsn":%d}}}`, a, b)
}

func (s shell) commitState(printed string, flags ...string) result {
	s.stdin = printed
	return s.run(append([]string{"state", "commit", "crm"}, flags...)...)
}

func (s shell) stateIs(want string) {
	s.Helper()
	s.run("state", "get", "crm").prints(want)
}

// liveCommit starts a commit. It returns a function that prints a line as the target, and one that ends the target.
func (s shell) liveCommit(ctx context.Context) (say func(string), end func() result) {
	r, w := io.Pipe()
	done := make(chan result)
	go func() {
		var stdout, stderr strings.Builder
		args := slices.Concat([]string{"state", "commit", "crm"}, s.flags)
		code := cli.Run(ctx, args, r, &stdout, &stderr)
		done <- result{s.T, args, code, stdout.String(), stderr.String()}
	}()
	return func(text string) { fmt.Fprint(w, text) }, func() result { w.Close(); return <-done }
}

func (s shell) awaitState(want string) {
	for s.run("state", "get", "crm").exits(0).stdout != want+"\n" && !s.Failed() {
		time.Sleep(5 * time.Millisecond)
	}
}

func TestStoredState(t *testing.T) {
	for name, open := range map[string]func(shell) shell{"db": func(s shell) shell { return s }, "url": shell.remote} {
		t.Run(name, func(t *testing.T) {
			s := open(newShell(t))
			s.stateIs(`{}`)
			if files, _ := os.ReadDir("."); len(files) > 0 {
				t.Errorf("get created %v", files)
			}
			t.Setenv("ETLOG_SCRIPT_VERSION", "good")
			s.commitState("\uFEFFINFO loading\r\n"+twoStreams(0, 0)+"\r\n"+`{"type":"STATE","value":`+twoStreams(1, 1)+"}\r\nINFO done").exits(0, "Committed")
			s.commitState("").exits(0, "unchanged")
			s.commitState("Traceback").exits(1, "no state", "line 1")
			s.stateIs(twoStreams(1, 1))

			s.commitState(twoStreams(2, 1), "--version", "bad").exits(0)
			s.commitState(twoStreams(1, 2)).exits(0, `1 outdated bookmark, such as stream "a"`)
			s.stateIs(twoStreams(2, 2))
			if log := s.run("state", "log", "crm", "--limit", "2").exits(0).stdout; !strings.Contains(log, `bad      a      {"lsn":2}`) || !strings.Contains(log, "good") {
				t.Errorf("the log is\n%s", log)
			}
			s.run("state", "rewind", "crm").exits(2)
			s.run("state", "rewind", "crm", "--before-version", "").exits(2)
			s.run("state", "rewind", "crm", "--before-version", "worse").exits(1, "good, bad")
			s.run("state", "rewind", "crm", "--before-version", "bad").exits(0, "Rewound a.")
			s.stateIs(twoStreams(1, 2))

			s.write("given.json", twoStreams(7, 2))
			s.commitState(twoStreams(7, 1), "--from", "given.json").exits(0)
			s.stateIs(twoStreams(1, 1))
			s.commitState("", "--replace").exits(1, "no state")
			s.commitState("{}", "--replace").exits(0)
			s.stateIs(`{}`)
		})
	}
}

func TestAKilledTargetLeavesItsLastLine(t *testing.T) {
	s := newShell(t).remote()
	say, end := s.liveCommit(t.Context())
	say(twoStreams(1, 1) + "\n")
	s.awaitState(twoStreams(1, 1))
	say(twoStreams(2, 1) + "\n" + twoStreams(30, 1)[:27])
	end().exits(0, "line 3: the JSON is cut off")
	s.stateIs(twoStreams(2, 1))
}

func TestCommitHearsTheTargetOutAfterASignal(t *testing.T) {
	s := newShell(t).remote()
	ctx, signal := context.WithCancel(t.Context())
	say, end := s.liveCommit(ctx)
	say("INFO loading\n")
	signal()
	say(twoStreams(1, 1) + "\n")
	end().exits(0)
	s.stateIs(twoStreams(1, 1))
}

func TestStateOutlastsAnOutage(t *testing.T) {
	s := newShell(t)
	var down atomic.Bool
	refused := make(chan struct{}, 10)
	handler := api.New(tabletest.SQLite(t), api.Options{Keyless: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && down.Load() {
			w.WriteHeader(http.StatusForbidden) // which the client does not try again by itself
			refused <- struct{}{}
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	s.flags = []string{"--url", server.URL}

	down.Store(true)
	say, end := s.liveCommit(t.Context())
	say(twoStreams(1, 1) + "\n")
	<-refused
	down.Store(false)
	say(twoStreams(2, 1) + "\n")
	end().exits(0, "cannot be stored for now")
	s.stateIs(twoStreams(2, 1))

	down.Store(true)
	if r := s.commitState(twoStreams(3, 1)).exits(1, "not stored"); r.stdout != twoStreams(3, 1)+"\n" {
		t.Errorf("the state is lost: %v", r)
	}
}

func TestStateFiles(t *testing.T) {
	const (
		sdk  = `{"bookmarks":{"a":{"partitions":[{"context":{"id":1},"n":1}]}}}`
		flat = `{"bookmarks":{"a/id=1":{"n":1}}}`
	)
	s := newShell(t)
	s.write("sdk.json", sdk)
	s.write("flat.json", flat)
	s.write("other.json", `{"bookmarks":{"a/id=1":{"n":2}}}`)
	s.write("cut.json", "\n"+flat[:20])
	s.run("state", "check", "flat.json").exits(0, "1 stream")
	s.run("state", "check", "sdk.json").exits(1, `stream "a" lists partitions`)
	s.run("state", "check", "cut.json").exits(1, "cut.json: line 2")
	s.run("state", "convert", "sdk.json").prints(flat)
	s.run("state", "convert", "flat.json", "--to", "sdk").prints(sdk)
	s.run("state", "merge", "sdk.json", "other.json").exits(1, `stream "a", partition id=1`, "sdk.json", "other.json")
	s.run("state", "merge", "--last-wins", "other.json", "flat.json").prints(flat)

	s.stdin = `{"lsn":1,"bookmarks":{"../up":{},"A":{},"a":{},"":{},"state":{},"` + strings.Repeat("ü", 300) + `":{}}}`
	paths := strings.Fields(s.run("state", "split", "-", "--out", "parts").exits(0).stdout)
	if files, _ := os.ReadDir("parts"); len(files) != 6 || paths[1] != "parts/A.json" {
		t.Errorf("split wrote %q", paths)
	}
	s.run(append([]string{"state", "merge"}, paths...)...).prints(s.stdin)
}
