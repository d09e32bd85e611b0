package cli_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"etlog/cmd/etlog/cli"
	"etlog/shared/api"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

var pipeRecords = []string{"records", "--source", "src", "--target", "dst", "--key", "id"}

func copiedRow(id int) string { return fmt.Sprintf(`src{"id":%d} > dst{"id":%d} id`, id, id) }

func TestPipePassesAnyBytes(t *testing.T) {
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	s := newPipeShell(t)
	for _, s.stdin = range []string{"", "\n\r\n", "\xff\xfe{\x00", "{", string(noise), strings.Repeat(`{"a":`, 20_000)} {
		s.pipe(pipeSinger)
		s.pipe(pipeRecords)
	}
	s.stdin = "\x1f\x8b" + string(noise)
	s.pipe(pipeRecords, "the rest of the data passes without lineage")
}

func TestPipeLogsHugeRecordsAndGoesOnBehindLargerOnes(t *testing.T) {
	record := func(id, mb int) string { return fmt.Sprintf(`{"blob":"%s","id":%d}`, strings.Repeat("x", mb<<20), id) }
	s := newPipeShell(t).given(record(1, 8), record(2, 33), `{"id":3}`)
	s.pipe(pipeRecords, "stdin:2: the record has more than 32 MB")
	s.wroteRows("dst", `src{"id":1} > dst{"id":1} blob,id`, copiedRow(3))
}

// A stage is a running `etlog pipe records`, between two pipes of the system.
type stage struct {
	in, out *os.File
	signal  context.CancelFunc
	result  chan result
}

func (s shell) startStage() stage {
	stdin, in, err := os.Pipe()
	must.Succeed(s.T, err)
	out, stdout, err := os.Pipe()
	must.Succeed(s.T, err)
	ctx, cancel := context.WithCancel(s.Context())
	st := stage{in, out, cancel, make(chan result, 1)}
	s.Cleanup(func() { _, _, _, _ = stdin.Close(), in.Close(), out.Close(), stdout.Close() })
	go func() {
		var stderr strings.Builder
		args := append(append([]string{"pipe"}, pipeRecords...), s.flags...)
		code := cli.Run(ctx, args, stdin, stdout, &stderr)
		st.result <- result{s.T, args, code, "", stderr.String()}
	}()
	return st
}

// pass hangs unless the text comes out while the input stays open.
func (st stage) pass(t *testing.T, text string) {
	t.Helper()
	_, err := st.in.WriteString(text)
	must.Succeed(t, err)
	got := make([]byte, len(text))
	if _, err := io.ReadFull(st.out, got); err != nil || string(got) != text {
		t.Fatalf("%q came out as %q: %v", text, got, err)
	}
}

func TestPipeEndsCleanlyOnASignal(t *testing.T) {
	s := newPipeShell(t)
	st := s.startStage()
	for _, piece := range []string{"{", `"id":1}`, "\n", `{"id":2}{"id"`} {
		st.pass(t, piece)
	}
	st.signal()
	(<-st.result).exits(1, "a signal stopped the data", "logged 2 transactions\n")
	s.wroteRows("dst", copiedRow(1), copiedRow(2))
}

func TestPipeEndsCleanlyWhenTheNextStageDoes(t *testing.T) {
	s := newPipeShell(t)
	st := s.startStage()
	st.pass(t, `{"id":1}`)
	must.Succeed(t, st.out.Close())
	_, err := st.in.WriteString(`{"id":2}`)
	must.Succeed(t, err)
	(<-st.result).exits(0, "closed the pipe")
	s.wroteRows("dst", copiedRow(1))
}

