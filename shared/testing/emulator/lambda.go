package emulator

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// tether is a shell script that becomes its arguments and is terminated when its standard input closes.
const tether = `exec 3<&0; { read -r _ <&3; kill $$; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-`

// Function is a Lambda function that runs under AWS's runtime interface emulator.
type Function struct {
	// Stop ends the function before its test does.
	Stop func()

	url string
	// mu keeps invocations apart, because two at once crash the emulator.
	mu sync.Mutex
}

// Lambda runs a built function until the test ends, and logs its output if the test fails.
// env is its whole environment, usually from Env.
func Lambda(t testing.TB, binary string, env []string) *Function {
	t.Helper()
	emulator, err := lambdaEmulator.install()
	if err != nil {
		t.Fatalf("install the Lambda emulator: %v", err)
	}
	invokeAPI, runtimeAPI := freeAddresses(t)

	var output bytes.Buffer
	cmd := exec.Command("sh", "-c", tether, "sh", emulator, "--log-level", "error",
		"--runtime-interface-emulator-address", invokeAPI, "--runtime-api-address", runtimeAPI, binary)
	cmd.Env = append([]string{"AWS_EC2_METADATA_DISABLED=true"}, env...)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = 5 * time.Second
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatalf("start the Lambda emulator: %v", err)
	}
	stop := sync.OnceFunc(func() {
		if err := errors.Join(lifeline.Close(), cmd.Wait()); t.Failed() {
			t.Logf("output of %s (exit: %v):\n%s", binary, err, &output)
		}
	})
	t.Cleanup(stop)

	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		conn, err := net.Dial("tcp", invokeAPI)
		if err == nil {
			conn.Close()
			return &Function{Stop: stop, url: "http://" + invokeAPI + "/2015-03-31/functions/function/invocations"}
		}
		if time.Now().After(deadline) {
			t.Fatalf("the Lambda emulator did not start: %v", err)
		}
	}
}

// Invoke returns the function's reply to event. A handler's error, a crash and a timeout are errors.
func (f *Function) Invoke(event []byte) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	response, err := http.Post(f.url, "application/json", bytes.NewReader(event))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	// The emulator reports a handler's error and a timeout under status 200.
	var failure struct{ ErrorType, ErrorMessage string }
	switch {
	case json.Unmarshal(reply, &failure, json.MatchCaseInsensitiveNames(true)) == nil && failure.ErrorType != "":
		return nil, fmt.Errorf("function failed: %s: %s", failure.ErrorType, failure.ErrorMessage)
	case response.StatusCode != http.StatusOK || bytes.HasPrefix(reply, []byte("Task timed out")):
		return nil, fmt.Errorf("function failed: status %d: %s", response.StatusCode, reply)
	}
	return reply, nil
}

// freeAddresses returns two different loopback addresses that nothing listens on.
func freeAddresses(t testing.TB) (first, second string) {
	t.Helper()
	var addresses [2]string
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses[0], addresses[1]
}
