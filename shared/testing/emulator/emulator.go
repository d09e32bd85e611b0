// Package emulator starts local stand-ins for AWS in tests. They listen on loopback only, are installed
// on first use and end with the test binary. One that cannot start fails the test.
package emulator

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

var (
	dynalite = &server{name: "dynalite"}
	fauxqs   = &server{name: "fauxqs"}
)

// DynamoDB returns the endpoint of a dynalite that the tests of this binary share.
func DynamoDB(t testing.TB) string {
	t.Helper()
	return dynalite.endpoint(t)
}

// SQS returns the endpoint of a fauxqs that the tests of this binary share. It serves S3 too.
func SQS(t testing.TB) string {
	t.Helper()
	return fauxqs.endpoint(t)
}

// server is one of the emulators in serve.mjs.
type server struct {
	name string

	once sync.Once
	url  string
	err  error
	// lifeline is the process's standard input, which stays open as long as this binary runs.
	lifeline io.Closer
}

func (s *server) endpoint(t testing.TB) string {
	t.Helper()
	s.once.Do(func() { s.url, s.err = s.start() })
	if s.err != nil {
		t.Fatalf("start %s: %v", s.name, s.err)
	}
	return s.url
}

func (s *server) start() (url string, err error) {
	if _, err := nodePackages.install(); err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.Command("node", inRepository("shared/testing/emulator/serve.mjs"), s.name)
	cmd.Stderr = &stderr
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return "", err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	url, err = bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		err = errors.Join(s.lifeline.Close(), cmd.Wait())
		return "", fmt.Errorf("it printed no address: %w\n%s", err, &stderr)
	}
	return strings.TrimSpace(url), nil
}
