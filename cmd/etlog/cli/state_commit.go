package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"etlog/cmd/etlog/render"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/shared/formats/gzipped"
	"etlog/shared/formats/singer/state"
	"etlog/shared/ingest"
	"etlog/shared/query"
	"etlog/shared/storage/checkpoint"
)

func (a *app) commitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "commit NAME", Short: "Store the state that a target prints, as it arrives", Args: stateName,
		Long: `Store the state that a target prints, as it arrives on standard input.

Only what this run changed is stored. Bookmarks that it lacks, or repeats after another run
has moved them on, stay as they are. To set a state by hand, use --replace.`,
		Example: `  tap-crm --state <(etlog state get crm) | target-postgres | etlog state commit crm
  etlog state commit crm --replace < edited.json`,
	}
	version := cmd.Flags().String("version", "", "the script's `VERSION`, for rewind (default $ETLOG_SCRIPT_VERSION)")
	from := cmd.Flags().String("from", "", "the `FILE` of state that the tap was given, if it was fetched earlier")
	replace := cmd.Flags().Bool("replace", false, "make the stored state exactly this one")
	cmd.MarkFlagsMutuallyExclusive("from", "replace")
	cmd.RunE = runs(func(ctx context.Context, args []string) (err error) {
		c := &committer{app: a, query: url.Values{"name": args}, arrived: make(chan struct{}, 1)}
		c.query.Set("version", scriptVersion(*version))
		if *from != "" {
			given, err := a.readState(input{path: *from})
			if err != nil {
				return err
			}
			c.run.StartFrom(given)
		}
		if c.service, err = a.client(ctx, creating); err != nil {
			return err
		}
		if *replace {
			err = c.replace(ctx)
		} else {
			err = c.follow(ctx)
		}
		if err != nil {
			return err
		}
		return c.report()
	})
	return cmd
}

// A committer stores one run's states. It never makes the target wait: what arrives during one
// request goes into the next.
type committer struct {
	*app
	service *etlog.Client
	query   url.Values
	total   checkpoint.Result
	arrived chan struct{}

	mu  sync.Mutex // guards the rest, which read writes
	run state.Run
	// skipped is the most telling of the lines that gave no state.
	skipped *state.Skipped
	states  int
}

func (c *committer) replace(ctx context.Context) error {
	s, err := c.readState(input{path: standardInput})
	if err != nil {
		return err
	}
	c.query.Set("replace", "true")
	return c.post(ctx, "/v1/state", s.JSON())
}

func (c *committer) follow(ctx context.Context) error {
	const (
		// A signal reaches the whole pipeline, and the target then still prints what it has flushed.
		lastWords = 3 * time.Second
		retry     = 10 * time.Second
	)
	ended := make(chan error, 2)
	go func() { ended <- c.read() }()
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(lastWords, func() { ended <- errors.New("interrupted: the state that had arrived is stored") })
	})()
	ctx = context.WithoutCancel(ctx)

	failure := c.begin(ctx)
	for warned := false; ; {
		var again <-chan time.Time
		if failure != nil {
			if again = time.After(retry); !warned {
				warned = true
				c.notef("State cannot be stored for now, so it waits here: %v.", failure)
			}
		}
		select {
		case err := <-ended:
			return c.finish(ctx, err)
		case <-c.arrived:
		case <-again:
		}
		failure = c.flush(ctx)
	}
}

// begin notes the revision from which the tap starts too.
func (c *committer) begin(ctx context.Context) error {
	var newest query.List[checkpoint.Revision]
	err := c.service.Call(ctx, http.MethodGet, "/v1/state/log", url.Values{"name": c.query["name"], "limit": {"1"}}, nil, &newest)
	if len(newest.Items) > 0 {
		c.total.Revision = newest.Items[0].Revision
	}
	if err == nil {
		c.query.Set("base", strconv.FormatInt(c.total.Revision, 10))
	}
	return err
}

func (c *committer) read() error {
	text, err := ingest.Text(c.stdin)
	if err != nil {
		return err
	}
	for s, err := range state.Read(text) {
		skipped, ok := errors.AsType[*state.Skipped](err)
		if err != nil && !ok {
			return err
		}
		c.mu.Lock()
		if err == nil {
			c.run.Add(s)
			c.states++
		} else if c.skipped == nil || skipped.Cause != nil {
			c.skipped = skipped
		}
		c.mu.Unlock()
		select {
		case c.arrived <- struct{}{}:
		default:
		}
	}
	return nil
}

func (c *committer) flush(ctx context.Context) error {
	c.mu.Lock()
	update := c.run.Take()
	c.mu.Unlock()
	if len(update.Changes) == 0 {
		return nil
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(update)
	if err == nil {
		err = c.post(ctx, "/v1/state/changes", body.Bytes())
	}
	if err != nil {
		c.mu.Lock()
		c.run.PutBack(update)
		c.mu.Unlock()
	}
	return err
}

func (c *committer) post(ctx context.Context, route string, body []byte) error {
	if !c.service.Plain {
		body = gzipped.Compress(body)
	}
	receipt := checkpoint.Result{Revision: -1}
	if err := c.service.Call(ctx, http.MethodPost, route, c.query, body, &receipt); err != nil {
		return err
	} else if receipt.Revision < 0 {
		return errors.New("the service gave no receipt, so check its URL")
	}
	c.total = checkpoint.Result{
		Revision: receipt.Revision, Changed: c.total.Changed + receipt.Changed,
		Stale: c.total.Stale + receipt.Stale, Example: cmp.Or(c.total.Example, receipt.Example),
	}
	return nil
}

// finish stores what is left once the input has ended, with ended as its error.
func (c *committer) finish(ctx context.Context, ended error) error {
	err := c.flush(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil:
		return errors.Join(fmt.Errorf("the last state is not stored, so it is printed for a later commit: %w", err), c.printJSON(c.run.Last().JSON()))
	case c.skipped == nil:
	case c.states == 0:
		return errors.Join(ended, fmt.Errorf("the input holds no state, so nothing has changed: %w", c.skipped))
	case c.skipped.Cause != nil:
		c.notef("Skipped %v.", c.skipped)
	}
	return ended
}

func (c *committer) report() error {
	if c.json {
		return c.printJSON(c.total)
	}
	if c.total.Stale > 0 {
		c.notef("Ignored %s, such as %s. To go back on purpose, use --replace or `etlog state rewind`.",
			render.Plural(c.total.Stale, "outdated bookmark"), c.total.Example)
	}
	if c.total.Changed == 0 {
		c.notef("The state is unchanged.")
	} else {
		c.notef("Committed %s. The state is at revision %d.", render.Plural(c.total.Changed, "change"), c.total.Revision)
	}
	return nil
}
