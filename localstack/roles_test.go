//go:build e2e

package localstack

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"etlog/shared/testing/must"
)

// testContinuation makes ingest run short of time in a file, which is the only way that it sends to its queue.
func (d *deployment) testContinuation(t *testing.T, f *front) {
	defer d.reconfigure(t, &lambda.UpdateFunctionConfigurationInput{FunctionName: &d.IngestFunction, Timeout: new(int32(25))})()
	f.stall.Store(int64(16 * time.Second)) // two thirds of its time, less what it keeps for replying

	j := newJob()
	ids := make([]int, 8000) // over two megabytes
	for i := range ids {
		ids[i] = i + 1
	}
	d.drop(t, j.name+".jsonl", j.lines(ids...))
	j.expectStored(t, d, ids...)
	if !f.resumed.Load() {
		t.Error("the file was read in one invocation")
	}
	d.testDrained(t)
}

// testRoles judges the calls that the other tests caused.
func (d *deployment) testRoles(t *testing.T, f *front) {
	for _, refusal := range f.takeRefusals() {
		t.Error(refusal)
	}

	// Silence proves nothing unless roles are enforced: a function aimed at other tables must be refused.
	restore := d.reconfigure(t, &lambda.UpdateFunctionConfigurationInput{
		FunctionName: &d.MaintainFunction,
		Environment:  &types.Environment{Variables: map[string]string{"ETLOG_DB": "dynamodb://other"}},
	})
	d.maintain(t)
	restore()
	refusals := strings.Join(f.takeRefusals(), "\n")
	if !strings.Contains(refusals, "maintainRole") {
		t.Errorf("maintain was not refused another deployment's tables; refusals: %q", refusals)
	}
}

// reconfigure changes a function's environment or timeout until restore is called.
func (d *deployment) reconfigure(t *testing.T, change *lambda.UpdateFunctionConfigurationInput) (restore func()) {
	was, err := d.lambda.GetFunctionConfiguration(t.Context(), &lambda.GetFunctionConfigurationInput{FunctionName: change.FunctionName})
	must.Succeed(t, err)
	_, err = d.lambda.UpdateFunctionConfiguration(t.Context(), change)
	must.Succeed(t, err)
	return func() {
		_, err := d.lambda.UpdateFunctionConfiguration(t.Context(), &lambda.UpdateFunctionConfigurationInput{
			FunctionName: change.FunctionName,
			Timeout:      was.Timeout,
			Environment:  &types.Environment{Variables: was.Environment.Variables},
		})
		must.Succeed(t, err)
	}
}
