package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func settingsFrom(cdkJSON string, args ...string) (settings, error) {
	app, err := newApp(cdkJSON, args)
	if err != nil {
		return settings{}, err
	}
	return readSettings(app)
}

func TestArgumentsOverrideTheFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "cdk.json")
	if err := os.WriteFile(file, []byte(`{"context": {"prefix": "file", "concurrency": 50, "oidcIssuer": "https://id.example.com",
		"oidcAudience": "etlog", "oidcGroups": {"data": {"scope": "read", "datasets": ["s3://lake"]}}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := settingsFrom(file, "prefix=argument")
	if err != nil || s.Prefix != "argument" || s.Concurrency != 50 {
		t.Errorf("got prefix %q, concurrency %d, error %v", s.Prefix, s.Concurrency, err)
	}
	got := text(s.SignIn.Groups)
	if got != `{"data":{"scope":"read","datasets":["s3://lake/"]}}` {
		t.Errorf("the groups are %s", got)
	}
}

func TestBadSettingsSayWhatIsWanted(t *testing.T) {
	for arg, want := range map[string]string{
		"prefx=a":          "the settings are alarmEmail, arch,",
		"prefix":           "is not SETTING=VALUE",
		"prefix=My_Log":    "prefix=My_Log: want up to 40 lowercase",
		"gateway=REST":     "want http or rest",
		"arch=x86":         "want arm64 or amd64",
		"concurrency=1":    "from 2 to 1000",
		"rateLimit=many":   "from 1 to 2500",
		"oidcAudience=a":   "needs both",
		"logDays=8":        "want 7, 30,",
		"kmsKey=alias/a":   "a key's ARN",
		"buckets=s3://one": "bucket names",
		"senders=nightly":  "ARNs of roles, SNS topics",
	} {
		if _, err := settingsFrom("../cdk.json", arg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want an error with %q", arg, err, want)
		}
	}
}
