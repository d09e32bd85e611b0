//go:build e2e

package localstack

import (
	"context"
	"flag"
	"net"
	"os"
	"path/filepath"
	"testing"

	"etlog/shared/testing/must"
)

var (
	outputsFlag  = flag.String("outputs", "", "test the deployed stack that this outputs file describes")
	endpointFlag = flag.String("endpoint", "", "the emulator that holds that stack; none means AWS")
)

func TestEndToEnd(t *testing.T) {
	t.Chdir("..")
	if *outputsFlag != "" {
		if *endpointFlag != "" {
			must.Succeed(t, Isolate(*endpointFlag))
		}
		connect(t, *outputsFlag, *endpointFlag).testProduct(t)
		return
	}
	if *endpointFlag != "" {
		t.Fatal("ENDPOINT needs OUTPUTS, the file that `make local` or `make deploy` wrote")
	}

	port := freePort(t)
	front := startFront(t, port)
	must.Succeed(t, Isolate(front.URL))
	mini, err := StartMiniStack(t.Context(), port, "AUTH=true")
	must.Succeed(t, err)
	t.Cleanup(func() {
		mini.Stop()
		if t.Failed() {
			t.Log("MiniStack's log is", mini.Log)
			return
		}
		must.Succeed(t, os.Remove(mini.Log))
	})
	must.Succeed(t, Bootstrap(t.Context()))

	for _, gateway := range []string{"http", "rest"} {
		t.Run(gateway, func(t *testing.T) {
			outputs := filepath.Join(t.TempDir(), "outputs.json")
			must.Succeed(t, Deploy(t.Context(), outputs, "prefix=e2e-"+gateway, "gateway="+gateway))
			d := connect(t, outputs, front.URL)
			d.testProduct(t)
			t.Run("OpenLineage", func(t *testing.T) { d.testOpenLineage(t, gateway == "http") })
			t.Run("the explorer", d.testExplorer)
			if gateway == "http" { // no gateway takes part in these
				t.Run("a long file continues", func(t *testing.T) { d.testContinuation(t, front) })
				t.Run("redrive", d.testRedrive)
				t.Run("erasure", d.testErasure)
				t.Run("expiry", d.testExpiry)
			}
			t.Run("roles allow every call", func(t *testing.T) { d.testRoles(t, front) })
		})
	}
}

func freePort(t *testing.T) int {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
