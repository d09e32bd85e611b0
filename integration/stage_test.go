//go:build integration

package integration

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	etlog "etlog/clients/go"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

// fromRoot makes a path absolute that starts at the repository's root.
func fromRoot(t testing.TB, path string) string {
	whole, err := filepath.Abs(filepath.Join("..", path))
	must.Succeed(t, err)
	return whole
}

// clientTool returns a program of the environment that tests the Python client.
func clientTool(t testing.TB, name string) string {
	return filepath.Join(virtualEnvironment(t, "../clients/python/requirements.txt"), name)
}

func output(t testing.TB, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var said strings.Builder
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &said)
	}
	return string(out), said.String()
}

func compile(t *testing.T, pkg string) string {
	program := filepath.Join(t.TempDir(), "program")
	output(t, exec.Command("go", "build", "-o", program, fromRoot(t, pkg)))
	return program
}

// The states of the way between a job and its log.
const (
	open     = iota
	away     // nothing arrives
	deaf     // all arrives, but no reply comes back
	stingy   // a proxy refuses bodies over 100 KB
	maxProxy = 100 << 10
)

// A stage is a folder for jobs, with an `etlog serve` that they reach through a gate, by HTTP or by a queue.
type stage struct {
	*testing.T
	cli, dir, queue string
	env             []string
	gate            atomic.Int32
	behind          atomic.Pointer[url.URL]
	server          *exec.Cmd
	log             *etlog.Client
}

func newStage(t *testing.T, cli, way string) *stage {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must.Succeed(t, err)
	s := &stage{T: t, cli: cli, dir: dir, log: new(etlog.Client)}
	gate := httptest.NewServer(http.HandlerFunc(s.pass))
	t.Cleanup(gate.Close)
	s.env = emulator.Env(t, "ETLOG_SPOOL="+filepath.Join(dir, "spool"), "PYTHONPATH="+fromRoot(t, "clients/python/src"))
	key := func(scope string) string {
		text, _ := output(t, s.command(cli, "keys", "create", "--scope", scope))
		return strings.TrimSpace(text)
	}
	output(t, s.command(cli, "init"))
	s.log.Key = key("admin")
	settings := []string{"ETLOG_URL=" + gate.URL, "ETLOG_KEY=" + key("write")}
	if way == "queue" {
		s.queue = ingesttest.Queue(t, map[string]string{"MaximumMessageSize": "262144"}).URL
		settings = []string{"ETLOG_QUEUE=" + s.queue, "AWS_ENDPOINT_URL_SQS=" + gate.URL}
	}
	s.serve()
	s.env = append(s.env, settings...)
	return s
}

func (s *stage) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, slices.Clone(s.env)
	return cmd
}

// serve starts the service, having killed any earlier one.
func (s *stage) serve() {
	if s.server != nil {
		must.Succeed(s, s.server.Process.Kill())
	}
	server := s.command(s.cli, "serve", "--addr", "127.0.0.1:0", "--require-keys", "--db", "etlog.db", "--queue", s.queue)
	said, err := server.StderrPipe()
	must.Succeed(s, err)
	must.Succeed(s, server.Start())
	s.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	line, err := bufio.NewReader(said).ReadString('\n')
	must.Succeed(s, err)
	go func() { _, _ = io.Copy(io.Discard, said) }()
	s.server, s.log.URL = server, strings.TrimSpace(strings.TrimPrefix(line, "Serving on "))
	behind := s.log.URL
	if s.queue != "" {
		behind = emulator.SQS(s)
	}
	address, err := url.Parse(behind)
	must.Succeed(s, err)
	s.behind.Store(address)
}

func (s *stage) pass(w http.ResponseWriter, r *http.Request) {
	proxy := httputil.NewSingleHostReverseProxy(s.behind.Load())
	state := s.gate.Load()
	switch {
	case state == deaf:
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		fallthrough
	case state == away:
		panic(http.ErrAbortHandler)
	case state == stingy && s.queue == "" && r.ContentLength > maxProxy:
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	default:
		proxy.ServeHTTP(w, r)
	}
}

// settle waits until the service has stored all that is in the queue.
func (s *stage) settle() {
	for deadline := time.Now().Add(3 * time.Minute); s.queue != "" && queued(s.T, s.queue); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("the queue is not drained")
		}
	}
}

func (s *stage) write(name, text string) {
	must.Succeed(s, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func items[T any](s *stage, list etlog.List, selection etlog.Selection) (all []T) {
	s.Helper()
	s.settle()
	for item, err := range etlog.Items[T](s.Context(), s.log, list, selection) {
		must.Succeed(s, err)
		all = append(all, item)
	}
	return all
}

func queued(t *testing.T, queue string) bool {
	reply, err := sqs.NewFromConfig(emulator.Config(emulator.SQS(t))).GetQueueAttributes(t.Context(),
		&sqs.GetQueueAttributesInput{QueueUrl: &queue, AttributeNames: []types.QueueAttributeName{"All"}})
	must.Succeed(t, err)
	return reply.Attributes["ApproximateNumberOfMessages"] != "0" || reply.Attributes["ApproximateNumberOfMessagesNotVisible"] != "0"
}

func expectTexts(t testing.TB, said string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(said, text) {
			t.Errorf("%q is missing from:\n%s", text, said)
		}
	}
}
