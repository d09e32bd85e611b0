package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"etlog/cmd/etlog/render"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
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
  ./load.py | etlog ingest --queue "$QUEUE" -`,
	}
	chosen := formatChoice(cmd, formats())
	queue := queueFlag(cmd)
	cmd.RunE = runs(func(ctx context.Context, paths []string) error {
		// Garbage must not take ingest past 256 MB. Up to here, collecting less often is faster.
		defer limitMemory(160 << 20)()
		f, err := chosen(paths)
		if err != nil {
			return err
		}
		read, err := f.start()
		if err != nil {
			return usageError{err}
		}
		inputs, err := a.inputs(paths, f.extensions)
		if err != nil {
			return err
		}
		to, err := a.destination(ctx, *queue)
		if err != nil {
			return err
		}
		report := a.newReport(*queue)
		s := &sender{etlog.NewBatcher(ctx, to, etlog.BatchOptions{Report: report.add}), to.MaxBody, report}
		if err := a.ingest(ctx, s, f, read, inputs); err != nil {
			return err
		}
		if err := a.compactLogged(ctx); err != nil {
			return err
		}
		return report.finish()
	})
	return cmd
}

func (a *app) ingest(ctx context.Context, s *sender, f format, read reader, inputs []input) error {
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
		return read(ctx, s, in, bufio.NewReaderSize(io.TeeReader(file, bar), 256<<10))
	}
	var err error
	for _, in := range inputs {
		if err = send(in); err != nil {
			break
		}
	}
	// A fault of the log comes first, since it may be what stopped the reader.
	err = cmp.Or(s.Close(), err)
	if _, usage := errors.AsType[usageError](err); err != nil && !usage && s.report.accepted > 0 {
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

// limitMemory lowers the collector's limit until restore is called. A lower GOMEMLIMIT stands.
func limitMemory(most int64) (restore func()) {
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, most))
	return func() { debug.SetMemoryLimit(before) }
}
