package localstack

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Stack is a deployed stack, as its outputs describe it.
type Stack struct {
	URL                string // the API's root, without a trailing slash
	DB                 string
	QueueURL           string
	DeadLetterQueueURL string
	Bucket             string
	IngestFunction     string
	MaintainFunction   string
}

// ReadStack reads the file that `cdk deploy --outputs-file` wrote. The endpoint is an emulator's, or empty for AWS.
func ReadStack(outputs, endpoint string) (Stack, error) {
	data, err := os.ReadFile(outputs)
	if err != nil {
		return Stack{}, err
	}
	var stacks map[string]Stack
	if err := json.Unmarshal(data, &stacks, json.MatchCaseInsensitiveNames(true)); err != nil {
		return Stack{}, fmt.Errorf("%s: %w", outputs, err)
	}
	if len(stacks) != 1 {
		return Stack{}, fmt.Errorf("%s describes %d stacks; want one", outputs, len(stacks))
	}
	s := slices.Collect(maps.Values(stacks))[0]
	if endpoint != "" {
		// The template spells the host as AWS would. Both emulators serve the same API under a path.
		u, err := url.Parse(s.URL)
		if err != nil {
			return Stack{}, fmt.Errorf("%s: %w", outputs, err)
		}
		id, _, _ := strings.Cut(u.Host, ".")
		s.URL = strings.TrimSuffix(endpoint, "/") + "/_aws/execute-api/" + id + u.Path
	}
	return s, nil
}

// Etlog runs the etlog command straight against the stack's tables, and returns what it printed.
func (s Stack) Etlog(ctx context.Context, args ...string) (string, error) {
	return output(exec.CommandContext(ctx, "go", append(append([]string{"run", "./cmd/etlog"}, args...), "--db", s.DB)...))
}
