package bench

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"etlog/shared/testing/must"
)

var (
	pipeSize   = flag.Int("records", 100_000, "how many records the tap usually emits")
	pipeReport = newReport("`etlog pipe singer` into SQLite, beside the singer-sdk tap that feeds it",
		"Records", "A second", "The tap", "Ratio", "Peak MB")
)

// BenchmarkPipe times the tap alone, and then the pipe on what the tap printed, until all is stored and compacted.
func BenchmarkPipe(b *testing.B) {
	const environment = "build/venv/integration/singer"
	if out, err := exec.Command("make", "-C", "..", environment+"/installed").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	cli := build(b, "../cmd/etlog")
	for _, size := range []int{*pipeSize, 10 * *pipeSize} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			dir, n := b.TempDir(), float64(size)
			config := filepath.Join(dir, "tap.json")
			must.Succeed(b, os.WriteFile(config, fmt.Appendf(nil, `{"rows":%d,"streams":["customers"]}`, size), 0o600))
			messages, err := os.Create(filepath.Join(dir, "messages.jsonl"))
			must.Succeed(b, err)
			defer messages.Close()
			tap := exec.Command("../"+environment+"/bin/python", "../integration/singer/tap_shop.py", "--config", config)
			tap.Stdout = messages
			tapTook, _ := timeStage(b, tap)
			must.Succeed(b, messages.Sync())
			_, err = messages.Seek(0, io.SeekStart)
			must.Succeed(b, err)

			pipe := measured(cli, "pipe", "singer", "--db", filepath.Join(dir, "etlog.db"),
				"--source", "postgres://shop/shop.public.[[ .stream ]]", "--target", "postgres://dw/dw.raw.[[ .stream ]]")
			pipe.Stdin, pipe.Stdout, pipe.Env = messages, io.Discard, append(os.Environ(), "ETLOG_SPOOL="+filepath.Join(dir, "spool"))
			took, said := timeStage(b, pipe)
			if !strings.Contains(said, "logged "+number(n)+" transactions") {
				b.Fatal(said)
			}
			pipeReport.add(number(n), number(n/took.Seconds()), number(n/tapTook.Seconds()), number(tapTook.Seconds()/took.Seconds()), number(peakMB(pipe)))
		})
	}
}

func timeStage(t testing.TB, cmd *exec.Cmd) (took time.Duration, stderr string) {
	var said strings.Builder
	cmd.Stderr = &said
	start := time.Now()
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	return time.Since(start), said.String()
}
