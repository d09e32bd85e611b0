package sqlite_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestConformance(t *testing.T) { tabletest.Conformance(t, tabletest.SQLite) }

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "etlog.db") }

func open(t testing.TB, path string) *sqlite.DB {
	t.Helper()
	db, err := sqlite.Open(path)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, db.Close()) })
	return db
}

// raw opens path as any other program would.
func raw(t testing.TB, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, db.Close()) })
	return db
}

// batch returns n items of one partition with scattered keys.
func batch(partition string, n, size int) []table.Item {
	items, data := make([]table.Item, n), bytes.Repeat([]byte{'x'}, size)
	for i := range items {
		items[i] = table.Item{Key: table.Key{Table: table.Targets, Partition: partition, Sort: fmt.Sprintf("%016x", rand.Uint64())}, Data: data}
	}
	return items
}

func count(ctx context.Context, r table.Reader, partition string) (n int, err error) {
	for _, err := range table.Scan(ctx, r, table.Range{Table: table.Targets, Partition: partition}) {
		if err != nil {
			return 0, err
		}
		n++
	}
	return n, nil
}

func wantCount(t *testing.T, r table.Reader, partition string, want int) {
	t.Helper()
	if got, err := count(t.Context(), r, partition); got != want || err != nil {
		t.Errorf("partition %s has %d items (error %v), want %d", partition, got, err, want)
	}
}

func fileSize(t testing.TB, path string) int64 {
	t.Helper()
	file, err := os.Stat(path)
	must.Succeed(t, err)
	return file.Size()
}

func TestOddPaths(t *testing.T) {
	for _, name := range []string{"a b.db", "what?mode=ro", "#1.db", "100%25.db", "file:x.db", ":memory:", "ü.db"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			db := open(t, name)
			must.Succeed(t, db.Put(t.Context(), batch("p", 3, 10)))
			must.Succeed(t, db.Close())
			files, _ := os.ReadDir(".")
			if len(files) != 1 || files[0].Name() != name {
				t.Errorf("the folder holds %v, want only %s", files, name)
			}
			wantCount(t, open(t, name), "p", 3)
		})
	}
}

func TestBadPaths(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{
		"":                               "the path is empty",
		dir:                              "it is a folder",
		filepath.Join(dir, "no", "x.db"): "the folder " + filepath.Join(dir, "no") + " does not exist",
	} {
		if _, err := sqlite.Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q) returned %v, want %q", path, err, want)
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	const foreign = "not an etlog database"
	for name, test := range map[string]struct{ text, sql, want string }{
		"text":           {text: strings.Repeat("id,name\n", 100), want: foreign},
		"short text":     {text: "{}\n", want: foreign},
		"one byte":       {text: "\n", want: foreign},
		"database":       {sql: "CREATE TABLE items (x)", want: foreign},
		"WAL database":   {sql: "PRAGMA journal_mode = WAL; CREATE TABLE notes (x)", want: foreign},
		"without tables": {sql: "PRAGMA user_version = 3", want: foreign},
		"newer layout":   {sql: "PRAGMA application_id = 0x65746c67; PRAGMA user_version = 3", want: "upgrade etlog"},
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t)
			must.Succeed(t, os.WriteFile(path, []byte(test.text), 0o600))
			if test.sql != "" {
				other := raw(t, path)
				_, err := other.Exec(test.sql)
				must.Succeed(t, errors.Join(err, other.Close()))
			}
			before, _ := os.ReadFile(path)
			if _, err := sqlite.Open(path); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("Open returned %v, want %q", err, test.want)
			}
			after, _ := os.ReadFile(path)
			files, _ := os.ReadDir(filepath.Dir(path))
			if !bytes.Equal(before, after) || len(files) != 1 {
				t.Errorf("the file changed, or is not alone: %v", files)
			}
		})
	}
}

func TestProcessesCreateAndWriteAtOnce(t *testing.T) {
	const processes, writes, variable = 8, 10, "SQLITE_TEST_SHARED_FILE"
	path := os.Getenv(variable)
	if path != "" {
		_, _ = os.Stdin.Read(make([]byte, 1)) // the starting signal
		db := open(t, path)
		for range writes {
			must.Succeed(t, db.Put(t.Context(), batch("p", 5, 100)))
		}
		return
	}
	path = tempPath(t)
	signal, start, err := os.Pipe()
	must.Succeed(t, err)
	defer signal.Close()
	var group errgroup.Group
	for range processes {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.Stdin, cmd.Stdout = append(os.Environ(), variable+"="+path), signal, t.Output()
		must.Succeed(t, cmd.Start())
		group.Go(cmd.Wait)
	}
	must.Succeed(t, errors.Join(start.Close(), group.Wait()))
	wantCount(t, open(t, path), "p", processes*writes*5)
}

