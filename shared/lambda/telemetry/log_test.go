package telemetry_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"etlog/shared/lambda/telemetry"
)

func TestErrorsAreLoggedWithoutData(t *testing.T) {
	const private = "ada@example.com"
	for kept, err := range map[string]error{
		"is too long":   fmt.Errorf("item %q is too long", `{"email":"`+private+`"}`),
		"refused":       &url.Error{Op: "Get", URL: "https://host/v1/sources?row=" + private, Err: errors.New("refused")},
		"cannot log in": errors.New("cannot log in with password=" + private),
		"log_test.go":   telemetry.Catch(func() error { panic(private) }),
	} {
		var out strings.Builder
		slog.New(telemetry.NewLogHandler(&out)).Error("failed", "error", err)
		if strings.Contains(out.String(), private) || !strings.Contains(out.String(), kept) {
			t.Errorf("logged %s; want %q and nothing private", &out, kept)
		}
	}
}
