package table

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

var errLost = errors.New("another writer came first")

// Contend repeats an attempt at a conditional write until it wins or fails, pausing at random so that
// rivals fall out of step. It gives up with ErrBusy, which names what was fought over, or when the context ends.
func Contend(ctx context.Context, what string, attempt func() (won bool, err error)) error {
	const attempts = 200
	pauses := &backoff.ExponentialBackOff{InitialInterval: time.Millisecond, RandomizationFactor: 1, Multiplier: 1.5, MaxInterval: 50 * time.Millisecond}
	_, err := backoff.Retry(ctx, func() (won bool, err error) {
		won, err = attempt()
		switch {
		case err != nil:
			return false, backoff.Permanent(err)
		case !won:
			return false, errLost
		}
		return true, nil
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(attempts))
	if errors.Is(err, errLost) {
		return fmt.Errorf("%w: too many writers change %s", ErrBusy, what)
	}
	return err
}
