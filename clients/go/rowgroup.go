package etlog

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxGroupRows = 20_000
	// maxRecordBytes bounds the part of a transaction that grows with its records, so that a queue takes it.
	maxRecordBytes = 500_000
	maxOpenGroups  = 256
)

// AddRow logs a transaction that differs from others only in some values. Rows with an equal head and paths
// leave as one transaction with `each`, so one that is invalid is rejected with its group, at the group's first line.
//
// The head is the transaction without those values, with one source at most. A path is "timestamp", "started",
// "ordinal" or "run"; or a store's key such as "source.line"; or a key column such as "target.row.id".
// Each has a JSON value. AddRow keeps no hold on its arguments.
func (b *Batcher) AddRow(head []byte, paths []string, values [][]byte, from Origin) error {
	b.adding.Lock()
	defer b.adding.Unlock()
	size := 0
	for _, value := range values {
		size += len(value) + len(",")
	}
	var err error
	if len(b.groups) == maxOpenGroups || b.groupBytes+size > maxRecordBytes {
		err = b.closeGroups()
	}
	g := b.groupFor(head, paths, from)
	g.add(values)
	b.groupBytes += size
	if g.rows == maxGroupRows {
		return b.closeGroups()
	}
	b.startTimer()
	return err
}

// groupFor looks at the newest groups first, since rows mostly follow their like.
func (b *Batcher) groupFor(head []byte, paths []string, from Origin) *rowGroup {
	for _, g := range slices.Backward(b.groups) {
		if g.File == from.File && g.Time.Equal(from.Time) && bytes.Equal(g.head, head) && slices.Equal(g.paths, paths) {
			return g
		}
	}
	g := &rowGroup{Origin: from, head: slices.Clone(head), paths: slices.Clone(paths), columns: make([]valueColumn, len(paths))}
	b.groups = append(b.groups, g)
	return g
}

func (b *Batcher) closeGroups() (err error) {
	for _, g := range b.groups {
		err = cmp.Or(err, b.addSized(g.transaction(), g.rows, g.Origin))
	}
	b.groups, b.groupBytes = nil, 0
	return err
}

// A rowGroup holds the rows that share a head and paths.
type rowGroup struct {
	Origin
	head    []byte
	paths   []string
	columns []valueColumn
	rows    int
}

// A valueColumn holds one path's value in every row.
type valueColumn struct {
	first  []byte
	values []byte // each behind a comma
	// varies says that some value is not the first, and scattered that they are not integers that count up from it.
	varies, scattered bool
	last              uint64
}

func (g *rowGroup) add(values [][]byte) {
	for i, value := range values {
		c := &g.columns[i]
		if g.rows == 0 {
			c.first = slices.Clone(value)
		}
		c.values = append(append(c.values, ','), value...)
		c.varies = c.varies || !bytes.Equal(value, c.first)
		if !c.scattered {
			n, err := strconv.ParseUint(string(value), 10, 63)
			c.scattered = err != nil || g.rows > 0 && n != c.last+1
			c.last = n
		}
	}
	g.rows++
}

func (g *rowGroup) transaction() []byte {
	e := encoder{text: slices.Clone(bytes.TrimSuffix(bytes.TrimSpace(g.head), []byte("}")))}
	each := members{}
	stores, keys := map[string]members{"source": {}, "target": {}}, map[string]members{"source": {}, "target": {}}
	for i, path := range g.paths {
		c := &g.columns[i]
		side, name, inStore := strings.Cut(path, ".")
		column, inKey := strings.CutPrefix(name, "row.")
		switch {
		case inKey:
			keys[side][column] = c.series(true)
		case inStore:
			stores[side][name] = c.series(name == "line" || name == "row")
		case i < len(g.paths)-1 && c.followsFromFirst(path): // `each` must keep one series
			e.comma()
			e.string(path)
			e.raw(":" + string(c.first))
		default:
			each[path] = c.series(false)
		}
	}
	for side, store := range stores {
		if len(keys[side]) > 0 {
			store["row"] = objectOf(keys[side])
		}
		if len(store) > 0 {
			each[side] = objectOf(store)
		}
	}
	e.comma()
	e.raw(`"each":`)
	return append(append(e.text, objectOf(each)...), '}')
}

// followsFromFirst says that the service can work out every row's value from the first row's.
func (c *valueColumn) followsFromFirst(path string) bool {
	if path == "ordinal" {
		return !c.scattered
	}
	return !c.varies
}

func (c *valueColumn) series(mayBeRange bool) jsontext.Value {
	if mayBeRange && c.varies && !c.scattered {
		return jsontext.Value(`"` + string(c.first) + "-" + strconv.FormatUint(c.last, 10) + `"`)
	}
	return slices.Concat([]byte("["), c.values[1:], []byte("]"))
}
