// Command scenarios holds those that both clients must pass. ../scenarios.py is the twin.
package main

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	etlog "etlog/clients/go"
	"etlog/clients/go/queue"
	"etlog/shared/testing/must"
)

const users, orders, out = "postgres://db/app.public.users", "postgres://db/app.public.orders", "postgres://db/app.public.out"

var (
	ctx  = context.Background()
	load = etlog.Job{Source: "users.csv", Target: out}
)

func main() {
	map[string]func(){
		"shapes": shapes, "keys": keys, "rejects": rejects, "failure": failure, "nothing": nothing,
		"threads": threads, "noise": noise, "steps": steps, "ask": ask,
	}[os.Args[1]]()
}

func with(job etlog.Job, work func(*etlog.Run)) *etlog.Run {
	url := os.Getenv("ETLOG_QUEUE")
	if url != "" {
		job.To = must.Value(queue.Open(ctx, url))
	}
	run := etlog.Start(ctx, job)
	defer run.End(nil)
	work(run)
	return run
}

func id(value any) etlog.Key { return etlog.Key{"id": value} }

func shapes() {
	with(etlog.Job{Source: "users.csv", Target: out, Columns: etlog.Columns{"email": {4}}}, func(run *etlog.Run) {
		run.Row(etlog.Line(5), id(1))
		run.Log(etlog.Write{From: etlog.Lines{First: 6, Last: 7}, To: id(2), Action: "merge"})
		run.Log(etlog.Write{From: etlog.Line(8), To: id(3), Column: "name", Inputs: []any{2, 3}, Value: "Ada"})
		run.Delete(etlog.Line(9), id(4))
	})
	with(etlog.Job{Source: users, Target: out, Columns: etlog.Copied("email"), Action: "upsert"}, func(run *etlog.Run) {
		run.Row(id(7), id(5))
		run.Row(etlog.Many{id(7), id(8)}, id(6))
	})
	columns := etlog.Columns{"total": {etlog.Field{Source: 1, Column: "cents"}}, "email": {etlog.Field{Source: 0, Column: "email"}}}
	with(etlog.Job{Sources: []string{users, orders}, Target: out, Columns: columns}, func(run *etlog.Run) {
		run.Row(etlog.Many{id(7), id(70)}, id(7))
		run.Row(etlog.Many{etlog.Many{}, etlog.Many{id(70), id(71)}}, id(8))
	})
	with(etlog.Job{Source: "redis://cache", Target: out}, func(run *etlog.Run) { run.Row(etlog.Entry("user:7"), id(9)) })
	with(etlog.Job{Source: users, Target: out}, (*etlog.Run).Whole)
	with(etlog.Job{Source: users, Target: "out.csv"}, func(run *etlog.Run) { run.Row(id(7), etlog.Line(2)) })
	with(etlog.Job{Source: etlog.Store{"uri": "book.xlsx", "sheet": "Q1"}.String(), Target: "mongodb://mongo/app.out"}, func(run *etlog.Run) {
		run.Log(etlog.Write{From: etlog.Line(3), To: etlog.Key{"_id": "a"}, Column: "address/city"})
	})
}

func keys() {
	moment := sql.NullTime{Time: time.Date(2024, 3, 5, 3, 0, 0, 5e8, time.FixedZone("", 3600)), Valid: true}
	with(etlog.Job{Target: out}, func(run *etlog.Run) {
		for _, key := range []any{
			uint64(math.MaxUint64), int64(math.MinInt64), uuid.UUID{15: 38}, json.Number("0.10"), 38.0, 0.5, moment, []byte{0, 255}, "é\"\n", true,
			float64(1<<53 + 2), 1e22, 1e-7, math.Copysign(0, -1), 1e100, []any{moment.Time, []byte{1}, math.NaN()},
		} {
			run.Row(nil, id(key))
		}
	})
}

func rejects() {
	summary := with(load, func(run *etlog.Run) {
		run.Row(etlog.Line(2), id(1))
		run.Row(etlog.Line(0), id(2))
		run.Row(etlog.Line(4), id(make(chan int)))
		run.Log(etlog.Write{From: etlog.Line(5), To: id(4), Value: strings.Repeat("x", 3<<20)})
		run.Row(etlog.Line(6), id(2))
	}).Summary()
	var rows []string
	for _, r := range summary.Rejects {
		rows = append(rows, strconv.Itoa(r.Line))
	}
	fmt.Printf("%d [%s]\n", summary.Rows, strings.Join(rows, ", "))
}

func failure() {
	with(load, func(run *etlog.Run) {
		run.Row(etlog.Line(2), id(1))
		panic("the job's own fault")
	})
}

func nothing() { with(load, func(*etlog.Run) {}) }

func threads() {
	with(load, func(run *etlog.Run) {
		var pool sync.WaitGroup
		for first := range 8 {
			pool.Go(func() {
				for i := first + 1; i <= 12_000; i += 8 {
					run.Row(etlog.Line(i+1), id(i))
				}
			})
		}
		pool.Wait()
	})
}

func noise() {
	seeded, value := rand.NewChaCha8([32]byte{}), make([]byte, 2_000)
	with(load, func(run *etlog.Run) {
		for i := 1; i <= 300; i++ {
			must.Value(seeded.Read(value))
			run.Log(etlog.Write{From: etlog.Line(i + 1), To: id(i), Value: value})
		}
	})
}

// steps logs as many more rows as each line of input says, and flushes if that says so.
func steps() {
	with(load, func(run *etlog.Run) {
		for input, i := bufio.NewScanner(os.Stdin), 0; input.Scan(); {
			count, then, _ := strings.Cut(input.Text(), " ")
			for range must.Value(strconv.Atoi(count)) {
				i++
				run.Row(etlog.Line(i+1), id(i))
			}
			if then == "flush" && run.Flush() != nil {
				fmt.Println("lost")
			} else {
				fmt.Println("done")
			}
		}
	})
}

func all[T any](items iter.Seq2[T, error]) (list []T) {
	for item, err := range items {
		list = append(list, must.Value(item, err))
	}
	return list
}

func ask() {
	client, table, row := etlog.FromEnv(), etlog.Selection{Dataset: out}, etlog.Selection{Dataset: out, Record: id(38)}
	for _, err := range client.History(ctx, etlog.Selection{Dataset: out + "s"}) {
		if problem, ok := errors.AsType[*etlog.Problem](err); ok {
			fmt.Println(problem.Status, problem.Suggestions[0])
		}
	}
	fmt.Println(len(all(client.History(ctx, table))), len(all(client.Records(ctx, table))))
	fmt.Println(all(client.Sources(ctx, row))[0]["line"])
	fmt.Println(all(client.Targets(ctx, etlog.Selection{Dataset: "users.csv", Record: etlog.Line(39)}))[0]["row"].(map[string]any)["id"])
	fmt.Println(all(client.Datasets(ctx, "postgres:", etlog.Selection{}))[0]["dataset"], len(all(client.Rejects(ctx, etlog.Selection{}))))
	run := all(client.Runs(ctx, etlog.Selection{More: url.Values{"status": {"complete"}}}))[0].Run
	row.Column = "email"
	if must.Value(client.Why(ctx, row)).Nodes[0].Writes[0].Run == run {
		fmt.Println("True")
	}
	down := must.Value(client.Trace(ctx, etlog.Selection{Dataset: "users.csv", More: url.Values{"direction": {"down"}}}))
	fmt.Println(len(down.Edges), must.Value(client.Impact(ctx, etlog.Selection{More: url.Values{"run": {run}}})).Plan[0].Writes[0])
}
