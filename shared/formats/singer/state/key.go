package state

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/jsonstream"
)

// formatKey returns stream/name=value/..., in the context's order. A value is written as JSON,
// except that a string goes without quotes where it cannot be taken for JSON.
func formatKey(stream string, context jsontext.Value) string {
	key := streamEscaper.Replace(stream)
	for _, m := range members(context) {
		text := string(m.value)
		if isString(m.value) {
			if plain := unquote(m.value); literal(plain) == nil && !strings.ContainsRune(plain, utf8.RuneError) {
				text = plain
			}
		}
		key += "/" + escape(m.name) + "=" + escape(text)
	}
	return key
}

var streamEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// unescape leaves text as it is if it was not escaped, like 100%.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}

// literal returns text if it is exactly one compact JSON value, or else nil.
func literal(text string) jsontext.Value {
	if text == "" || !strings.ContainsAny(text[:1], `"{[-0123456789tfn`) {
		return nil
	}
	if value, err := compact([]byte(text)); err == nil && string(value) == text {
		return value
	}
	return nil
}

// parseKey undoes formatKey. Any other key is a stream's name as it stands, without a context.
func parseKey(key string) (stream string, context jsontext.Value) {
	segments := strings.Split(key, "/")
	var list []member
	seen := map[string]bool{}
	for ; len(segments) > 1; segments = segments[:len(segments)-1] {
		name, text, ok := strings.Cut(segments[len(segments)-1], "=")
		if !ok {
			break
		}
		name, text = unescape(name), unescape(text)
		if seen[name] {
			return key, nil
		}
		value := literal(text)
		if value == nil {
			value = jsonstream.Quote(text)
		}
		seen[name] = true
		list = append(list, member{name, value})
	}
	if list == nil {
		return key, nil
	}
	slices.Reverse(list)
	return unescape(strings.Join(segments, "/")), object(list)
}
