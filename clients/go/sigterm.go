package etlog

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// signalTime is ample for a signal to reach a handler, or to end the process.
const signalTime = 200 * time.Millisecond

// sigterm lets open runs save their lineage when a scheduler stops the job.
var sigterm = sigtermWatcher{runs: map[*Run]bool{}}

// A sigtermWatcher listens while any run is open.
type sigtermWatcher struct {
	mu      sync.Mutex
	runs    map[*Run]bool
	signals chan os.Signal
	done    chan struct{} // closed once no signal is being handled, or will be
}

func (w *sigtermWatcher) add(r *Run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if signal.Ignored(syscall.SIGTERM) {
		return
	}
	if len(w.runs) == 0 {
		w.signals, w.done = make(chan os.Signal, 1), make(chan struct{})
		signal.Notify(w.signals, syscall.SIGTERM)
		go w.listen(w.signals, w.done)
	}
	w.runs[r] = true
}

// remove waits for a signal that has come to take its course, so that none is swallowed.
func (w *sigtermWatcher) remove(r *Run) {
	w.mu.Lock()
	last, done := w.runs[r] && len(w.runs) == 1, w.done
	delete(w.runs, r)
	if last {
		signal.Stop(w.signals)
		close(w.signals)
	}
	w.mu.Unlock()
	if last {
		<-done
	}
}

// listen takes one signal. Listening keeps it from ending the process, so it is sent again once the runs are saved.
// Go does not tell whether the program listens too, but a run's context that ends with the signal shows that it does.
func (w *sigtermWatcher) listen(signals chan os.Signal, done chan struct{}) {
	defer close(done)
	if _, signaled := <-signals; !signaled {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for r := range w.runs {
		r.terminated.Store(true)
	}
	handled := w.contextEnds()
	var saving sync.WaitGroup
	for r := range w.runs {
		saving.Go(func() { r.save(!handled) })
		defer r.mu.Unlock() // until then, the job can log nothing that would be lost
	}
	saving.Wait()
	signal.Stop(signals)
	if self, err := os.FindProcess(os.Getpid()); err == nil && !handled {
		_ = self.Signal(syscall.SIGTERM) // Windows cannot, and ends the process itself
		time.Sleep(signalTime)
	}
}

func (w *sigtermWatcher) contextEnds() bool {
	deadline := time.Now().Add(signalTime)
	for r := range w.runs {
		if r.jobContext.Done() == nil {
			continue
		}
		select {
		case <-r.jobContext.Done():
		case <-time.After(time.Until(deadline)):
		}
		if r.jobContext.Err() != nil {
			return true
		}
	}
	return false
}

// save sends or spools all that the run holds, and leaves it locked.
func (r *Run) save(dying bool) {
	giveUp := time.AfterFunc(lastTry, r.stopSending)
	defer giveUp.Stop()
	r.mu.Lock()
	if dying && !r.ended {
		r.announce("ABORT", nil)
	}
	_ = r.batcher.Flush() // the reporter has heard of any loss
}
