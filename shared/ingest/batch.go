// Package ingest takes in what jobs send. Valid transactions go to the journal, everything else is
// kept as a reject, and nothing is acknowledged before it is stored.
package ingest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/formats/openlineage"
	sqlformat "etlog/shared/formats/sql"
	"etlog/shared/lineage"
	"etlog/shared/lineage/jsonstream"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/table"
)

// Receipt says what became of the values of one body.
type Receipt struct {
	Accepted int         `json:"accepted" doc:"The valid transactions and OpenLineage events, duplicates included. A value with each counts as its rows."`
	Rejected []Rejection `json:"rejected" nullable:"false"`
}

// Rejection says why a value is no transaction.
type Rejection struct {
	Index   int    `json:"index" doc:"The value's place in the body, from 0."`
	Line    int    `json:"line" doc:"The line on which it starts, from 1."`
	Field   string `json:"field" doc:"The path to the fault, or empty if the whole is at fault."`
	Message string `json:"message"`
}

// MaxRejects is how many rejects of one body are told apart. The rest of such a body is one reject.
const MaxRejects = 10_000

// EntryPrefix starts each line of an export that is no transaction.
const EntryPrefix = `{"etlog":`

// Batch collects bodies that are stored together, so that their transactions share segments.
type Batch struct {
	parser  lineage.Parser
	deriver sqlformat.Deriver
	load    Load

	spill     func() error
	spillErr  error
	unweighed int // bytes of transactions since the load was last weighed
}

// Reusing batches keeps what their parsers have learned.
var batches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch returns an empty batch. Release it when done.
func NewBatch() *Batch { return batches.Get().(*Batch) }

// Release ends the use of the batch.
func (b *Batch) Release() {
	const roomy = 20_000
	txs := b.load.txs
	b.spill, b.spillErr, b.unweighed = nil, nil, 0
	b.load = Load{}
	if len(txs) <= roomy {
		clear(txs)
		b.load.txs = txs[:0]
	}
	batches.Put(b)
}

// Add reads a body of transactions and OpenLineage events, and keeps no hold on it. Those without a
// timestamp get the time when it was sent.
func (b *Batch) Add(body []byte, sent time.Time) Receipt { return b.add(body, sent, false) }

// AddEvents is Add for a body that may hold only OpenLineage events.
func (b *Batch) AddEvents(body []byte, sent time.Time) Receipt { return b.add(body, sent, true) }

func (b *Batch) add(body []byte, sent time.Time, onlyEvents bool) Receipt {
	receipt := Receipt{Rejected: []Rejection{}}
	var lines jsonstream.LineCounter
	counted, lastIndex := 0, -1
	for e := range b.parser.Parse(body, lineage.TimeOf(sent)) {
		b.spillIfDue(e)
		if b.spillErr != nil {
			break
		}
		if onlyEvents && e.Index == lastIndex {
			continue // the rest of an `each`, which has been rejected
		}
		lastIndex = e.Index
		// No event is a valid transaction, so those never pay for the second look.
		switch {
		case e.Err == nil && !onlyEvents:
			b.load.txs = b.deriver.Append(b.load.txs, e.Transaction)
		case onlyEvents && jsontext.Value(e.Text).IsValid(tolerant), openlineage.Is(e.Text):
			e.Err = b.addEvent(e.Text, lineage.TimeOf(sent))
		case bytes.HasPrefix(e.Text, []byte(`{"unreadable":`)):
			e.Err = unreadable(e.Text, e.Err)
		case bytes.HasPrefix(e.Text, []byte(EntryPrefix)):
			e.Err = &lineage.Error{Message: "is a line of an export, and no transaction: `etlog ingest` restores those, with --db or an admin key"}
		case !onlyEvents:
			e.Err = b.addStatement(e, lineage.TimeOf(sent))
		}
		if e.Err == nil {
			receipt.Accepted++
			continue
		}
		last := len(receipt.Rejected) == MaxRejects
		if last {
			e.Text = body[e.Offset:]
			e.Err = &lineage.Error{Message: fmt.Sprintf("and all behind it was not read: a body may hold %d invalid values", MaxRejects)}
		}
		line := 1 + lines.Count(body[counted:e.Offset])
		counted = e.Offset
		receipt.Rejected = append(receipt.Rejected, Rejection{e.Index, line, e.Err.Field, e.Err.Error()})
		b.Reject(e.Text, e.Err.Field, e.Err.Error())
		if last {
			break
		}
	}
	return receipt
}

// addStatement takes in a value that is no transaction as it stands, if its SQL names its stores. It returns why it does not.
func (b *Batch) addStatement(e *lineage.Entry, sent lineage.Time) *lineage.Error {
	txs, err := b.deriver.Statement(e.Text, sent)
	if txs == nil {
		return cmp.Or(err, e.Err)
	}
	b.load.txs = append(b.load.txs, txs...)
	return nil
}

var tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// unreadable returns the reason that a client gives in place of input which it could make nothing of.
func unreadable(text []byte, otherwise *lineage.Error) *lineage.Error {
	var standIn struct {
		Unreadable string `json:"unreadable"`
	}
	if json.Unmarshal(text, &standIn, tolerant) != nil || standIn.Unreadable == "" {
		return otherwise
	}
	return &lineage.Error{Field: "unreadable", Message: "input at " + table.ClipTo(secret.Scrub(standIn.Unreadable), 1200)}
}

// Take moves out what was added since the last Take.
func (b *Batch) Take() Load {
	load := b.load
	b.load = Load{}
	return load
}

// Store writes the batch durably. After a failure it is safe to send its bodies again, in any company.
func (b *Batch) Store(ctx context.Context, db table.DB) error {
	if b.spillErr != nil {
		return b.spillErr
	}
	return b.load.Store(ctx, db)
}
