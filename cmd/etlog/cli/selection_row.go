package cli

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	positions = regexp.MustCompile(`^[\d\s,-]+$`)
	// firstPair reads a name and a value, which is quoted as in SQL or else ends at a comma before the next name and =.
	firstPair = regexp.MustCompile(`(?s)^([^=]+)=\s*(?:"([^"]*)"|'([^']*)'|([^\s=].*?))\s*(?:,\s*([^,=]+=.*)?)?$`)
)

// rowOf turns --row flags into the API's row.
func rowOf(flags []string) (string, error) {
	if len(flags) == 1 && (isObject(flags[0]) || positions.MatchString(flags[0])) {
		return flags[0], nil
	}
	row := map[string]string{}
	slip := usagef("--row takes each key column once with its value, as in --row id=38")
	for _, rest := range flags {
		for more := true; more; more = rest != "" {
			pair := firstPair.FindStringSubmatch(rest)
			if pair == nil {
				return "", slip
			}
			name := strings.TrimSpace(pair[1])
			if _, twice := row[name]; twice || name == "" {
				return "", slip
			}
			row[name], rest = pair[2]+pair[3]+pair[4], pair[5]
		}
	}
	text, err := json.Marshal(row, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return string(text), err
}
