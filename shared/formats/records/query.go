package records

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json" // gojq takes its Number
	"fmt"
	"os"
	"time"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"etlog/shared/formats/object"
)

// Query is a jq program.
type Query struct{ code *gojq.Code }

// ParseQuery compiles a program, which may read the environment as $ENV.
func ParseQuery(text string) (*Query, error) {
	parsed, err := gojq.Parse(text)
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(parsed, gojq.WithEnvironLoader(os.Environ))
	return &Query{code}, err
}

// The limits of a query on one record.
const (
	maxQueryTime = 2 * time.Second
	maxResults   = 100_000
)

// query writes each object that the query makes of a record.
func (in *input) query(ctx context.Context, q *Query, e *object.Entry) error {
	var record any
	decoder := json.NewDecoder(bytes.NewReader(e.Text))
	decoder.UseNumber()
	if decoder.Decode(&record) != nil {
		return in.w.Reject(e.Line, "the record is nested too deeply for jq")
	}
	results, err := q.run(ctx, record)
	if err != nil {
		return fmt.Errorf("line %d: %w", e.Line, err)
	}
	for _, result := range results {
		switch result := result.(type) {
		case nil:
		case error:
			return in.failed(e.Line, result)
		case map[string]any:
			text, _ := gojq.Marshal(result) // it takes whatever a query gives
			if !utf8.Valid(e.Text) {        // decoding hid those bytes, but no name or key may hold them
				text = bytes.ReplaceAll(text, []byte("\ufffd"), []byte("\xff"))
			}
			if err := in.derived.Parse(text); err != nil {
				return in.w.Reject(e.Line, "what jq makes of the record "+err.Error())
			}
			if err := in.write(e.Line, &in.derived); err != nil {
				return err
			}
		default:
			return in.w.Reject(e.Line, "the jq query gives a JSON "+gojq.TypeOf(result)+", not an object: to filter, use select(...)")
		}
	}
	return nil
}

// run returns the query's results for a record, up to its first error. A query that does not end
// is an error of the command, since it would not end on the next record either.
func (q *Query) run(ctx context.Context, record any) (results []any, err error) {
	limited, cancel := context.WithTimeout(ctx, maxQueryTime)
	defer cancel()
	iterator := q.code.RunWithContext(limited, record)
	for len(results) <= maxResults {
		result, ok := iterator.Next()
		_, failed := result.(error)
		switch {
		case !ok:
			return results, nil
		case failed && limited.Err() != nil:
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("the jq query takes more than %v on one record, the limit", maxQueryTime))
		case failed:
			return append(results, result), nil
		}
		results = append(results, result)
	}
	return nil, fmt.Errorf("the jq query gives more than %d results for one record, the limit", maxResults)
}

// failed keeps jq's own message out of the log, because it quotes values.
func (in *input) failed(line int, err error) error {
	if !in.warned {
		in.warned = true
		in.w.Warn(line, "jq: "+err.Error())
	}
	return in.w.Reject(line, "the jq query fails on the record")
}
