// Package postgres runs a PostgreSQL server of a test's own.
package postgres

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"etlog/shared/testing/must"
)

// Server listens on the loopback address, and trusts the user etlog.
type Server struct {
	Port int

	bin, dir string
	owner    *syscall.Credential // the server refuses to run as root
}

// Start starts an empty server with some settings, such as shared_buffers=4GB, and stops it when the test ends.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	found := must.Value(filepath.Glob("/usr/lib/postgresql/*/bin/initdb"))
	if path, err := exec.LookPath("initdb"); err == nil && found == nil {
		found = append(found, path)
	}
	if found == nil {
		t.Fatal("PostgreSQL's server is missing: apt-get install postgresql")
	}
	s := &Server{Port: freePort(t), bin: filepath.Dir(found[len(found)-1]), dir: must.Value(os.MkdirTemp("", "etlog-postgres"))}
	t.Cleanup(func() { must.Succeed(t, os.RemoveAll(s.dir)) })
	if os.Geteuid() == 0 {
		nobody := must.Value(user.Lookup("nobody"))
		uid, gid := must.Value(strconv.ParseUint(nobody.Uid, 10, 32)), must.Value(strconv.ParseUint(nobody.Gid, 10, 32))
		must.Succeed(t, os.Chown(s.dir, int(uid), int(gid)))
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	options := fmt.Sprintf("--options=-h 127.0.0.1 -p %d -k %s", s.Port, s.dir)
	for _, setting := range settings {
		options += " -c " + setting
	}
	s.run(t, "", "initdb", "--pgdata=data", "--locale=C", "--encoding=UTF8", "--username=etlog", "--no-sync")
	s.run(t, "", "pg_ctl", "start", "--pgdata=data", "--log=log", options)
	t.Cleanup(func() { s.run(t, "", "pg_ctl", "stop", "--pgdata=data", "--mode=immediate") })
	return s
}

func freePort(t testing.TB) int {
	listener := must.Value(net.Listen("tcp", "127.0.0.1:0"))
	must.Succeed(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

// SQL runs a script in the database postgres, and returns the rows that it selects.
func (s *Server) SQL(t testing.TB, script string) string {
	t.Helper()
	return s.run(t, script, "psql", "--host="+s.dir, "--port="+strconv.Itoa(s.Port), "--username=etlog", "--dbname=postgres",
		"--no-psqlrc", "--quiet", "--tuples-only", "--set=ON_ERROR_STOP=1")
}

func (s *Server) run(t testing.TB, stdin, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Stdin, cmd.Env = s.dir, strings.NewReader(stdin), []string{"LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}
