//go:build integration

package integration

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	etlog "etlog/clients/go"
	"etlog/shared/testing/must"
)

const outTable = "postgres://db:5432/app.public.out"

// A cast is a stage with the programs that play the scenarios in one client, and in the other.
type cast struct {
	*stage
	client, twin []string
}

func (c cast) job(scenario string) *exec.Cmd {
	return c.command(c.client[0], slices.Concat(c.client[1:], []string{scenario})...)
}

func (c cast) play(scenario string) (stdout, stderr string) {
	c.Helper()
	return output(c, c.job(scenario))
}

// quietly plays a scenario in which the client has nothing to complain of.
func (c cast) quietly(scenario string) {
	c.Helper()
	_, said := c.play(scenario)
	if said != "" {
		c.Error(said)
	}
}

func TestBothClients(t *testing.T) {
	t.Parallel()
	cli := compile(t, "cmd/etlog")
	clients := [][]string{{compile(t, "integration/clients/scenarios")}, {clientTool(t, "python"), fromRoot(t, "integration/clients/scenarios.py")}}
	for name, scenario := range map[string]func(cast){
		"shapes": logsEveryShape, "keys": spellsKeysAlike, "rejects": reportsRejects, "endings": recordsHowRunsEnd,
		"threads": isSharedByThreadsAndAsks, "limits": staysWithinLowerLimits,
		"outage": catchesUpAfterAnOutage, "kill": losesNothingFlushedToAKill, "loss": tellsOfALoss,
		"sigterm": losesNothingToSIGTERM, "surroundings": tellsOfParentAndRevision,
	} {
		for i, language := range []string{"go", "python"} {
			for _, way := range []string{"http", "queue"} {
				t.Run(name+"/"+language+"/"+way, func(t *testing.T) {
					t.Parallel()
					scenario(cast{newStage(t, cli, way), clients[i], clients[1-i]})
				})
			}
		}
	}
}

// history returns the writes of datasets without what differs between runs.
func (s *stage) history(datasets ...string) (lines []string) {
	for _, dataset := range datasets {
		for _, tx := range items[map[string]jsontext.Value](s, etlog.History, etlog.Selection{Dataset: dataset}) {
			for _, name := range []string{"id", "timestamp", "started", "run", "script"} {
				delete(tx, name)
			}
			text := jsontext.Value(must.Value(json.Marshal(tx)))
			must.Succeed(s, text.Format(jsontext.ReorderRawObjects(true)))
			lines = append(lines, strings.ReplaceAll(string(text), s.dir, "/job"))
		}
	}
	return lines
}

func (s *stage) expectHistory(file string, datasets ...string) {
	want, err := os.ReadFile(filepath.Join("clients", file))
	must.Succeed(s, err)
	diff := cmp.Diff(strings.Split(strings.TrimSpace(string(want)), "\n"), s.history(datasets...))
	if diff != "" {
		s.Error(diff)
	}
}

// expectRows wants the rows from 1 on, each written once and from its own line.
func (s *stage) expectRows(least, most int) {
	s.Helper()
	type store struct {
		Line int
		Row  struct{ ID int }
	}
	writes := items[struct{ Source, Target store }](s, etlog.History, etlog.Selection{Dataset: outTable})
	seen := map[int]bool{}
	for _, w := range writes {
		id := w.Target.Row.ID
		if seen[id] || w.Source.Line != id+1 || id > most {
			s.Fatalf("row %d is doubled or stray: %+v", id, w)
		}
		seen[id] = true
	}
	for id := 1; id <= least; id++ {
		if !seen[id] {
			s.Fatalf("row %d is lost, and %d are logged", id, len(writes))
		}
	}
}

// expectEndings wants the statuses of the runs, oldest first.
func (s *stage) expectEndings(want ...string) {
	s.Helper()
	var got []string
	for _, run := range slices.Backward(items[etlog.LoggedRun](s, etlog.Runs, etlog.Selection{})) {
		if run.Script.Version == "" || !strings.Contains(run.Script.URI, "scenarios") {
			s.Errorf("the script is %+v", run.Script)
		}
		got = append(got, run.Status)
	}
	if !slices.Equal(got, want) {
		s.Errorf("the runs are %q, not %q", got, want)
	}
}

func (s *stage) spooled() (files int) {
	must.Succeed(s, filepath.Walk(filepath.Join(s.dir, "spool"), func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o077 != 0 {
			s.Errorf("%s has the mode %v", path, info.Mode())
		}
		if strings.HasSuffix(path, ".gz") {
			files++
		}
		return nil
	}))
	return files
}

func logsEveryShape(c cast) {
	c.quietly("shapes")
	c.expectHistory("shapes.jsonl", outTable, c.dir+"/out.csv", "mongodb://mongo/app.out")
}

func spellsKeysAlike(c cast) {
	c.quietly("keys")
	c.expectHistory("keys.jsonl", outTable)
}

func reportsRejects(c cast) {
	summary, said := c.play("rejects")
	if c.queue == "" {
		expectTexts(c, summary+said, "5 [2, 3, 4]", "source", "line", "etlog rejects")
	} else { // the service validates later
		expectTexts(c, summary+said, "5 [3, 4]", "etlog rejects")
	}
	rejects, stored := items[etlog.LoggedReject](c.stage, etlog.Rejects, etlog.Selection{}), c.history(outTable)
	if len(rejects) != 3 || len(stored) != 2 {
		c.Errorf("the log has the rejects %.200v, and %q", rejects, stored)
	}
}

func recordsHowRunsEnd(c cast) {
	said, err := c.job("failure").CombinedOutput()
	expectTexts(c, string(said), "the job's own fault")
	if err == nil {
		c.Error("the job's fault was swallowed")
	}
	c.quietly("nothing")
	c.expectEndings("failed", "complete")
	c.expectRows(1, 1) // neither ending counts as a write
}