func TestLockedFileIsBusy(t *testing.T) {
	path := tempPath(t)
	db, err := sqlite.OpenWithPatience(path, 50*time.Millisecond)
	must.Succeed(t, err)
	defer db.Close()
	other, err := raw(t, path+"?_txlock=immediate").Begin()
	must.Succeed(t, err)

	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			if err := db.Put(t.Context(), batch("p", 1, 1)); !errors.Is(err, table.ErrBusy) {
				return fmt.Errorf("want ErrBusy, got: %w", err)
			}
			return nil
		})
	}
	must.Succeed(t, group.Wait())
	wantCount(t, open(t, path), "p", 0) // opening and reading need no lock

	must.Succeed(t, other.Rollback())
	must.Succeed(t, db.Put(t.Context(), batch("p", 1, 1)))
	wantCount(t, db, "p", 1)
}

func TestViewsAreSnapshotsAndNeverBlock(t *testing.T) {
	const views = 64
	db, ctx := open(t, tempPath(t)), t.Context()
	var reading, done sync.WaitGroup
	reading.Add(views)
	for range views {
		done.Go(func() {
			err := db.View(ctx, func(r table.Reader) error {
				wantCount(t, r, "p", 0)
				reading.Done()
				reading.Wait()
				err := db.Put(ctx, batch("p", 1, 1))
				outside, _ := count(ctx, db, "p")
				if outside == 0 {
					t.Error("a read outside the View misses the write")
				}
				wantCount(t, r, "p", 0)
				return err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	wantCount(t, db, "p", views)
}

func TestACommitWaitsForTheDisk(t *testing.T) {
	db := open(t, tempPath(t))
	for name, want := range map[string]int{"synchronous": 2, "fullfsync": 1} {
		if got := must.Value(db.WriterPragma(name)); got != want {
			t.Errorf("%s is %d, want %d", name, got, want)
		}
	}
}

func TestWritesTogetherShowAllAtOnceOrNever(t *testing.T) {
	db := open(t, tempPath(t))
	stop := errors.New("stop")
	for _, outcome := range []error{stop, nil} {
		var ended context.Context
		err := db.Together(t.Context(), func(ctx context.Context) error {
			ended = context.WithoutCancel(ctx)
			must.Succeed(t, db.Put(ctx, batch("p", 2, 1)))
			must.Succeed(t, db.Put(ctx, batch("p", 3, 1)))
			wantCount(t, db, "p", 0)
			return outcome
		})
		if !errors.Is(err, outcome) {
			t.Errorf("Together returned %v, want %v", err, outcome)
		}
		if db.Put(ended, batch("p", 1, 1)) == nil {
			t.Error("a write after the end was acknowledged")
		}
	}
	wantCount(t, db, "p", 5)
}

func TestCallsTogetherSeeEveryEarlierWriteThatWasCommitted(t *testing.T) {
	path, stop := tempPath(t), errors.New("stop")
	db, other := open(t, path), open(t, path)
	random := rand.New(rand.NewPCG(1, 0))
	keys := table.Keys(batch("p", 3, 1))
	write := func(ctx context.Context, to table.DB) (err error) {
		item := table.Item{Key: keys[random.IntN(len(keys))], Version: random.Int64N(2), Data: fmt.Append(nil, random.Int())}
		switch random.IntN(3) {
		case 0:
			return to.Put(ctx, []table.Item{item})
		case 1:
			_, err = to.Swap(ctx, []table.Item{item})
			return err
		}
		return to.Delete(ctx, []table.Key{item.Key})
	}
	ways := []func() error{
		func() error { return write(t.Context(), db) },
		func() error { return write(t.Context(), other) },
		func() error {
			return db.Together(t.Context(), func(ctx context.Context) error { return write(ctx, db) })
		},
		func() error {
			return db.Together(t.Context(), func(ctx context.Context) error { return errors.Join(write(ctx, db), stop) })
		},
	}
	for step := range 200 {
		if err := ways[random.IntN(len(ways))](); !errors.Is(err, stop) {
			must.Succeed(t, err)
		}
		want := must.Value(table.Find(t.Context(), other, keys, true))
		must.Succeed(t, db.Together(t.Context(), func(ctx context.Context) error {
			got, err := table.Find(ctx, db, keys, true)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("step %d: got %v, want %v", step, got, want)
			}
			return err
		}))
	}
}

func TestInterruptedPutWritesAllOrNothing(t *testing.T) {
	db := open(t, tempPath(t))
	for wait := range 20 {
		partition := fmt.Sprint(wait)
		items := batch(partition, 2000, 100)
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(wait)*time.Millisecond)
		err := db.Put(ctx, items)
		cancel()
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		n, countErr := count(t.Context(), db, partition)
		if countErr != nil || n != len(items) && (n != 0 || err == nil) {
			t.Fatalf("Put returned %v and left %d items (error %v)", err, n, countErr)
		}
	}
}

func TestLogStaysShortUnderOverlappingViews(t *testing.T) {
	path := tempPath(t)
	db := open(t, path)
	var views errgroup.Group
	for range 3 * sqlite.WALSlack / (4 << 20) {
		// Each write starts under a new View, so one is always open.
		started := make(chan error, 1)
		views.Go(func() error {
			return db.View(t.Context(), func(r table.Reader) error {
				_, err := count(t.Context(), r, "none")
				started <- err
				time.Sleep(300 * time.Millisecond)
				return nil
			})
		})
		must.Succeed(t, <-started)
		must.Succeed(t, db.Put(t.Context(), batch("p", 100, 40<<10)))
		size := fileSize(t, path+"-wal")
		if size > 5*sqlite.WALSlack/2 {
			t.Fatalf("the log has grown to %d MB", size>>20)
		}
	}
	must.Succeed(t, views.Wait())
}

func TestDeletedItemsFreeTheirSpace(t *testing.T) {
	const items, size = 200, 20 << 10
	path := tempPath(t)
	db := open(t, path)
	written := batch("p", 5*items, size)
	must.Succeed(t, db.Put(t.Context(), written))
	must.Succeed(t, db.Delete(t.Context(), table.Keys(written[:4*items])))
	wantCount(t, db, "p", items)
	must.Succeed(t, db.Close())
	got := fileSize(t, path)
	if got > items*size*11/10 {
		t.Errorf("%d bytes of data take %d", items*size, got)
	}
}

func TestReadsSeekAndNeverSort(t *testing.T) {
	path := tempPath(t)
	open(t, path)
	for _, query := range sqlite.ReadQueries {
		args := slices.Repeat([]any{"x"}, strings.Count(query, "?"))
		rows, err := raw(t, path).Query("EXPLAIN QUERY PLAN "+query, args...)
		must.Succeed(t, err)
		var plan string
		for rows.Next() {
			var step string
			must.Succeed(t, rows.Scan(new(int), new(int), new(int), &step))
			plan += step
		}
		must.Succeed(t, rows.Err())
		seeks := strings.Contains(plan, "sort=?") || strings.Contains(plan, ">") && strings.Contains(plan, "<")
		if !seeks || strings.Contains(plan, "TEMP B-TREE") {
			t.Errorf("%s\nruns as %s", query, plan)
		}
	}
}

func BenchmarkPut(b *testing.B) {
	for _, shape := range []struct{ items, size int }{{5, 100}, {5000, 100}, {500, 2 << 10}, {50, 40 << 10}} {
		b.Run(fmt.Sprintf("%dx%dB", shape.items, shape.size), func(b *testing.B) {
			path := tempPath(b)
			db := open(b, path)
			for b.Loop() {
				must.Succeed(b, db.Put(b.Context(), batch("p", shape.items, shape.size)))
			}
			must.Succeed(b, db.Close())
			total := float64(b.N * shape.items)
			b.ReportMetric(total/b.Elapsed().Seconds(), "items/s")
			b.ReportMetric(float64(fileSize(b, path))/total, "disk-B/item")
		})
	}
}

// BenchmarkChurn writes items of 100 B to 40 KB, most of them small, and later deletes half.
func BenchmarkChurn(b *testing.B) {
	path := tempPath(b)
	db := open(b, path)
	var doomed []table.Key
	kept, data := 0, make([]byte, 40_000)
	for b.Loop() {
		items := batch("p", 200, 0)
		for i := range items {
			items[i].Data = data[:int(100*math.Pow(400, rand.Float64()))]
			if i%2 == 0 {
				doomed = append(doomed, items[i].Key)
			} else {
				kept += items[i].Size()
			}
		}
		must.Succeed(b, db.Put(b.Context(), items))
	}
	start := time.Now()
	for keys := range slices.Chunk(doomed, 1000) {
		must.Succeed(b, db.Delete(b.Context(), keys))
	}
	b.ReportMetric(float64(len(doomed))/time.Since(start).Seconds(), "deletes/s")
	must.Succeed(b, db.Close())
	b.ReportMetric(float64(fileSize(b, path))/float64(kept), "disk/data")
}

func TestScrubbingOutlastsTheCheckpointsOfAnotherProcess(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	db, other := open(t, path), raw(t, path)
	must.Succeed(t, db.Put(t.Context(), []table.Item{{Key: table.Key{Table: table.Catalog, Partition: "p", Sort: "s"}, Data: make([]byte, 300<<10)}}))
	ctx, stop := context.WithCancel(t.Context())
	var checkpoints sync.WaitGroup
	checkpoints.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Microsecond) {
			_, _ = other.ExecContext(t.Context(), `PRAGMA wal_checkpoint(PASSIVE)`) // it may find the log in use
		}
	})
	for range 30 {
		if err := db.Scrub(t.Context()); err != nil {
			t.Error(err)
		}
	}
	stop()
	checkpoints.Wait()
}
