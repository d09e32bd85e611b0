package etlog

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"etlog/shared/lineage/naming"
)

// Store is a store as the transaction format has it. In answers, its numbers are json.Number.
type Store map[string]any

// String returns the store as JSON, which may stand wherever a dataset's name does.
func (s Store) String() string {
	var e encoder
	e.object(s)
	if e.err != nil {
		return `{"dataset":""}` // which the service refuses
	}
	return string(e.text)
}

// UnmarshalJSON keeps the digits of numbers, whichever decoder calls it.
func (s *Store) UnmarshalJSON(text []byte) error { return decode(text, (*map[string]any)(s)) }

func (s Store) text(key string) string {
	text, _ := s[key].(string)
	return text
}

// A place is a dataset, ready to be written with any record.
type place struct {
	local          string // the address at which it may be a local file that needs a revision
	head           string // an unclosed JSON object
	line           string // the start of the member that holds a line
	file, document bool
	err            error // why the head is not the store
}

var workbook = regexp.MustCompile(`(?i)\.(xlsx?|ods)$`)

// placeOf takes a dataset's name, a path, or a Store as JSON, and leaves some of its keys out.
func placeOf(name string, without ...string) place {
	var s Store
	if decode([]byte(name), &s) != nil || len(s) == 0 {
		s = Store{"dataset": name}
	}
	for _, key := range without {
		delete(s, key)
	}
	for _, key := range [...]string{"dataset", "uri"} {
		if isPath(s.text(key)) {
			s[key] = absolute(s.text(key))
		}
	}
	address, kind := cmp.Or(s.text("dataset"), s.text("uri")), s.text("type")
	family := naming.FamilyOf(naming.Dataset(address))
	var head encoder
	head.object(s)
	p := place{
		head: strings.TrimSuffix(string(head.text), "}"), err: head.err, line: `,"line":`,
		file:     family == naming.Files && s["table"] == nil && kind == "",
		document: family == naming.Mongo || kind == "document" || kind == "mongodb" || s["collection"] != nil,
	}
	if s["revision"] == nil && s["table"] == nil {
		p.local = address
		name := s.text("name")
		if name != "" && filepath.Base(address) != name {
			p.local += "/" + name
		}
	}
	// A table has no lines. As a row, the service says so.
	if kind == "spreadsheet" || s["sheet"] != nil || workbook.MatchString(address) || family == naming.SQL {
		p.line = `,"row":`
	}
	return p
}

var (
	rooted   = regexp.MustCompile(`^(~|\.\.?)([/\\]|$)`)
	dataFile = regexp.MustCompile(`(?i)^([^./]+/.*|[^/]*)\.([ctp]sv|txt|log|dat|jsonl?|ndjson|xml|xlsx?|ods|parquet|avro|orc|gz|bz2|zst|zip)$`)
)

// isPath tells a relative path from names such as warehouse.users and example.com/users.csv.
func isPath(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	if first == "" || strings.Contains(first, ":") {
		return false
	}
	if rooted.MatchString(name) || dataFile.MatchString(name) {
		return true
	}
	info, err := os.Stat(name)
	return err == nil && (!info.IsDir() || strings.Contains(name, "/"))
}

func absolute(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", "~/") {
		path = home + path[1:]
	}
	whole, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if strings.HasSuffix(path, "/") {
		return whole + "/" // it says that a name goes below
	}
	return whole
}
