package query

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

// Limits of a page. The size keeps a reply under Lambda's 6 MB, even once it is escaped.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
	maxPageBytes = 2 << 20
)

// Paging says which page of a list to return.
type Paging struct {
	Limit  int
	Cursor string
}

// List is one page of an answer.
type List[T any] struct {
	Items []T `json:"items" nullable:"false"`
	// Next is nil on the last page.
	Next *string `json:"next" doc:"The cursor of the next page, or null on the last. A page before the last may be short."`
	// Truncated is set only where time ran out and no cursor could resume the work.
	Truncated bool `json:"truncated,omitempty" doc:"Time ran out, so items may be missing. Narrow the selection or its window."`
	Expiry
	Remarks
}

// A cursor is the rank of the last item that was returned, sealed with the name of its list.
func encodeCursor(list, rank string) *string {
	return new(base64.RawURLEncoding.EncodeToString([]byte(seal(list, rank) + rank)))
}

func decodeCursor(list, cursor string) (rank string, err error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if cursor == "" {
		return "", nil
	}
	n := len(seal("", ""))
	if err == nil && len(text) > n && string(text[:n]) == seal(list, string(text[n:])) {
		return string(text[n:]), nil
	}
	return "", errCursor
}

var errCursor = invalidf("the cursor is not from this list: pass the `next` of its previous page")

func seal(list, rank string) string {
	sum := sha256.Sum256([]byte(list + "\x00" + rank))
	return string(sum[:4])
}

const longestRank = 256

// shorten bounds a rank, since it travels in a URL. The order of its start is kept.
func shorten(rank []byte) []byte {
	if len(rank) <= longestRank {
		return rank
	}
	sum := sha256.Sum256(rank)
	return append(rank[:longestRank], sum[:12]...)
}

// A page keeps the first items past a cursor, in whatever order they arrive, in bounded memory.
type page[T any] struct {
	list     string
	after    string
	limit    int
	maxBytes int

	entries []*entry[T] // by rank
	bytes   int
	// ceiling is the least rank that was turned away for lack of room. If set, there is another page.
	ceiling string
}

type entry[T any] struct {
	rank  string
	item  T
	bytes int
}

func newPage[T any](list string, p Paging) (*page[T], error) {
	after, err := decodeCursor(list, p.Cursor)
	if p.Limit == 0 {
		p.Limit = DefaultLimit
	}
	return &page[T]{list: list, after: after, limit: p.Limit, maxBytes: maxPageBytes}, err
}

// admits reports whether an item of this rank belongs on the page, as far as is known.
func (p *page[T]) admits(rank []byte) bool {
	return string(rank) > p.after && (p.ceiling == "" || string(rank) < p.ceiling)
}

// find returns the entry of a rank, if the page has one.
func (p *page[T]) find(rank []byte) (i int, found bool) {
	return slices.BinarySearchFunc(p.entries, string(rank), func(e *entry[T], rank string) int { return strings.Compare(e.rank, rank) })
}

// update changes the item of a rank, which starts out zero, if it belongs on the page.
// The change returns the item's size.
func (p *page[T]) update(rank []byte, change func(item *T, fresh bool) (bytes int)) {
	if !p.admits(rank) {
		return
	}
	i, found := p.find(rank)
	if !found {
		if i >= p.limit {
			p.ceiling = string(rank)
			return
		}
		p.entries = slices.Insert(p.entries, i, &entry[T]{rank: string(rank)})
	}
	e := p.entries[i]
	p.bytes -= e.bytes
	e.bytes = change(&e.item, !found)
	p.bytes += e.bytes
	for n := len(p.entries); n > p.limit || p.bytes > p.maxBytes && n > 1; n-- {
		last := p.entries[n-1]
		p.entries, p.bytes, p.ceiling = p.entries[:n-1], p.bytes-last.bytes, last.rank
	}
}

// full reports whether there is another page.
func (p *page[T]) full() bool { return p.ceiling != "" }

// endAt ends the page before a rank past the cursor, unless it is full sooner.
func endAt[T, U any](p *page[T], rank []byte, render func(T) U) List[U] {
	if p.full() && p.ceiling <= string(rank) {
		return finish(p, render)
	}
	i, _ := p.find(rank)
	p.entries, p.ceiling = p.entries[:i], ""
	list := finish(p, render)
	list.Next = encodeCursor(p.list, string(rank))
	return list
}

func finish[T, U any](p *page[T], render func(T) U) List[U] {
	list := List[U]{Items: make([]U, len(p.entries))}
	for i, e := range p.entries {
		list.Items[i] = render(e.item)
	}
	if p.full() {
		list.Next = encodeCursor(p.list, p.entries[len(p.entries)-1].rank)
	}
	return list
}
