//go:build unix

package etlog_test

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/testing/must"
)

// A program without a handler dies of the signal, so the integration tests have that case.
func TestAProgramThatHandlesSIGTERMGetsItOnceAndEndsItsOwnRun(t *testing.T) {
	for _, says := range []bool{false, true} {
		client, received := newLog(t), make(chan os.Signal, 2)
		signal.Notify(received, syscall.SIGTERM)
		stopping, stop := signal.NotifyContext(t.Context(), syscall.SIGTERM)
		ctx := stopping
		if says {
			ctx = t.Context()
		}
		run := etlog.Start(ctx, etlog.Job{Target: loaded, HandlesSignals: says})
		run.Row(nil, etlog.Key{"id": 1})
		must.Succeed(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
		<-stopping.Done()
		run.Row(nil, etlog.Key{"id": 2})
		run.End(nil)
		signal.Stop(received)
		stop()

		var statuses []string
		for logged, err := range client.Runs(t.Context(), etlog.Selection{}) {
			statuses = append(statuses, must.Value(logged, err).Status)
		}
		if len(received) != 1 || len(writesOf(t, client, loaded)) != 2 || len(statuses) != 1 || statuses[0] != "complete" {
			t.Errorf("with HandlesSignals %v, it got %d signals, and the run is %q", says, len(received), statuses)
		}
	}
}
