package emulator

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

const (
	region = "us-east-1"
	dummy  = "emulated" // both the access key and its secret
)

// Config configures AWS clients for the emulator at endpoint. It reads nothing from the machine.
func Config(endpoint string) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider(dummy, dummy, ""),
	}
}

// Env returns the environment for a child process: this one's without its AWS and etlog settings,
// with every AWS service pointed at an emulator, and then the extra NAME=value pairs.
func Env(t testing.TB, extra ...string) []string {
	t.Helper()
	return slices.Concat(slices.DeleteFunc(os.Environ(), isSetting), settings(t), extra)
}

// Setenv makes Env this process's environment until the test ends.
func Setenv(t testing.TB) {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); isSetting(name) {
			t.Setenv(name, "") // restores it afterwards
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, pair := range settings(t) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func isSetting(variable string) bool {
	return strings.HasPrefix(variable, "AWS_") || strings.HasPrefix(variable, "ETLOG_")
}

func settings(t testing.TB) []string {
	t.Helper()
	return []string{
		"AWS_ENDPOINT_URL=" + SQS(t),
		"AWS_ENDPOINT_URL_DYNAMODB=" + DynamoDB(t),
		"AWS_REGION=" + region,
		"AWS_DEFAULT_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + dummy,
		"AWS_SECRET_ACCESS_KEY=" + dummy,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
