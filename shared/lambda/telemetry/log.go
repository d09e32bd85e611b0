package telemetry

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"runtime"
	"runtime/debug"
	"sync"

	"etlog/shared/lineage/secret"
)

// NewLogHandler writes JSON lines in which every error is told by Describe.
func NewLogHandler(out io.Writer) slog.Handler {
	return slog.NewJSONHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if err, ok := a.Value.Any().(error); ok {
			return slog.String(a.Key, Describe(err))
		}
		return a
	}})
}

var quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`) })

// Describe returns an error's text without secrets, and without what it quotes: errors quote
// users' values, the keys of items and the URLs of requests.
func Describe(err error) string { return secret.Scrub(quoted().ReplaceAllString(err.Error(), `"…"`)) }

// ErrPanic marks an error from Catch that was a panic.
var ErrPanic = errors.New("panic")

// Catch turns a panic into an error with its stack. The panic's value is left out unless it is the runtime's own.
func Catch(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("%w: %w\n%s", ErrPanic, cause, debug.Stack())
		default:
			err = fmt.Errorf("%w with a %T\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return work()
}
