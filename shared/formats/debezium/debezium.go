// Package debezium reads Debezium's change envelope, in which a row's images `before` and `after` stand
// beside the operation `op` and the block `source`. The formats that carry it find those fields.
package debezium

import (
	"strconv"
	"strings"
	"time"

	"etlog/shared/formats/rows"
)

// The fields of an envelope.
const (
	Before = "before"
	After  = "after"
	Op     = "op"
	Source = "source"
	// Time is in both the envelope and its source. The source's is that of the change itself.
	Time = "ts_ms"
)

// An Operation is what an envelope says was done.
type Operation struct {
	Action string
	// Image is the field that holds the row, or empty if the operation has none.
	Image string
}

var operations = map[string]Operation{
	"c": {"insert", After},
	"r": {"upsert", After}, // a snapshot, which may be taken again
	"u": {"update", After},
	"d": {"delete", Before},
	"t": {Action: "truncate"},
	"m": {}, // a message, which changes no table
}

// OperationOf looks up the value of `op`.
func OperationOf(code string) (op Operation, ok bool) {
	op, ok = operations[code]
	return op, ok
}

var wholeDataset = rows.NewColumnSet(nil, nil)

// Apply gives a row the operation's action, and the first of some values of Time that is set.
func (op Operation) Apply(row *rows.Row, times ...string) {
	row.Action = op.Action
	if op.Image == "" {
		row.ColumnSet, row.Unsourced, row.Types = wholeDataset, true, ""
	}
	for _, text := range times {
		milliseconds, err := strconv.ParseInt(text, 10, 64)
		if err == nil && milliseconds > 0 {
			row.Time = time.UnixMilli(milliseconds)
			return
		}
	}
}

// Key takes the image off key columns that were given as after/id or before.id.
func Key(columns []string) (key []string) {
	for _, column := range columns {
		image, _, _ := strings.Cut(strings.Replace(column, ".", "/", 1), "/")
		if (image == Before || image == After) && len(column) > len(image) {
			column = column[len(image)+1:]
		}
		key = append(key, column)
	}
	return key
}
