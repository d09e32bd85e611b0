package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/clients/go/inprocess"
	"etlog/cmd/etlog/login"
	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/database"
	"etlog/shared/storage/table"
)

// A connection is the way to the log: a service's URL, or the database itself.
type connection struct {
	url, location string
	db            table.DB         // once opened
	databases     []etlog.Database // for lookups
}

const defaultLocation = "etlog.db"

func (c *connection) flags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&c.location, "db", "", "the `LOG`: a SQLite file or dynamodb://PREFIX (default $ETLOG_DB, or "+defaultLocation+")")
	flags.StringVar(&c.url, "url", "", "the `URL` of a service to use instead, with the key in $ETLOG_KEY (default $ETLOG_URL)")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return checkAtMostOne(cmd, "db", "url") }
}

// Whether a command may create a SQLite file.
const (
	existing = false
	creating = true
)

// serviceURL is empty if the database is meant. A flag outranks the environment, and there a URL outranks a database.
func (c *connection) serviceURL() string {
	if c.location != "" {
		return ""
	}
	return cmp.Or(c.url, os.Getenv("ETLOG_URL"))
}

func (c *connection) databaseLocation() string {
	return cmp.Or(c.location, os.Getenv("ETLOG_DB"), defaultLocation)
}

// errNoLog tells of a SQLite file that nothing has created yet.
var errNoLog = errors.New("there is no log")

// client returns a client of the service, or else of the same handler over the database.
func (c *connection) client(ctx context.Context, create bool) (*etlog.Client, error) {
	if c.serviceURL() != "" {
		return c.remoteClient(ctx)
	}
	db, err := c.database(ctx, create)
	if err != nil {
		return nil, err
	}
	// No question may outlast the grace of compaction.
	client := inprocess.Client(api.New(db, api.Options{Keyless: true, Patience: db.Grace() / 2}))
	client.Databases = c.databases
	return client, nil
}

func keyOfEnvironment() string { return strings.TrimSpace(os.Getenv("ETLOG_KEY")) }

// remoteClient sends the key, or else the token that `etlog login` saved.
func (c *connection) remoteClient(ctx context.Context) (client *etlog.Client, err error) {
	client = &etlog.Client{URL: c.serviceURL(), Key: keyOfEnvironment(), Databases: c.databases}
	if client.Key == "" {
		client.HTTP, err = login.HTTPClient(ctx, client.URL)
	}
	return client, err
}

func (c *connection) database(ctx context.Context, create bool) (_ table.DB, err error) {
	if c.url != "" {
		return nil, usagef("this command works on the database itself: give --db instead of --url")
	}
	if c.db != nil {
		return c.db, nil
	}
	location := c.databaseLocation()
	if _, err := os.Stat(location); !create && errors.Is(err, fs.ErrNotExist) && !strings.Contains(location, "://") {
		return nil, fmt.Errorf("%w at %s: start one with `etlog ingest`, or name yours with --db or --url", errNoLog, location)
	}
	db, err := database.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	c.db = db
	err = catalog.Respell(ctx, db)
	if errors.Is(err, table.ErrNoTables) { // the command may be the one that creates them
		return db, nil
	}
	return db, err
}

// meantDatabase is for upkeep, which must not go to the default file when the environment names only a service.
func (c *connection) meantDatabase(ctx context.Context) (table.DB, error) {
	if os.Getenv("ETLOG_DB") != "" {
		return c.database(ctx, existing)
	}
	return c.ownDatabase(ctx)
}

// ownDatabase is for commands that destroy. They must not take a default database for the service that the environment names.
func (c *connection) ownDatabase(ctx context.Context) (table.DB, error) {
	if c.serviceURL() != "" {
		return nil, usagef("this command works on the database itself, not through a URL: name it with --db")
	}
	return c.database(ctx, existing)
}

func (c *connection) close() error {
	if c.db == nil {
		return nil
	}
	return c.db.Close()
}
