package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"
)

// CSV writes structs as rows, under a header of their JSON names.
type CSV[T any] struct {
	out      *csv.Writer
	terminal bool
}

// NewCSV writes the header.
func NewCSV[T any](w io.Writer, terminal bool) *CSV[T] {
	var header []string
	for field := range reflect.TypeFor[T]().Fields() {
		header = append(header, field.Tag.Get("json"))
	}
	c := &CSV[T]{csv.NewWriter(w), terminal}
	_ = c.out.Write(header) // the writer keeps its error
	return c
}

// Write writes rows, and returns their number.
func (c *CSV[T]) Write(rows []T) (int, error) {
	var cells []string
	for _, row := range rows {
		cells = cells[:0]
		for _, field := range reflect.ValueOf(row).Fields() {
			text := cell(reflect.Indirect(field))
			if c.terminal {
				text = Printable(text)
			}
			cells = append(cells, text)
		}
		if err := c.out.Write(cells); err != nil {
			return 0, err
		}
	}
	return len(rows), nil
}

// Close writes what is still buffered.
func (c *CSV[T]) Close() error {
	c.out.Flush()
	return c.out.Error()
}

func cell(field reflect.Value) string {
	if !field.IsValid() {
		return ""
	}
	switch value := field.Interface().(type) {
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case string:
		return asText(value)
	default:
		return fmt.Sprint(value)
	}
}

// asText puts an apostrophe before what a spreadsheet would take for a formula.
func asText(text string) string {
	if start := strings.TrimLeft(text, " \n"); start != "" && strings.IndexByte("=+-@\t\r", start[0]) >= 0 {
		return "'" + text
	}
	return text
}