func isSharedByThreadsAndAsks(c cast) {
	c.quietly("threads")
	c.expectRows(12_000, 12_000)
	c.env = append(c.env, "ETLOG_URL="+c.log.URL, "ETLOG_KEY="+c.log.Key)
	want := fmt.Sprintf("404 %s\n12000 12000\n39\n38\n%[1]s 0\nTrue\n1 %[1]s\n", outTable)
	got, _ := c.play("ask")
	if got != want {
		c.Errorf("the answers are\n%s", got)
	}
}

func staysWithinLowerLimits(c cast) {
	c.gate.Store(stingy)
	c.quietly("noise")
	c.expectRows(300, 300)
}

// start returns a job that logs rows step by step, and a function that takes a step, or without one ends the job.
func (c cast) start() (job *exec.Cmd, step func(text, reply string)) {
	job = c.job("steps")
	job.Stderr = new(strings.Builder)
	in, err := job.StdinPipe()
	must.Succeed(c, err)
	out, err := job.StdoutPipe()
	must.Succeed(c, err)
	must.Succeed(c, job.Start())
	replies := bufio.NewScanner(out)
	return job, func(text, reply string) {
		c.Helper()
		if text == "" {
			must.Succeed(c, in.Close())
			must.Succeed(c, job.Wait())
			return
		}
		must.Value(fmt.Fprintln(in, text))
		if !replies.Scan() || replies.Text() != reply {
			c.Fatalf("%q was answered with %q", text, replies.Text())
		}
	}
}

func catchesUpAfterAnOutage(c cast) {
	job, step := c.start()
	step("100 flush", "done")
	c.gate.Store(away)
	step("100 flush", "done")
	c.gate.Store(open)
	step("100", "done")
	step("", "")
	c.expectRows(300, 300)
	c.expectEndings("complete")
	expectTexts(c, fmt.Sprint(job.Stderr), "cannot log for now")
	if c.spooled() != 0 {
		c.Error("the spool was not sent")
	}
}

func losesNothingFlushedToAKill(c cast) {
	job, step := c.start()
	step("11000 flush", "done")
	c.gate.Store(deaf)
	step("500 flush", "done")
	c.gate.Store(away)
	step("11000 flush", "done")
	step("500", "done")
	must.Succeed(c, job.Process.Kill())
	_ = job.Wait()
	if c.spooled() < 2 {
		c.Error("the batches are not in the spool")
	}
	if c.queue == "" {
		c.serve()
	}
	c.gate.Store(open)
	c.client = c.twin // they share the spool
	c.quietly("nothing")
	c.expectRows(22_500, 23_000)
	c.expectEndings("running", "complete")
	if c.spooled() != 0 {
		c.Error("the spool was not sent")
	}
}

func losesNothingToSIGTERM(c cast) {
	job, step := c.start()
	step("700", "done")
	must.Succeed(c, job.Process.Signal(syscall.SIGTERM))
	if err := job.Wait(); !strings.Contains(fmt.Sprint(err), "terminated") {
		c.Errorf("the job ended with %v", err)
	}
	c.expectRows(700, 700)
	c.expectEndings("aborted")
}

func tellsOfParentAndRevision(c cast) {
	// Airflow 2.10's provider gave this id to that task.
	const task = "01a2ce8b-d400-7493-9f79-f8ba779daf87"
	c.env = append(c.env, "AIRFLOW__OPENLINEAGE__NAMESPACE=airflow", "AIRFLOW_CTX_DAG_ID=warehouse", "AIRFLOW_CTX_TASK_ID=paid",
		"AIRFLOW_CTX_TRY_NUMBER=1", "AIRFLOW_CTX_EXECUTION_DATE=2027-01-01T00:00:00+00:00")
	c.write("users.csv", "123456789")
	c.quietly("noise")
	expectTexts(c, c.history(outTable)[0], `"revision":"9-cbf43926"`) // CRC-32's check value
	runs := items[etlog.LoggedRun](c.stage, etlog.Runs, etlog.Selection{})
	if len(runs) != 1 || runs[0].Parent != task {
		c.Errorf("the runs are %+v", runs)
	}
}

func tellsOfALoss(c cast) {
	c.write("spool", "a file in the way")
	c.gate.Store(away)
	job, step := c.start()
	step("1 flush", "lost")
	c.gate.Store(open)
	step("", "")
	expectTexts(c, fmt.Sprint(job.Stderr), "lineage is being lost")
}

func TestOpenLineageThroughTheQueue(t *testing.T) {
	t.Parallel()
	s := newStage(t, compile(t, "cmd/etlog"), "queue")
	s.env = append(s.env, "OPENLINEAGE__TRANSPORT__TYPE=etlog.openlineage.SqsTransport", "OPENLINEAGE__TRANSPORT__QUEUE="+s.queue, "ETLOG_QUEUE=")
	report := func(event string, gate int32, sent string) {
		s.gate.Store(gate)
		got, _ := output(t, s.command(clientTool(t, "python"), fromRoot(t, "integration/clients/report_to_queue.py"), event))
		expectTexts(t, got, sent)
	}
	report("START", away, "False")
	report("COMPLETE", open, "True")
	expectTexts(t, strings.Join(s.history("s3://lake/contacts-für-alle"), "\n"), "app.public.users", `"name":"contacts"`)
	runs := items[etlog.LoggedRun](s, etlog.Runs, etlog.Selection{})
	if len(runs) != 1 || runs[0].Status != "complete" {
		t.Errorf("the runs are %+v", runs)
	}
}
