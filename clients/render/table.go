package render

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// A Table prints a table, a part at a time. It leaves out the columns that have been empty so far.
type Table struct {
	Header []string
	widths []int
}

// Empty reports whether nothing has been printed.
func (t *Table) Empty() bool {
	return !slices.ContainsFunc(t.widths, func(width int) bool { return width > 0 })
}

// Print aligns rows with those before them. The header comes first, and again if a new column appears.
func (t *Table) Print(w io.Writer, rows [][]string) error {
	if t.widths == nil {
		t.widths = make([]int, len(t.Header))
	}
	fresh := false
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Printable(cell)
			if cell != "" {
				fresh = fresh || t.widths[i] == 0
				t.widths[i] = max(t.widths[i], len(t.Header[i]), uniseg.StringWidth(row[i]))
			}
		}
	}
	if fresh {
		rows = append([][]string{t.Header}, rows...)
	}
	for _, row := range rows {
		var line []byte
		for i, cell := range row {
			if t.widths[i] > 0 {
				line = append(append(line, cell...), strings.Repeat(" ", t.widths[i]+2-uniseg.StringWidth(cell))...)
			}
		}
		if _, err := fmt.Fprintf(w, "%s\n", bytes.TrimRight(line, " ")); err != nil {
			return err
		}
	}
	return nil
}

// Beside returns rows that hold some columns of lines side by side.
func Beside(columns ...[]string) (rows [][]string) {
	for c, lines := range columns {
		for r, line := range lines {
			if r == len(rows) {
				rows = append(rows, make([]string, len(columns)))
			}
			rows[r][c] = line
		}
	}
	return rows
}
