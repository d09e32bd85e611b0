package cli_test

import (
	"strings"
	"testing"
)

func TestASlipInAColumnGetsTheLoggedName(t *testing.T) {
	s := newShell(t)
	s.run("ingest", pipeline).exits(0)
	ask := func() {
		t.Helper()
		for _, question := range []string{"sources", "targets", "history", "trace", "why"} {
			for _, slip := range []string{"Email", "emial"} {
				r := s.run(question, users, "--row", "id=38", "--column", slip).exits(0)
				if strings.Count(r.stderr, "No column is known as "+slip+". Did you mean email?\n") != 1 {
					t.Errorf("etlog %q: %v\nwant the logged name, once", r.args, r)
				}
			}
		}
	}
	ask()
	s.run("records", users, "--column", "EMAIL").exits(0, "Did you mean email?")
	s.run("impact", users, "--column", "EMAIL").exits(1, "Did you mean email?")
	s.run("sources", users, "--column", "telephone").exits(0, "The log names country, email")
	s.run("targets", "s3://landing/users/2024-03-04.csv", "--column", "Plan").exits(0, "Did you mean plan?")

	// A write of the whole table matches any column.
	s.log(`{"script":{"uri":"a"},"source":{"uri":"/dump.sql"},"target":{"dataset":"` + users + `"}}`)
	ask()
}

func TestWhatWasLoggedGetsNoSuggestion(t *testing.T) {
	s := newShell(t)
	s.run("ingest", pipeline).exits(0)
	s.log(`{"script":{"uri":"a"},"source":{"dataset":"snowflake://acme/dw.public.t","column":"Id"},"target":{"uri":"/a.json","path":"address/city"}}`)
	for _, line := range []string{
		"sources " + users + " --column email --until 2020-01-01",
		"sources " + users + " --column email,plan --until 2020-01-01",
		"sources " + users + " --column Email --json",
		"sources snowflake://acme/dw.public.t --column id",
		"targets /a.json --path address",
		"targets /a.json --path address/city/name",
		"targets s3://landing/users/2024-03-04.csv --column 9",
		"history " + users + " --script https://git.example.com/data/jobs/fetch.sh",
	} {
		said := s.run(strings.Fields(line)...).exits(0).stderr
		if said != "" && said != "Nothing that was logged matches.\n" {
			t.Errorf("etlog %s says %q", line, said)
		}
	}
}

func TestAScriptsShortNameGetsItsURI(t *testing.T) {
	s := newShell(t)
	s.run("ingest", pipeline).exits(0)
	for _, line := range []string{"history " + users, "why " + users, "trace " + users, "runs"} {
		s.run(strings.Fields(line+" --script load_users.py")...).exits(0, "Did you mean https://git.example.com/data/jobs/load_users.py?")
	}
}

func TestALongVersionKeepsItsEndInView(t *testing.T) {
	const commit = "9f2c41d07a3e5b6c8d90112233445566778899aa"
	for version, want := range map[string]string{
		commit:                "9f2c41d07a3e",
		commit + "-dirty":     "9f2c41d07a3e…-dirty",
		"9f2c41d07a3e-sha256": "9f2c41d07a3e-sha256",
		"v1.2.4-0.20240305020001-9f2c41d07a3e+dirty": "v1.2.4-0.20240305020001-9f2c4…7a3e+dirty",
	} {
		s := newShell(t)
		s.log(`{"run":"r","script":{"uri":"a.py","version":"` + version + `"},"source":{"uri":"/in"},"target":{"uri":"/out"}}`)
		for _, line := range []string{"history /out", "why /out", "trace /out", "runs"} {
			r := s.run(strings.Fields(line)...)
			words := strings.NewReplacer("@", " ", ",", " ", "\n", " ").Replace(r.stdout)
			if !strings.Contains(words, " "+want+" ") {
				t.Errorf("etlog %s: %v\nwant the version %s", line, r, want)
			}
		}
	}
}
