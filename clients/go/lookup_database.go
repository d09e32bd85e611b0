package etlog

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"etlog/shared/lineage/secret"
)

// Command returns a Database's Query that runs a shell command, such as `psql -X --csv dw`.
// The command gets the statement on its standard input, and must print CSV with a header.
func Command(command string) func(context.Context, string) ([][]string, error) {
	return func(ctx context.Context, statement string) ([][]string, error) {
		cmd := exec.CommandContext(ctx, "sh", "-c", command)
		if runtime.GOOS == "windows" {
			cmd = exec.CommandContext(ctx, "cmd", "/C", command)
		}
		stdout, stderr := &boundedBuffer{room: 16 << 20}, &boundedBuffer{room: 1 << 20}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(statement+";\n"), stdout, stderr
		cmd.WaitDelay = time.Second // its children may keep the pipes open
		err := cmd.Run()
		complaint, _, _ := strings.Cut(strings.TrimSpace(secret.Scrub(stderr.text.String())), "\n")
		switch {
		case stdout.room < 0:
			return nil, errOutputTooLong
		case complaint != "" && (err != nil || stdout.text.Len() == 0): // psql reports a failed statement only so
			return nil, fmt.Errorf("%.500s", complaint)
		case err != nil:
			return nil, err
		}
		table, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(stdout.text.Bytes(), []byte("\ufeff")))).ReadAll()
		if err != nil {
			return nil, fmt.Errorf("it printed no CSV: %w", err)
		}
		return table, nil
	}
}

var errOutputTooLong = errors.New("it printed more than 16 MB")

type boundedBuffer struct {
	text bytes.Buffer
	room int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.room -= len(p)
	if b.room < 0 {
		return 0, errOutputTooLong
	}
	return b.text.Write(p)
}

// SQL returns a Database's Query that uses a connection of the program's own.
func SQL(db *sql.DB) func(context.Context, string) ([][]string, error) {
	return func(ctx context.Context, statement string) ([][]string, error) {
		rows, err := db.QueryContext(ctx, statement)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		header, err := rows.Columns()
		if err != nil {
			return nil, err
		}
		table := [][]string{header}
		values, targets := make([]sql.NullString, len(header)), make([]any, len(header))
		for i := range values {
			targets[i] = &values[i]
		}
		for rows.Next() {
			if err := rows.Scan(targets...); err != nil {
				return nil, err
			}
			row := make([]string, len(values))
			for i, value := range values {
				row[i] = value.String
			}
			table = append(table, row)
		}
		return table, rows.Err()
	}
}