func TestPipeLogsWhileItRunsAndNeverWaitsForTheLog(t *testing.T) {
	arrived, release := make(chan struct{}, 1), make(chan struct{})
	handler := api.New(tabletest.SQLite(t), api.Options{Keyless: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case arrived <- struct{}{}:
		default:
		}
		<-release
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	s := newPipeShell(t)
	s.flags = []string{"--url", server.URL}
	st := s.startStage()
	st.pass(t, `{"id":0}`)
	<-arrived

	const count = 35_000 // more than the batches that may be under way
	go func() {
		w := bufio.NewWriter(st.in)
		for i := range count {
			fmt.Fprintf(w, `{"id":[%d]}`, i+1) // rows with such keys are not packed
		}
		_, _ = w.Flush(), st.in.Close()
	}()
	passed, err := io.ReadAll(st.out)
	close(release)
	if err != nil || strings.Count(string(passed), "}") != count {
		t.Errorf("%d bytes passed: %v", len(passed), err)
	}
	(<-st.result).exits(0, "logged 35,001 transactions", "from the spool")
}

func TestLineageWaitsInTheSpoolOfItsOwnLog(t *testing.T) {
	var away atomic.Bool
	handler := api.New(tabletest.SQLite(t), api.Options{Keyless: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if away.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	local := newPipeShell(t)
	remote, unopened := local, local
	remote.flags, unopened.flags = []string{"--url", server.URL}, []string{"--db", "folder/etlog.db"}

	away.Store(true)
	remote.given(`{"id":1}`, "noise").pipe(pipeRecords, "403", "waits in the spool", "stdin:2: the record is not")
	remote.pipe(pipeRecords, "waits in the spool")
	local.write("folder", "a file in the way")
	unopened.given(`{"id":2}`).pipe(pipeRecords, "waits in the spool")

	local.given(`{"id":3}`).pipe(pipeRecords)
	local.wroteRows("dst", copiedRow(3))
	away.Store(false)
	remote.given(`{"id":4}`).pipe(pipeRecords, "1 transaction from the spool")
	remote.pipe(pipeRecords, "logged 0 transactions")
	remote.wroteRows("dst", copiedRow(1), copiedRow(4))
	must.Succeed(t, os.Remove("folder"))
	must.Succeed(t, os.Mkdir("folder", 0o700))
	unopened.pipe([]string{"singer"})
	unopened.wroteRows("dst", copiedRow(2))
}

func TestPipeTellsOfLineageThatWaitsForAnotherLog(t *testing.T) {
	s := newPipeShell(t)
	s.given(`{"id":1}`).pipe(append([]string{"--db", "mistyped/etlog.db"}, pipeRecords...), "waits in the spool")
	_, rest, _ := strings.Cut(s.pipe(pipeRecords, "for another log").stderr, "lineage waits in ")
	folder, _, _ := strings.Cut(rest, " for another log")
	s.run("ingest", folder).exits(0)
	s.wroteRows("dst", copiedRow(1))
	must.Succeed(t, os.RemoveAll(folder))
	if said := s.pipe(pipeRecords).stderr; strings.Contains(said, "another log") {
		t.Error(said)
	}
}

func TestADamagedSpoolIsNoOutage(t *testing.T) {
	s, args := newPipeShell(t).given(`{"id":1}`), append([]string{"--db", "later/etlog.db"}, pipeRecords...)
	s.pipe(args, "waits in the spool")
	files, err := filepath.Glob(os.Getenv("ETLOG_SPOOL") + "/*/*")
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(files[0], []byte("junk"), 0o600))
	must.Succeed(t, os.Mkdir("later", 0o700))
	if said := s.pipe(args, files[0]+" is damaged", "logged 1 transaction").stderr; strings.Contains(said, "cannot log") {
		t.Error(said)
	}
}

func TestLineageWaitsForAQueueToo(t *testing.T) {
	emulator.Setenv(t)
	client := sqs.NewFromConfig(emulator.Config(emulator.SQS(t)))
	create := func() *string {
		queue, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("piped")})
		must.Succeed(t, err)
		return queue.QueueUrl
	}
	url := create()
	_, err := client.DeleteQueue(t.Context(), &sqs.DeleteQueueInput{QueueUrl: url})
	must.Succeed(t, err)
	s, flags := newPipeShell(t), append([]string{"--queue", *url}, pipeRecords...)
	s.given(`{"id":1}`).pipe(flags, "waits in the spool")
	create()
	s.given(`{"id":2}`, "noise").pipe(flags, "stdin:2: the record is not", "queued 2 transactions")

	received, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: url, MaxNumberOfMessages: 10})
	must.Succeed(t, err)
	for _, message := range received.Messages {
		body, err := base64.StdEncoding.DecodeString(*message.Body)
		must.Succeed(t, err)
		s.stdin = string(body)
		s.run("ingest", "-")
	}
	s.wroteRows("dst", copiedRow(1), copiedRow(2))
}

func TestPipeFailsAtTheEndIfLineageWasLost(t *testing.T) {
	s := newPipeShell(t).given(`{"id":1}`)
	s.write("file", "")
	t.Setenv("ETLOG_SPOOL", "file/spool")
	if r := s.run(append([]string{"pipe", "--db", "file/etlog.db"}, pipeRecords...)...).exits(1, "lineage was lost"); r.stdout != s.stdin {
		t.Errorf("the data came out as %q", r.stdout)
	}
}

func TestPipeLeavesTheIndexCompacted(t *testing.T) {
	var lines []string
	for i := range 20_000 {
		lines = append(lines, fmt.Sprintf(`{"id":"key-%d"}`, i))
	}
	s := newPipeShell(t).given(lines...)
	s.run("init").exits(0)
	idle := s.run("compact").exits(0)
	s.pipe(pipeRecords)
	if again := s.run("compact").exits(0); again.stdout != idle.stdout {
		t.Errorf("there was more to compact: %s", again.stdout)
	}
}

func TestTemporaryKeysShareASpoolWithinAnAccountAlone(t *testing.T) {
	emulator.Setenv(t)
	must.Succeed(t, os.Unsetenv("AWS_ACCESS_KEY_ID"))
	for name, use := range map[string]func(s shell, key string){
		"environment": func(s shell, key string) {
			s.Setenv("AWS_ACCESS_KEY_ID", key)
			s.Setenv("AWS_SESSION_TOKEN", "emulated")
		},
		"file": func(s shell, key string) {
			s.write("keys", "[default]\naws_access_key_id="+key+"\naws_secret_access_key=emulated\naws_session_token=emulated\n")
			s.Setenv("AWS_SHARED_CREDENTIALS_FILE", "keys")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newPipeShell(t)
			s.flags = []string{"--db", "dynamodb://accounts-" + name}
			const account = "ASIA" + "QAAAAAAB" // and the next character's first bit
			use(s, account+"AAAAAAAA")
			s.given(`{"id":1}`).pipe(pipeRecords, "waits in the spool")
			s.run("init").exits(0)
			use(s, account+"QAAAAAAA")
			s.pipe(pipeRecords, "logged 0 transactions", "for another log")
			use(s, account+"BCDEFGHI")
			s.pipe(pipeRecords, "1 transaction from the spool")
		})
	}
}
