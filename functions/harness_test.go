package functions_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"etlog/shared/access"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

var binaries string

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "etlog-functions"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	if out, err := exec.Command("go", "build", "-tags", "lambda.norpc", "-o", binaries, "./...").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// A stack is empty tables with an admin key.
type stack struct {
	location, key string
	db            table.DB
}

func newStack(t *testing.T) stack {
	s := stack{location: tabletest.DynamoLocation(t)}
	s.db = dynamo.New(tabletest.Client(t), s.location[len(dynamo.Scheme):])
	var err error
	_, s.key, err = catalog.CreateKey(t.Context(), s.db, catalog.Key{Grant: access.Grant{Scope: access.Admin}})
	must.Succeed(t, err)
	return s
}

// A function is a built binary under the Lambda emulator.
type function struct {
	*emulator.Function
	dir string
}

func (s stack) start(t *testing.T, name string, env ...string) function {
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncd '%s'\necho $$ >pid\nexec '%s' >>log 2>&1\n", dir, filepath.Join(binaries, name))
	bootstrap := filepath.Join(dir, "bootstrap")
	must.Succeed(t, os.WriteFile(bootstrap, []byte(script), 0o700))
	return function{emulator.Lambda(t, bootstrap, emulator.Env(t, append(env, "ETLOG_DB="+s.location)...)), dir}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must.Succeed(t, err)
	return string(text)
}

func (f function) log(t *testing.T) string { return read(t, f.dir, "log") }

func (f function) expectSmall(t *testing.T) {
	t.Helper()
	pid := read(t, f.dir, "pid")
	peak, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(read(t, "/proc", pid[:len(pid)-1], "status"))[1])
	t.Logf("peak memory: %d MB", peak>>10)
	if err != nil || peak > 256<<10 {
		t.Errorf("the function took more than 256 MB: %v", err)
	}
}

func sample[T any](t *testing.T, name string) (event T) {
	must.Succeed(t, json.Unmarshal([]byte(read(t, "../events/lambda", name)), &event, json.MatchCaseInsensitiveNames(true)))
	return event
}

func invoke[Reply any](t *testing.T, f function, event any) (reply Reply) {
	t.Helper()
	text, err := json.Marshal(event)
	must.Succeed(t, err)
	if text, err = f.Invoke(text); err != nil {
		t.Fatalf("%v\n%s", err, f.log(t))
	}
	must.Succeed(t, json.Unmarshal(text, &reply, json.MatchCaseInsensitiveNames(true)))
	return reply
}

// batchOf numbers bodies from 0.
func batchOf(bodies ...string) (event events.SQSEvent) {
	for i, body := range bodies {
		event.Records = append(event.Records, events.SQSMessage{
			MessageId: strconv.Itoa(i), Body: body, Attributes: map[string]string{"SentTimestamp": "1709517600000"},
		})
	}
	return event
}

// deliver returns the ids of the messages that failed.
func (f function) deliver(t *testing.T, event events.SQSEvent) (failed []string) {
	t.Helper()
	for _, failure := range invoke[events.SQSEventResponse](t, f, event).BatchItemFailures {
		failed = append(failed, failure.ItemIdentifier)
	}
	return failed
}

func (f function) deliverAll(t *testing.T, event events.SQSEvent) {
	t.Helper()
	failed := f.deliver(t, event)
	if failed != nil {
		t.Fatalf("messages %v failed:\n%s", failed, f.log(t))
	}
}
