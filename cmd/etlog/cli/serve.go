package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"etlog/clients/mcp"
	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/ingest"
	"etlog/shared/ingest/consumer"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/storage/table"
	"etlog/shared/upkeep"
)

func (a *app) operateCommands() []*cobra.Command {
	return []*cobra.Command{
		a.serveCommand(),
		a.initCommand(),
		a.keysCommand(),
		a.loginCommand(),
		a.logoutCommand(),
		a.aliasCommand(),
		a.compactCommand(),
		a.redriveCommand(),
	}
}

type service struct {
	addr, queue, buckets string
	requireKeys          bool
}

func (a *app) serveCommand() *cobra.Command {
	var s service
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the HTTP API and the explorer", Args: cobra.NoArgs,
		Long: `Serve the HTTP API and the explorer. Compaction and retention run in the background.

On a loopback address no keys are needed. On any other, every data route needs one.
With ETLOG_OIDC_ISSUER and ETLOG_OIDC_AUDIENCE it needs a key or a sign-in on loopback too.

With --queue it also stores the messages of an SQS queue, just as the ingest function does.`,
		Example: "  etlog serve\n  etlog serve --addr 0.0.0.0:4000 --db /var/lib/etlog/etlog.db\n" +
			`  etlog serve --queue "$QUEUE" --buckets landing`,
		RunE: runs(func(ctx context.Context, _ []string) error { return s.run(ctx, a) }),
	}
	cmd.Flags().StringVar(&s.addr, "addr", "127.0.0.1:4000", "the `ADDRESS` to listen on")
	cmd.Flags().BoolVar(&s.requireKeys, "require-keys", false, "require keys on loopback too, as behind a proxy")
	cmd.Flags().StringVar(&s.queue, "queue", "", "also drain the SQS queue with this `URL`")
	cmd.Flags().StringVar(&s.buckets, "buckets", "",
		"the S3 `BUCKETS` whose files messages may name, comma-separated (default $"+consumer.BucketsVariable+")")
	return cmd
}

// patience is shorter than the grace of compaction, which no question may outlast.
const patience = 25 * time.Second

func (s *service) run(ctx context.Context, a *app) error {
	if s.buckets != "" && s.queue == "" {
		return usagef("--buckets needs --queue")
	}
	signIn, err := access.ReadSignIn(os.Getenv)
	if err != nil {
		return err
	}
	ingest.LimitMemory(ingest.ServiceMemory)
	slog.SetDefault(slog.New(telemetry.NewLogHandler(a.stderr)))
	db, err := a.database(ctx, creating)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.addr)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --addr", err)
	}
	keyless := !s.requireKeys && signIn == nil && listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	server := &http.Server{
		Handler:           api.New(db, api.Options{Keyless: keyless, SignIn: signIn, Patience: patience, MCP: mcp.Handler}),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: patience, IdleTimeout: 2 * time.Minute,
	}
	a.notef("Serving on http://%s", listener.Addr())
	if !keyless {
		a.notef("Requests need a key: make one with `etlog keys create`.")
	}

	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	if s.queue != "" {
		tasks.Go(func() error { return s.drain(ctx, db) })
	}
	tasks.Go(func() error {
		keepCompact(ctx, db)
		finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		if err := server.Shutdown(finishing); err != nil {
			return err
		}
		return ingest.StoreDeferred(finishing, db)
	})
	return tasks.Wait()
}

func (s *service) drain(ctx context.Context, db table.DB) error {
	c, err := consumer.Open(ctx, db, s.queue, cmp.Or(s.buckets, os.Getenv(consumer.BucketsVariable)))
	if err != nil {
		return err
	}
	return c.Drain(ctx)
}

// keepCompact compacts every few seconds until the context ends.
func keepCompact(ctx context.Context, db table.DB) {
	for tick := time.Tick(2*time.Second + db.Grace()/4); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
			if _, err := upkeep.Run(ctx, db, db.Grace()); err != nil && ctx.Err() == nil {
				slog.Error("compaction failed", "error", err)
			}
		}
	}
}
