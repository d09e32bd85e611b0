package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/go-json-experiment/json"
)

// newApp reads cdk.json itself, so that it synthesizes alike with and without the CDK command.
func newApp(cdkJSON string, args []string) (awscdk.App, error) {
	data, err := os.ReadFile(cdkJSON)
	if err != nil {
		return nil, fmt.Errorf("%w; run this from the repository's root", err)
	}
	var file struct {
		Context map[string]any `json:"context"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", cdkJSON, err)
	}
	overrides := map[string]any{}
	for _, arg := range args {
		name, value, ok := strings.Cut(arg, "=")
		if !ok || parsers[name] == nil {
			return nil, fmt.Errorf("%q is not SETTING=VALUE; the settings are %s",
				arg, strings.Join(slices.Sorted(maps.Keys(parsers)), ", "))
		}
		overrides[name] = value
	}
	return awscdk.NewApp(&awscdk.AppProps{
		Context:            &file.Context,
		PostCliContext:     &overrides,
		AnalyticsReporting: new(false),
	}), nil
}
