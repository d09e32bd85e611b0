package etlog

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"time"
)

// Selection is what a question is about. A part that is left out covers everything.
type Selection struct {
	// Dataset is a dataset's name, a path, or a Store's String. Record and Column replace a store's own.
	Dataset string
	Record  Record
	// Column is a column's name or position, or a path in a document.
	Column          any
	Since, Until    time.Time
	Script, Version string
	// More holds any other parameter of the route, such as order, direction, depth, run, status or prefix.
	More url.Values
}

func (s Selection) values() (url.Values, error) {
	values := url.Values{}
	var e encoder
	if s.Dataset != "" {
		var replaced []string
		if s.Record != nil {
			replaced = append(replaced, "key", "row", "line")
		}
		if s.Column != nil {
			replaced = append(replaced, "column", "path")
		}
		p := placeOf(s.Dataset, replaced...)
		e.open(&p, s.Record)
		if s.Column != nil {
			e.field(&p, s.Record, s.Column)
		}
		e.raw("}")
	} else if s.Record != nil || s.Column != nil {
		e.fail("a selection with a Record or Column needs a Dataset")
	}
	for name, text := range map[string]string{"store": string(e.text), "script": s.Script, "version": s.Version} {
		if text != "" {
			values.Set(name, text)
		}
	}
	for name, t := range map[string]time.Time{"since": s.Since, "until": s.Until} {
		if !t.IsZero() {
			values.Set(name, t.UTC().Format(time.RFC3339Nano))
		}
	}
	maps.Copy(values, s.More)
	return values, e.err
}

// ErrTruncated ends a list that the service could not finish.
var ErrTruncated = errors.New("the service ran out of time, so the list is not whole: narrow the selection")

// Items yields the items of any list, fetching pages as they are needed. An error is the last thing that it yields.
// Expired detail is told to slog.Default; a Page has it as a field.
func Items[T any](ctx context.Context, c *Client, list List, s Selection) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		values, err := s.values()
		if err != nil {
			yield(none, err)
			return
		}
		if !values.Has("limit") {
			values.Set("limit", "1000")
		}
		warned := false
		for page, err := range c.Pages(ctx, list, values) {
			if !warned && !page.ExpiredBefore.IsZero() {
				warned = true
				slog.WarnContext(ctx, "etlog: older record detail has expired, and is missing from the list", "before", page.ExpiredBefore)
			}
			for _, text := range page.Items {
				var item T
				if err := decode(text, &item); !yield(item, err) || err != nil {
					return
				}
			}
			if page.Truncated {
				err = ErrTruncated
			}
			if err != nil {
				yield(none, err)
				return
			}
		}
	}
}

// Sources yields the distinct stores that fed a selection.
func (c *Client) Sources(ctx context.Context, s Selection) iter.Seq2[Store, error] {
	return Items[Store](ctx, c, Sources, s)
}

// Targets yields the distinct stores that a selection fed.
func (c *Client) Targets(ctx context.Context, s Selection) iter.Seq2[Store, error] {
	return Items[Store](ctx, c, Targets, s)
}

// Records yields the logged records of a selection.
func (c *Client) Records(ctx context.Context, s Selection) iter.Seq2[LoggedRecord, error] {
	return Items[LoggedRecord](ctx, c, Records, s)
}

// History yields the transactions that wrote a selection, by time, as they were logged.
func (c *Client) History(ctx context.Context, s Selection) iter.Seq2[json.RawMessage, error] {
	return Items[json.RawMessage](ctx, c, History, s)
}

// Datasets yields those whose names start with a prefix, and that were read or written in the selection's window.
func (c *Client) Datasets(ctx context.Context, prefix string, s Selection) iter.Seq2[Store, error] {
	more := url.Values{"prefix": {prefix}}
	maps.Copy(more, s.More)
	s.More = more
	return Items[Store](ctx, c, Datasets, s)
}

// Runs yields runs, newest first, as they stood before Until. The selection has no dataset.
func (c *Client) Runs(ctx context.Context, s Selection) iter.Seq2[LoggedRun, error] {
	return Items[LoggedRun](ctx, c, Runs, s)
}

// Rejects yields the input that was no transaction and was first received in the selection's window, newest first.
func (c *Client) Rejects(ctx context.Context, s Selection) iter.Seq2[LoggedReject, error] {
	return Items[LoggedReject](ctx, c, Rejects, s)
}

// Why explains a selection by its last write, and each source by its own.
func (c *Client) Why(ctx context.Context, s Selection) (Graph, error) { return c.graph(ctx, "why", s) }

// Trace follows a selection over many hops: up, unless More has the direction down.
func (c *Client) Trace(ctx context.Context, s Selection) (Graph, error) {
	return c.graph(ctx, "trace", s)
}

// Impact finds what a script, version or run wrote, all downstream of it, and what to rerun.
func (c *Client) Impact(ctx context.Context, s Selection) (Graph, error) {
	return c.graph(ctx, "impact", s)
}

func (c *Client) graph(ctx context.Context, question string, s Selection) (g Graph, err error) {
	values, err := s.values()
	if err != nil {
		return g, err
	}
	if err = c.Call(ctx, http.MethodGet, "/v1/"+question, values, nil, &g); err == nil && g.Nodes == nil {
		err = errForeign
	}
	return g, err
}
