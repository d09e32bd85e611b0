// Package localstack runs etlog's CDK stack on a local imitation of AWS.
// It expects the repository's root as working directory, and the tools that local.mk installs there.
package localstack

import (
	"os"
	"strings"
)

const (
	account = "000000000000"
	region  = "us-east-1"
)

// Variables point an AWS client at the emulator, with credentials that are good nowhere else.
func Variables(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=test",
	}
}

// Isolate makes the emulator the only AWS that this process and its children can find.
// It drops the user's own AWS variables and profiles, any of which could override the endpoint.
func Isolate(endpoint string) error {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	for _, variable := range append(Variables(endpoint),
		"AWS_ENDPOINT_URL_S3="+endpoint,
		"AWS_CONFIG_FILE="+os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
		"CDK_DISABLE_CLI_TELEMETRY=true",
		"CDK_DISABLE_VERSION_CHECK=true",
	) {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
