package sql

import (
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
)

// Transaction is one that is about to be logged.
type Transaction struct {
	Timestamp time.Time
	Started   time.Time
	Ordinal   *int
	Run       string
	Hop       lineage.Hop
	Action    string
	Script    lineage.Script
	Lineage
}

// Sink takes what is made of a project's files. Its errors end the reading.
type Sink interface {
	// Transaction logs a JSON object, and keeps no hold on the text.
	Transaction(text []byte) error
	// Event logs the OpenLineage event that build returns. A sink that wants none does not call it.
	Event(build func() any) error
	// Reject reports a file that gives no lineage.
	Reject(at Position, reason string) error
	// Warn reports that lineage is coarser than it could be.
	Warn(at Position, message string)
}

// Position is a place in a file. Its line is 0 for the whole file.
type Position struct {
	File string
	Line int
}

// maxCode is how much of a script a transaction shows.
const maxCode = 256 << 10

// spelling is the same each time. Text that is no UTF-8 is mended.
var spelling = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Marshal spells a value as JSON.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, spelling) }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Log gives the transaction to a sink. One that would pass a limit is split by its sources, and at worst loses its columns.
func (t Transaction) Log(sink Sink, at Position) error {
	if len(t.Script.Code) > maxCode {
		t.Script.Code = strings.ToValidUTF8(t.Script.Code[:maxCode], "")
	}
	text := buffers.Get().(*[]byte)
	defer buffers.Put(text)
	*text = t.appendJSON((*text)[:0])
	switch {
	case len(*text) < lineage.MaxBytes && len(t.Source) <= lineage.MaxPairs, len(t.Source) < 2 && t.Columns == nil:
		return sink.Transaction(*text)
	case len(t.Source) < 2:
		sink.Warn(at, "the columns of "+t.Target.Dataset+" are too many for a transaction, so only its tables are followed")
		t.Columns, t.GuessedColumns, t.Unused = nil, false, nil
		for i := range t.Source {
			t.Source[i].MatchedOn = nil
		}
		return t.Log(sink, at)
	}
	indexes := make([]int, len(t.Source))
	for i := range indexes {
		indexes[i] = i
	}
	for _, half := range [][]int{indexes[:len(indexes)/2], indexes[len(indexes)/2:]} {
		part := t
		part.Lineage = t.withSources(half)
		if err := part.Log(sink, at); err != nil {
			return err
		}
	}
	return nil
}
