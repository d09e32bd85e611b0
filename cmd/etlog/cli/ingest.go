package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/clients/render"
	"etlog/shared/ingest"
	"etlog/shared/upkeep"
)

func (a *app) logCommands() []*cobra.Command {
	return []*cobra.Command{
		a.ingestCommand(),
		a.pipeCommand(),
		a.oozieCommand(),
		a.stateCommand(),
	}
}

// formats lists what ingest reads, the default first.
func formats() []format {
	return []format{
		etlogFormat(),
		openLineageFormat(),
		singerFormat(),
		recordsFormat(),
		avroFormat(),
		oozieFormat(),
		sqlFormat(false),
		dbtFormat(),
	}
}

func (a *app) ingestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ingest FILE|DIR|-...", Short: "Log the lineage in files or standard input",
		Args: someArguments("name files or folders, or - for standard input"),
		Long: `Log the lineage in files, folders or standard input (-). JSON may be gzipped.

What is valid is stored, and the rest is reported and kept as rejects. Ingesting a file again changes nothing.`,
		Example: `  etlog ingest transactions.jsonl
  etlog ingest --url https://etlog.example.com logs/
  etlog ingest --format sql --database postgres://dw/shop models/
  ./load.py | etlog ingest --queue "$QUEUE" -`,
	}
	chosen := formatChoice(cmd, formats())
	queue := queueFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "print the transactions as JSON Lines, and log nothing")
	cmd.RunE = runs(func(ctx context.Context, paths []string) error {
		// Garbage must not take ingest past 256 MB. Up to here, collecting less often is faster.
		defer debug.SetGCPercent(debug.SetGCPercent(800))
		defer ingest.LimitMemory(160 << 20)()
		f, err := chosen(paths)
		if err != nil {
			return err
		}
		if *dryRun {
			return a.dryRun(ctx, f, paths)
		}
		return a.ingest(ctx, f, paths, *queue)
	})
	return cmd
}

func (a *app) ingest(ctx context.Context, f format, paths []string, queueURL string) error {
	report := a.newReport(queueURL)
	err := a.read(ctx, f, paths, func() (*sender, error) {
		to, err := a.destination(ctx, queueURL)
		if err != nil {
			return nil, err
		}
		return &sender{etlog.NewBatcher(ctx, to, etlog.BatchOptions{Report: report.add}), to.MaxBody, report}, nil
	})
	if err != nil {
		return err
	}
	if err := a.compactLogged(ctx); err != nil {
		return err
	}
	return report.finish()
}

// read gives some paths to a format. It opens the sender only once the flags and the paths are known to be good.
func (a *app) read(ctx context.Context, f format, paths []string, open func() (*sender, error)) error {
	read, err := f.start()
	if err != nil {
		return usageError{err}
	}
	inputs, err := a.inputs(paths, f.extensions)
	if err != nil {
		return err
	}
	s, err := open()
	if err != nil {
		return err
	}
	bar := a.progress(inputs)
	defer bar.Close()
	s.report.before = func() { _ = bar.Clear() } // a bar that cannot be drawn harms nothing
	send := func(in input) error {
		if f.extensions == nil {
			return read(ctx, s, in, nil)
		}
		file, err := a.open(in)
		if err != nil {
			return err
		}
		defer file.Close()
		return read(ctx, s, in, bufio.NewReaderSize(io.TeeReader(file, bar), bufferFor(in)))
	}
	for _, in := range inputs {
		if err = send(in); err != nil {
			break
		}
	}
	if err == nil && f.finish != nil {
		err = f.finish(s)
	}
	// A fault of the log comes first, since it may be what stopped the reader.
	err = cmp.Or(s.Close(), err)
	if _, usage := errors.AsType[usageError](err); err != nil && !usage && s.report.accepted > 0 && !s.report.dryRun {
		err = fmt.Errorf("%w\n%s %s before that. It is safe to ingest the same input again",
			err, s.report.verb, render.Plural(s.report.accepted, s.report.noun))
	}
	return err
}

// compactLogged compacts the database if the command wrote straight to it. A service does that itself.
func (a *app) compactLogged(ctx context.Context) error {
	if a.db == nil {
		return nil
	}
	if _, err := upkeep.Run(ctx, a.db, a.db.Grace()); err != nil {
		return fmt.Errorf("all is stored, but compacting failed: %w", err)
	}
	return nil
}

// bufferFor spares a folder of small files a large buffer for each.
func bufferFor(in input) int {
	const most = 256 << 10
	if in.size < 0 {
		return most
	}
	return int(min(in.size+bytes.MinRead*8, most))
}
