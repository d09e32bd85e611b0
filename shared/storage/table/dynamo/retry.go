package dynamo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"etlog/shared/storage/table"
)

var errUnprocessed = fmt.Errorf("%w: DynamoDB keeps leaving items unprocessed", table.ErrBusy)

// newRetryer gives up on a request after about five seconds of waiting.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 12
		o.RateLimiter = ratelimit.None // one wide call would use up the default quota of retries
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return rand.N(min(25*time.Millisecond<<min(attempt, 10), 1500*time.Millisecond)), nil
		})
	})
}

// drain calls send, with growing pauses, until it leaves nothing of a batch unprocessed.
// Only the attempts that make no progress count toward giving up.
func (db *DB) drain(ctx context.Context, size int, send func() (left int, err error)) error {
	stalls := 0
	for attempt := 1; ; attempt++ {
		left, err := send()
		if err != nil || left == 0 {
			return err
		}
		if left >= size {
			stalls++
		}
		size = left
		retryer := db.client.Options().Retryer
		if stalls >= retryer.MaxAttempts() {
			return errUnprocessed
		}
		pause, err := retryer.RetryDelay(attempt, errUnprocessed)
		if err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// explain turns an error that outlasted the retries into the one that callers act on.
func (db *DB) explain(err error) error {
	if _, ok := errors.AsType[*types.ResourceNotFoundException](err); ok {
		return fmt.Errorf("%w at %s%s in %s", table.ErrNoTables, Scheme, db.prefix, db.client.Options().Region)
	}
	reply, replied := errors.AsType[*awshttp.ResponseError](err)
	throttled := retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
	if throttled || replied && reply.HTTPStatusCode() >= http.StatusInternalServerError {
		return fmt.Errorf("%w: %w", table.ErrBusy, err)
	}
	return err
}
