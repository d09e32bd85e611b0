package etlog

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// List is a question that is answered page by page.
type List string

// The lists.
const (
	Sources  List = "sources"
	Targets  List = "targets"
	Records  List = "records"
	History  List = "history"
	Datasets List = "datasets"
	Runs     List = "runs"
	Rejects  List = "rejects"
	Keys     List = "keys"
	Aliases  List = "aliases"
	Twins    List = "twins"
	Export   List = "export"
)

// Page is one page of a list.
type Page struct {
	Items []json.RawMessage `json:"items"`
	// Next is the cursor of the next page, and nil on the last.
	Next *string `json:"next"`
	// Truncated says that the service ran out of time, so items may be missing.
	Truncated bool `json:"truncated,omitempty"`
	// ExpiredBefore, if set, says that record detail older than this has expired, and is missing.
	ExpiredBefore time.Time `json:"expired_before,omitzero"`
	// Damaged names the segments that an export could not read, and lacks.
	Damaged []string `json:"damaged,omitempty"`
	Remarks
}

// Page returns one page. The parameters are those of the list's route, such as dataset, row and cursor.
func (c *Client) Page(ctx context.Context, list List, parameters url.Values) (page Page, err error) {
	reply, err := c.ask(ctx, http.MethodGet, "/v1/"+string(list), parameters, nil)
	// The standard library would take longer to cut a page into items than the service took to find them.
	if err == nil && (jsonv2.Unmarshal(reply, &page, jsontext.AllowDuplicateNames(true)) != nil || page.Items == nil) {
		err = errForeign
	}
	return page, err
}

// Pages yields every page of a list.
func (c *Client) Pages(ctx context.Context, list List, parameters url.Values) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		next := url.Values{}
		maps.Copy(next, parameters)
		for {
			page, err := c.Page(ctx, list, next)
			if !yield(page, err) || err != nil || page.Next == nil {
				return
			}
			next.Set("cursor", *page.Next)
		}
	}
}
