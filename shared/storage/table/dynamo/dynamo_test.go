package dynamo_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
)

func TestConformance(t *testing.T) { tabletest.Conformance(t, tabletest.Dynamo) }

func TestRoughConformance(t *testing.T) {
	var seed uint64
	tabletest.Conformance(t, func(t testing.TB) table.DB {
		seed++
		return tabletest.RoughDynamo(t, seed)
	})
}

var one = []table.Item{{Key: table.Key{Table: table.Targets, Partition: "p", Sort: "s"}, Data: []byte("x")}}

func newPrefix() string { return "test-" + rand.Text() }

// wantFromEveryCall checks that each kind of read and write fails with want.
func wantFromEveryCall(t *testing.T, db table.DB, want error) {
	t.Helper()
	ctx := t.Context()
	_, getErr := db.Get(ctx, table.Keys(one), false)
	_, queryErr := db.Query(ctx, table.Prefix(table.Targets, "p", ""))
	_, swapErr := db.Swap(ctx, one)
	for i, err := range []error{getErr, queryErr, swapErr, db.Put(ctx, one), db.Delete(ctx, table.Keys(one))} {
		if !errors.Is(err, want) {
			t.Errorf("call %d returned %v, want %v", i, err, want)
		}
	}
}

// replying is a client option that answers every request alike.
func replying(status int, body string) func(*dynamodb.Options) {
	return func(o *dynamodb.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
		})
	}
}

// through is a client option that routes requests through do.
func through(do func(next dynamodb.HTTPClient, r *http.Request) (*http.Response, error)) func(*dynamodb.Options) {
	return func(o *dynamodb.Options) {
		next := o.HTTPClient
		o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) { return do(next, r) })
	}
}

func TestOpen(t *testing.T) {
	emulator.Setenv(t)
	db, err := dynamo.Open(t.Context(), dynamo.Scheme+newPrefix())
	must.Succeed(t, err)
	wantFromEveryCall(t, db, table.ErrNoTables)

	var group errgroup.Group
	for range 4 {
		group.Go(func() error { return db.Init(t.Context()) })
	}
	must.Succeed(t, group.Wait())
	must.Succeed(t, db.Put(t.Context(), one))
	if found, err := db.Get(t.Context(), table.Keys(one), true); len(found) != 1 {
		t.Errorf("got %v, %v, want the item", found, err)
	}
}

func TestOpenRefuses(t *testing.T) {
	emulator.Setenv(t)
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	for location, want := range map[string]string{
		"":                                       "expected dynamodb://PREFIX",
		"etlog.db":                               "expected dynamodb://PREFIX",
		"dynamodb://":                            "expected dynamodb://PREFIX",
		"dynamodb://a/b":                         "letters, digits",
		"dynamodb://" + strings.Repeat("x", 250): "letters, digits",
		"dynamodb://fine":                        "set AWS_REGION",
	} {
		if _, err := dynamo.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q) returned %v, want %q", location, err, want)
		}
	}
}

func TestInitRefusesSomeoneElsesTable(t *testing.T) {
	client, prefix := tabletest.Client(t), newPrefix()
	_, err := client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName:            new(table.Catalog.In(prefix)),
		BillingMode:          types.BillingModePayPerRequest,
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new("id"), AttributeType: types.ScalarAttributeTypeS}},
		KeySchema:            []types.KeySchemaElement{{AttributeName: new("id"), KeyType: types.KeyTypeHash}},
	})
	must.Succeed(t, err)
	if err := dynamo.New(client, prefix).Init(t.Context()); err == nil || !strings.Contains(err.Error(), "choose another prefix") {
		t.Errorf("Init returned %v", err)
	}
}

func TestLastingOverloadIsBusy(t *testing.T) {
	for kind, status := range map[string]int{"ProvisionedThroughputExceededException": 400, "ThrottlingException": 400, "InternalServerError": 500} {
		client := tabletest.Client(t, replying(status, fmt.Sprintf(`{"__type": %q}`, kind)))
		wantFromEveryCall(t, dynamo.New(client, "x"), table.ErrBusy)
	}
	client := tabletest.Client(t, replying(400, `{"__type": "AccessDeniedException"}`))
	if err := dynamo.New(client, "x").Put(t.Context(), one); err == nil || errors.Is(err, table.ErrBusy) {
		t.Errorf("a denied Put returned %v", err)
	}
}

const neverProcessed = `{
	"UnprocessedItems": {"x-targets": [{"DeleteRequest": {"Key": {"p": {"S": "p"}, "s": {"S": "s"}}}}]},
	"UnprocessedKeys": {"x-targets": {"Keys": [{"p": {"S": "p"}, "s": {"S": "s"}}]}}
}`

func TestBatchThatNeverAdvancesIsBusy(t *testing.T) {
	db := dynamo.New(tabletest.Client(t, replying(200, neverProcessed)), "x")
	_, getErr := db.Get(t.Context(), table.Keys(one), true)
	deleteErr := db.Delete(t.Context(), table.Keys(one))
	if !errors.Is(getErr, table.ErrBusy) || !errors.Is(deleteErr, table.ErrBusy) {
		t.Errorf("got %v and %v, want ErrBusy", getErr, deleteErr)
	}
}

func TestBackoffEndsWithTheContext(t *testing.T) {
	client := tabletest.Client(t, replying(200, neverProcessed), func(o *dynamodb.Options) {
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
			o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return time.Hour, nil })
		})
	})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := dynamo.New(client, "x").Delete(ctx, table.Keys(one)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}

func TestSwapWhoseReplyIsLost(t *testing.T) {
	var dropped atomic.Bool
	db := dynamo.New(tabletest.Client(t, through(func(next dynamodb.HTTPClient, r *http.Request) (*http.Response, error) {
		response, err := next.Do(r)
		if err == nil && strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".PutItem") && !dropped.Swap(true) {
			return nil, errors.Join(response.Body.Close(), syscall.ECONNRESET)
		}
		return response, err
	})), newPrefix())
	must.Succeed(t, db.Init(t.Context()))
	lost, err := db.Swap(t.Context(), one)
	must.Succeed(t, err)
	found, err := db.Get(t.Context(), table.Keys(one), true)
	must.Succeed(t, err)
	if len(lost) != 1 || len(found) != 1 || found[0].Version != 1 {
		t.Errorf("lost %v and found %v, want the item reported lost yet stored once", lost, found)
	}
}

func TestPartsRunSideBySideWithinABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := dynamodb.NewFromConfig(emulator.Config("http://127.0.0.1"), replying(200, "{}"),
			through(func(next dynamodb.HTTPClient, r *http.Request) (*http.Response, error) {
				time.Sleep(time.Second)
				return next.Do(r)
			}))
		start := time.Now()
		_, err := dynamo.New(client, "x").Query(t.Context(), slices.Repeat([]table.Range{table.Prefix(table.Targets, "p", "")}, 64)...)
		took := time.Since(start)
		if err != nil || took != 2*time.Second {
			t.Errorf("64 requests of a second took %s (error %v), want two waves", took, err)
		}
	})
}

// Both would slow a Lambda function's start.
func TestLinksNeitherSQLiteNorReflectedAttributes(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	must.Succeed(t, err)
	for _, heavy := range []string{"sqlite", "attributevalue"} {
		if strings.Contains(string(imports), heavy) {
			t.Errorf("the package depends on %s", heavy)
		}
	}
}
