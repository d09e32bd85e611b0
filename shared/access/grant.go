// Package access says what a key or a person may do, and what they may see of a log.
//
// The API puts a request's View in its context. The journal and the catalog apply it as they decode
// what they read, so a question runs on a log that has nothing else, and cannot let anything else out.
package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage/naming"
)

// Scope is what a grant allows.
type Scope string

// The scopes. A job's key should be able to write and nothing else.
const (
	Read  Scope = "read"
	Write Scope = "write"
	Admin Scope = "admin"
)

// Scopes lists every scope.
var Scopes = []Scope{Read, Write, Admin}

// Allows reports whether this scope may do what needs any of the given ones.
func (s Scope) Allows(needs ...Scope) bool { return s == Admin || slices.Contains(needs, s) }

// Grant is what a key, or a member of a group, may do.
type Grant struct {
	Scope     Scope    `json:"scope" enum:"read,write,admin"`
	Datasets  []string `json:"datasets,omitempty" maxItems:"200" doc:"Prefixes of names. If there are any, no other dataset can be written or seen."`
	NoRecords bool     `json:"no_records,omitempty,omitzero" doc:"Hides keys, lines, values, rejects and state."`
}

// Limited reports whether the grant covers less than the whole log.
func (g Grant) Limited() bool { return len(g.Datasets) > 0 || g.NoRecords }

// Normal returns the grant with its prefixes spelled as the log spells names, or says why it is invalid.
func (g Grant) Normal() (Grant, error) {
	switch {
	case !slices.Contains(Scopes, g.Scope):
		return g, errors.New("the scope must be read, write or admin")
	case g.Scope == Admin && g.Limited():
		return g, errors.New("the scope admin cannot be limited, since it can make itself another key")
	case g.Datasets != nil && len(g.Datasets) == 0:
		return g, errors.New("the list of datasets is empty: leave it out to grant all")
	}
	var prefixes []string
	for _, prefix := range g.Datasets {
		prefix = strings.TrimSpace(prefix)
		if strings.Trim(prefix, "*") == "" {
			return g, errors.New("a prefix of datasets is empty: leave it out to grant all")
		}
		prefixes = append(prefixes, normalPrefix(prefix))
	}
	slices.Sort(prefixes)
	g.Datasets = slices.Compact(prefixes)
	return g, nil
}

func normalPrefix(prefix string) string {
	_, afterScheme, _ := strings.Cut(prefix, "://")
	if afterScheme != "" && !strings.ContainsAny(afterScheme, "/*") { // a whole host, which gets its default port
		prefix += "/"
	}
	return naming.Prefix(prefix)
}

func (g Grant) covers(dataset string) bool {
	return len(g.Datasets) == 0 || slices.ContainsFunc(g.Datasets, func(prefix string) bool { return below(dataset, prefix) })
}

// below reports whether a name starts with a prefix. One that ends in a letter or digit is a whole
// directory, schema or table, so that dw.mart does not take in dw.mart_private.
func below(name, prefix string) bool {
	if name+"/" == prefix {
		return true
	}
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(prefix, "*"))
	if !ok {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(prefix)
	if rest == "" || rest[0] == '/' || !unicode.IsLetter(last) && !unicode.IsDigit(last) {
		return true
	}
	family := naming.FamilyOf(name)
	isPartition := rest[0] == '$' && strings.HasPrefix(name, "bigquery")
	return isPartition || rest[0] == '.' && (family == naming.SQL || family == naming.Mongo)
}

// Groups holds the grant of each group that has one.
type Groups map[string]Grant

// ParseGroups reads Groups as JSON. It refuses unknown members, since a slip in a limit would lift it.
func ParseGroups(text string) (groups Groups, err error) {
	if err := json.Unmarshal([]byte(text), &groups, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf(`want JSON such as {"analysts": {"scope": "read", "datasets": ["s3://lake/"], "no_records": true}}: %w`, err)
	}
	for name, grant := range groups {
		if groups[name], err = grant.Normal(); err != nil {
			return nil, fmt.Errorf("the group %s: %w", name, err)
		}
	}
	return groups, nil
}
