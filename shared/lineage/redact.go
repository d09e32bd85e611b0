package lineage

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/secret"
)

// Redact returns the text of an invalid transaction without its secrets.
func Redact(text []byte) string {
	if len(text) <= MaxBytes && raw(text).IsValid() {
		if normal, err := appendNormal(nil, bytes.Trim(text, whitespace), asTransaction, 0); err == nil {
			return string(normal)
		}
	}
	text = bytes.ReplaceAll(text, []byte{0}, nil) // or a secret in UTF-16 is not recognized
	return secret.Scrub(string(scrubStrings(bytes.ToValidUTF8(text, []byte("\ufffd")))))
}

// RedactAgain returns what Redact has returned for one or more values, without the secrets that it did not know then.
func RedactAgain(text string) string {
	lines := strings.Split(text, "\n")
	if slices.ContainsFunc(lines, func(line string) bool { return line != "" && !raw(line).IsValid() }) {
		return Redact([]byte(text))
	}
	for i, line := range lines {
		lines[i] = Redact([]byte(line))
	}
	return strings.Join(lines, "\n")
}

// scrubStrings scrubs what still reads as a JSON string in broken text, where escapes may hide a secret.
func scrubStrings(text []byte) (out []byte) {
	open, done := -1, 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\n' || c == '\r':
			open = -1
		case c == '\\':
			i++
		case c == '"' && open < 0:
			open = i
		case c == '"':
			if plain, err := jsontext.AppendUnquote(nil, text[open:i+1]); err == nil {
				out = append(append(out, text[done:open]...), quote(secret.Scrub(string(plain)))...)
				done = i + 1
			}
			open = -1
		}
	}
	return append(out, text[done:]...)
}
