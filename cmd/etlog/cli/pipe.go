package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/shared/ingest"
)

func (a *app) pipeCommand() *cobra.Command {
	return group("pipe", "Copy standard input to standard output, and log its lineage",
		a.pipeOf(singerFormat(), `  tap-crm --state <(etlog state get crm) |
    etlog pipe singer --source 'postgres://crm/app.public.[[ .stream ]]' --target 'postgres://dw/dw.raw.[[ .stream ]]' |
    target-postgres | etlog state commit crm`),
		a.pipeOf(recordsFormat(), `  ./extract | etlog pipe records --source postgres://db/app.public.users --key id \
    --target 's3://exports/users_[[ .__METADATA__region ]].json' | ./load`))
}

func (a *app) pipeOf(f format, example string) *cobra.Command {
	cmd := &cobra.Command{
		Use: f.name, Short: "Pass on " + f.about, Args: cobra.NoArgs, Example: example,
		Long: "Copy " + f.about + ` from standard input to standard output, and log a transaction for each record.

The data passes unchanged, whatever it holds. While the log cannot be reached, lineage waits in a spool
($ETLOG_SPOOL, or ~/.local/state/etlog/spool), and the next run sends it.`,
	}
	cmd.Flags().AddFlagSet(f.flags)
	cmd.Flag("run").Usage += " (default: a new one)"
	queue := queueFlag(cmd)
	cmd.RunE = runs(func(ctx context.Context, _ []string) error {
		if run := cmd.Flag("run").Value; run.String() == "" {
			_ = run.Set(time.Now().UTC().Format("20060102T150405Z-") + strings.ToLower(rand.Text()[:8])) // any text will do
		}
		read, err := f.start()
		if err != nil {
			return usageError{err}
		}
		to, err := a.lateDestination(*queue)
		if err != nil {
			return err
		}
		return a.pipe(ctx, read, to, &pipeReport{report: a.newReport(*queue), spool: etlog.DefaultSpool()})
	})
	return cmd
}

// pipeMemory is where garbage is collected sooner, since a pipe shares its machine with the job.
const pipeMemory = 48 << 20

// pipe fails only if the data was cut short or lineage was lost. Rejects and a log that is away must not fail a load.
func (a *app) pipe(ctx context.Context, read reader, to etlog.Destination, report *pipeReport) error {
	signal.Ignore(syscall.SIGPIPE) // or the runtime ends the process when its output is closed
	defer ingest.LimitMemory(pipeMemory)()
	logging, cancel := etlog.Outlast(ctx)
	defer cancel()

	options := etlog.BatchOptions{Spool: report.spool, Linger: time.Second, Report: report.add}
	s := &sender{etlog.NewBatcher(logging, to, options), to.MaxBody, report.report}
	copied, copies := io.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- relay(ctx, a.stdin, a.stdout, copies) }()

	err := read(logging, s, input{path: standardInput, size: -1}, copied)
	_ = copied.Close()
	if err != nil && !errors.Is(err, errCutShort) && ctx.Err() == nil {
		report.say("the rest of the data passes without lineage: %v", err)
	}
	dataErr := <-ended
	if errors.Is(dataErr, syscall.EPIPE) || errors.Is(dataErr, io.ErrClosedPipe) {
		report.say("the next stage closed the pipe") // and it is for that stage to say whether it failed
		dataErr = nil
	}

	lost := s.Close()
	if lost != nil {
		lost = fmt.Errorf("lineage was lost: %w", lost)
	}
	for _, folder := range etlog.OtherSpools(report.spool, to.Log) {
		report.say("lineage waits in %s for another log, or other AWS settings: if it belongs here, `etlog ingest` that folder and delete it", folder)
	}
	if report.finish(); report.fault == nil && ctx.Err() == nil {
		if err := a.compactLogged(ctx); err != nil {
			report.say("%v", err)
		}
	}
	return errors.Join(dataErr, lost)
}
