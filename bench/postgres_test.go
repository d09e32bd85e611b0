package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"etlog/bench/workload"
	"etlog/shared/testing/must"
)

// postgres is a server of the benchmark's own, which listens on a socket in its folder alone.
type postgres struct {
	bin, dir string
	owner    *syscall.Credential // set if we are root, as which it does not run
}

func startPostgres(t testing.TB) *postgres {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil && found == nil {
		found = append(found, path)
	}
	if found == nil {
		t.Fatal("the baseline needs PostgreSQL's server: apt-get install postgresql")
	}
	dir, err := os.MkdirTemp("", "etlog-postgres")
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, os.RemoveAll(dir)) })
	p := &postgres{bin: filepath.Dir(found[len(found)-1]), dir: dir}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		must.Succeed(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		must.Succeed(t, os.Chown(dir, uid, gid))
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	// The C locale and room for the indexes make it as fast as it can be while durable.
	p.run(t, "", "initdb", "--pgdata=data", "--locale=C", "--username=bench", "--no-sync")
	p.run(t, "", "pg_ctl", "start", "--pgdata=data", "--log=log",
		"--options=-c listen_addresses='' -c shared_buffers=4GB -c max_wal_size=16GB -k "+dir)
	t.Cleanup(func() { p.run(t, "", "pg_ctl", "stop", "--pgdata=data", "--mode=immediate") })
	return p
}

func (p *postgres) run(t testing.TB, stdin, program string, args ...string) string {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.Stdin, cmd.Env = p.dir, strings.NewReader(stdin), []string{"LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

func (p *postgres) sql(t testing.TB, script string) string {
	return p.run(t, script, "psql", "--host="+p.dir, "--username=bench", "--dbname=postgres", "--no-psqlrc", "--quiet", "--tuples-only", "--set=ON_ERROR_STOP=1")
}

const schema = `
CREATE TABLE log (
	time timestamptz, action text, script text, version text,
	source_dataset text, source_record text, source_field text,
	target_dataset text, target_record text, target_field text, columns text);
CREATE INDEX ON log (target_dataset, target_record, target_field);
CREATE INDEX ON log (source_dataset, source_record, source_field);
CREATE INDEX ON log (target_dataset, time);`

func isCell(side string, s workload.Store) string {
	return fmt.Sprintf("%[1]s_dataset = '%[2]s' AND %[1]s_record = '%[3]s' AND %[1]s_field = '%[4]s'", side, s.Dataset, s.Record, s.Column)
}

// load copies ready rows into an indexed table, and returns how long that took and the table's size.
func (p *postgres) load(t testing.TB, l load) (took time.Duration, bytes float64) {
	rows := filepath.Join(p.dir, "rows.tsv")
	writeFile(t, rows, l, func(w *bufio.Writer, tx workload.Transaction) {
		fmt.Fprintln(w, strings.Join([]string{
			tx.Time.Format(time.RFC3339Nano), "update", workload.Script, tx.Version,
			tx.Source.Dataset, tx.Source.Record, tx.Source.Column, tx.Target.Dataset, tx.Target.Record, tx.Target.Column, tx.Columns,
		}, "\t"))
	})
	p.sql(t, schema)
	took = time.Duration(p.time(t, "COPY log FROM '"+rows+"'")[0] * float64(time.Millisecond))
	must.Succeed(t, os.Remove(rows))
	bytes, err := strconv.ParseFloat(strings.TrimSpace(p.sql(t, "VACUUM ANALYZE log; SELECT pg_total_relation_size('log')")), 64)
	must.Succeed(t, err)
	return took, bytes
}

var timing = regexp.MustCompile(`Time: ([\d.]+) ms`)

// time returns the milliseconds that each statement takes on one connection.
func (p *postgres) time(t testing.TB, statements ...string) (millis []float64) {
	for _, match := range timing.FindAllStringSubmatch(p.sql(t, "\\timing on\n\\o /dev/null\n"+strings.Join(statements, ";\n")+";"), -1) {
		n, err := strconv.ParseFloat(match[1], 64)
		must.Succeed(t, err)
		millis = append(millis, n)
	}
	return millis
}
