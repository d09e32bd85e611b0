package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"etlog/cmd/etlog/render"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/shared/query"
)

// A listing prints one of the API's lists, whose items are of type T.
type listing[T any] struct {
	list   etlog.List
	header []string
	rows   func(T) [][]string
	empty  string
	// about is the list's selection, if it has one. A slip in it is looked for unless some item is telling,
	// as all are by default.
	about   *selection
	telling func(T) bool
	told    bool

	limit  int
	cursor string
	all    bool
}

func (l *listing[T]) flags(cmd *cobra.Command) {
	cmd.Flags().IntVar(&l.limit, "limit", query.DefaultLimit, "print at most this many")
	cmd.Flags().BoolVar(&l.all, "all", false, "print all, however many")
	cmd.Flags().StringVar(&l.cursor, "cursor", "", "go on from the `cursor` at which an earlier answer ended")
	cmd.MarkFlagsMutuallyExclusive("limit", "all")
}

// print fetches pages until it has enough items, and prints each as it comes.
func (l *listing[T]) print(ctx context.Context, a *app, parameters url.Values) error {
	if l.limit < 1 {
		return usagef("--limit must be 1 or more")
	}
	client, err := a.client(ctx, existing)
	if err != nil {
		return err
	}
	out, table := bufio.NewWriter(a.stdout), &render.Table{Header: l.header}
	end := etlog.Page{Next: &l.cursor}
	count := 0
	for end.Next != nil && (l.all || count < l.limit) {
		size := query.MaxLimit
		if !l.all {
			size = min(size, l.limit-count)
		}
		parameters.Set("limit", strconv.Itoa(size))
		if *end.Next != "" {
			parameters.Set("cursor", *end.Next)
		}
		page, err := client.Page(ctx, l.list, parameters)
		if err == nil && a.json {
			printItems(out, page.Items, count)
		} else if err == nil {
			err = l.printRows(out, table, page.Items)
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		count, end.Next, end.Truncated = count+len(page.Items), page.Next, end.Truncated || page.Truncated
		end.ExpiredBefore = page.ExpiredBefore
	}
	if a.json {
		closeJSON(out, end, count)
	}
	if err := out.Flush(); err != nil {
		return err
	}

	switch a.noteExpiry(end.ExpiredBefore); {
	case end.Truncated:
		return errors.New("the service ran out of time, so items may be missing: narrow the selection, or give --since and --until")
	case a.json:
	case end.Next != nil:
		a.notef("There are more. Add --all, or --cursor %s", *end.Next)
	case table.Empty():
		a.notef("%s", l.empty)
	}
	if l.about != nil && !l.told && !a.json {
		a.suggest(ctx, l.about)
	}
	return nil
}

func (l *listing[T]) printRows(out *bufio.Writer, table *render.Table, items []json.RawMessage) error {
	var rows [][]string
	for _, text := range items {
		var item T
		if err := json.Unmarshal(text, &item); err != nil {
			return err
		}
		rows = append(rows, l.rows(item)...)
		l.told = l.told || l.telling == nil || l.telling(item)
	}
	return table.Print(out, rows)
}

// However many pages are fetched, they are printed as one.
const openJSON = `{"items":[`

func printItems(out *bufio.Writer, items []json.RawMessage, before int) {
	for i, text := range items {
		separator := ","
		if before+i == 0 {
			separator = openJSON
		}
		_, _ = out.WriteString(separator) // the writer keeps its error
		_, _ = out.WriteString(render.PrintableJSON(text))
	}
}

func closeJSON(out *bufio.Writer, end etlog.Page, count int) {
	if count == 0 {
		fmt.Fprint(out, openJSON)
	}
	end.Items = []json.RawMessage{}
	text, _ := json.Marshal(end) // it holds only a string, a bool and a time
	fmt.Fprintf(out, "%s\n", text[len(openJSON):])
}
