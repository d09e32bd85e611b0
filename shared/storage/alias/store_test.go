package alias_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"etlog/shared/storage/alias"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

const (
	primary = "postgres://db:5432/app.public.users"
	replica = "postgres://replica:5432/app.public.users"
	files   = "s3://lake/users"
)

// failingPut fails one Put, counted from 1.
type failingPut struct {
	table.DB
	left int
}

func (db *failingPut) Put(ctx context.Context, items []table.Item) error {
	db.left--
	if db.left == 0 {
		return table.ErrBusy
	}
	return db.DB.Put(ctx, items)
}

// mainName answers as a process does that has read the aliases before.
func mainName(t *testing.T, db table.DB, name string) string {
	t.Helper()
	return must.Value(alias.Read(t.Context(), db)).Main(name)
}

func TestARemovalThatFailsAtAnyWriteCanBeRepeated(t *testing.T) {
	for failing := 1; failing <= 3; failing++ {
		db := tabletest.SQLite(t)
		must.Value(alias.Add(t.Context(), db, replica, primary))
		if mainName(t, db, replica) != primary {
			t.Fatal("the alias does not apply")
		}
		if _, err := alias.Remove(t.Context(), &failingPut{db, failing}, replica); !errors.Is(err, table.ErrBusy) {
			t.Fatalf("write %d: %v", failing, err)
		}
		removed, err := alias.Remove(t.Context(), db, replica)
		if err != nil || len(removed) != 1 || mainName(t, db, replica) != replica {
			t.Errorf("after write %d failed, a retry removed %v with error %v, and answers show %s", failing, removed, err, mainName(t, db, replica))
		}
		if _, err := alias.Remove(t.Context(), db, replica); !errors.Is(err, alias.ErrInvalid) {
			t.Errorf("removing what is gone gave %v", err)
		}
	}
}

func TestARemovedSymlinkStaysRemoved(t *testing.T) {
	db := tabletest.SQLite(t)
	link := [][2]string{{files, primary}}
	must.Succeed(t, alias.Link(t.Context(), db, link))
	if mainName(t, db, files) != primary {
		t.Fatal("the table is not the main name of its files")
	}
	must.Value(alias.Remove(t.Context(), db, files))
	must.Succeed(t, alias.Link(t.Context(), db, link))
	if mainName(t, db, files) != files {
		t.Error("the next event brought the symlink back")
	}
}

func TestAnAliasCoversWhatLiesBelowIt(t *testing.T) {
	db := tabletest.SQLite(t)
	must.Value(alias.Add(t.Context(), db, "postgres://replica", "postgres://db"))
	names := must.Value(alias.Read(t.Context(), db)).Names(primary)
	if !slices.Equal(names, []string{primary, replica}) {
		t.Errorf("the names are %v", names)
	}
	if _, err := alias.Add(t.Context(), db, "postgres://db", "postgres://replica"); !errors.Is(err, alias.ErrInvalid) {
		t.Errorf("a circle gave %v", err)
	}
}

func TestAProposalJoinsNothingUntilItIsLinked(t *testing.T) {
	db := tabletest.SQLite(t)
	pair := [][2]string{{replica, primary}}
	proposals := func() int { return len(must.Value(alias.Proposals(t.Context(), db))) }
	must.Succeed(t, alias.Propose(t.Context(), db, pair))
	if mainName(t, db, replica) != replica || proposals() != 1 {
		t.Errorf("after a proposal, answers show %s, and there are %d proposals", mainName(t, db, replica), proposals())
	}
	must.Succeed(t, alias.Link(t.Context(), db, pair))
	must.Succeed(t, alias.Propose(t.Context(), db, pair))
	if mainName(t, db, replica) != primary || proposals() != 0 {
		t.Errorf("after a link, answers show %s, and there are %d proposals", mainName(t, db, replica), proposals())
	}
}
