package secret_test

import (
	"os"
	"strings"
	"testing"

	"etlog/shared/lineage/secret"
)

// Each line of secrets.txt is a text, and behind " → " what is left of it. Each of innocent.txt stays as it is.
func TestScrubRemovesSecrets(t *testing.T) {
	for _, line := range lines(t, "secrets.txt") {
		text, want, _ := strings.Cut(line, " → ")
		if got := secret.Scrub(text); got != want {
			t.Errorf("Scrub(%s)\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestScrubLeavesInnocentText(t *testing.T) {
	for _, text := range lines(t, "innocent.txt") {
		if got := secret.Scrub(text); got != text {
			t.Errorf("Scrub(%s) = %s", text, got)
		}
	}
}

func TestScrubName(t *testing.T) {
	for name, want := range map[string]string{
		"token=USD/part-0.parquet":    "token=USD/part-0.parquet",
		"report:v1@final":             "report:v1@final",
		"a.csv?X-Amz-Signature=ab12":  "a.csv?X-Amz-Signature=***",
		"ftp://etl:hunter2@host/a.db": "ftp://etl@host/a.db",
		"ftp://etl:a b@host/a.db":     "ftp://etl@host/a.db",
		"AccountKey=ab12==;Suffix=x":  "AccountKey=***;Suffix=x",
		"account_key=7/day=1":         "account_key=7/day=1",
	} {
		if got := secret.ScrubName(name); got != want {
			t.Errorf("ScrubName(%s) = %s, want %s", name, got, want)
		}
	}
}

func TestNamed(t *testing.T) {
	for want, keys := range map[bool]string{
		true: "password PASSWORD db_password PGPASSWORD passwd pwd pass db_pass dbPass DBPASS passphrase password2 password_hash " +
			"secret secrets clientSecret client-secret SECRET_KEY_BASE aws_secret_access_key token authToken X-Amz-Security-Token " +
			"access_tokens api_key apiKey X-API-Key private_key AccountKey credentials Authorization fs.s3a.secret.key " +
			"pw db_pw userPw DB_PASSWORD_PROD password_old password_confirmation passwordPlainText token_b64 credentials_json private_key_pem " +
			"fs.azure.account.key.lake.dfs.core.windows.net auth Cookie Set-Cookie jwt MASTER_KEY stripeKey x-functions-key",
		false: "key id primary_key partition_key bypass compass passenger passport token_count tokenizer max_tokens tokens " +
			"password_changed_at secretary secret_name author value upw db job latest context sort_key customer_key pre_auth code",
	} {
		for key := range strings.FieldsSeq(keys) {
			if secret.Named(key) != want {
				t.Errorf("Named(%s) = %v", key, !want)
			}
		}
	}
}

// A pattern that made the work quadratic would keep this from ending.
func TestScrubLongRepetitions(t *testing.T) {
	for _, unit := range []string{"pwd={", "pwd='", "token=f(\"", "a://b:", "a:b@", "@", "a://b:c@;x ", `"token":[`, "token = a ", "mysql sshpass -p a ", "<token>", "a:", "encrypt(", "?key=", "auth=(a", "A_KEY=", "mongo -p "} {
		text := strings.Repeat(unit, 200_000/len(unit))
		if got := secret.Scrub("postgres://etl:hunter2@db/app\n" + text); !strings.HasPrefix(got, "postgres://etl@db/app\n") {
			t.Errorf("before many %q, got %.40q", unit, got)
		}
	}
}

func FuzzScrub(f *testing.F) {
	for _, line := range append(lines(f, "secrets.txt"), lines(f, "innocent.txt")...) {
		text, _, _ := strings.Cut(line, " → ")
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if once := secret.Scrub(text); secret.Scrub(once) != once {
			t.Errorf("%q became %q, then %q", text, once, secret.Scrub(once))
		}
	})
}

func BenchmarkScrub(b *testing.B) {
	for name, text := range map[string]string{
		"email": "ann@example.com",
		"name":  "Ann Smith",
		"uri":   "postgres://etl:hunter2@db:5432/app",
		"sql":   strings.Repeat("INSERT INTO users SELECT id, lower(email) FROM staging WHERE day = '2024-01-31';\n", 12_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				secret.Scrub(text)
			}
		})
	}
}

// lines reads a file of samples, in which ⏎ stands for a line break.
func lines(t testing.TB, name string) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	for i, line := range all {
		all[i] = strings.ReplaceAll(line, "⏎", "\n")
	}
	return all
}
