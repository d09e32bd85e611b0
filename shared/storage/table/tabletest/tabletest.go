// Package tabletest defines what a table.DB does, and gives other packages' tests databases to run on.
package tabletest

import (
	"crypto/rand"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

// SQLite returns an empty database that is closed and removed when the test ends.
func SQLite(t testing.TB) table.DB {
	t.Helper()
	db, err := sqlite.Open(filepath.Join(t.TempDir(), "etlog.db"))
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, db.Close()) })
	return db
}

// Dynamo returns empty tables on the DynamoDB emulator. Unlike DynamoDB, it checks a start key against
// the bounds as UTF-16, so a Prefix range cannot resume at a key that goes on with U+E000 to U+FFFF.
func Dynamo(t testing.TB) table.DB {
	t.Helper()
	return dynamo.New(Client(t), newTables(t))
}

// RoughDynamo is Dynamo on a bad day: requests are throttled, batches are left unfinished and come back
// shuffled, and pages are short or empty. Every call still succeeds.
func RoughDynamo(t testing.TB, seed uint64) table.DB {
	t.Helper()
	client := Client(t, func(o *dynamodb.Options) { o.HTTPClient = newRough(o.HTTPClient, seed) })
	return dynamo.New(client, newTables(t))
}

// DynamoLocation returns dynamodb://PREFIX of empty tables, for code that runs in emulator.Env.
func DynamoLocation(t testing.TB) string {
	t.Helper()
	return dynamo.Scheme + newTables(t)
}

// Client returns a client of the DynamoDB emulator that hardly pauses between its retries.
func Client(t testing.TB, options ...func(*dynamodb.Options)) *dynamodb.Client {
	t.Helper()
	return dynamodb.NewFromConfig(emulator.Config(emulator.DynamoDB(t)), func(o *dynamodb.Options) {
		o.HTTPClient = httpClient
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts = 20
			o.RateLimiter = ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 100 * time.Microsecond, nil })
		})
		for _, option := range options {
			option(o)
		}
	})
}

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// newTables creates tables under a prefix of their own, and returns it.
func newTables(t testing.TB) string {
	t.Helper()
	prefix := "test-" + strings.ToLower(rand.Text())
	must.Succeed(t, dynamo.New(Client(t), prefix).Init(t.Context()))
	return prefix
}
