package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// steers reports whether logged text could use a character to steer a terminal or fake a line.
func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// spellOut replaces the characters that steer.
func spellOut(text string, spell func(rune) string) string {
	plain := 0
	for plain < len(text) && text[plain]-' ' <= '~'-' ' {
		plain++
	}
	if rest := text[plain:]; !strings.ContainsFunc(rest, steers) && utf8.ValidString(rest) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if steers(r) {
			out.WriteString(spell(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Printable makes text safe for a terminal.
func Printable(text string) string {
	return spellOut(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// PrintableJSON does the same for JSON without whitespace, and keeps what it means.
func PrintableJSON(text []byte) string {
	return spellOut(string(text), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// PrintableLines is printable for a message that has several lines of its own.
func PrintableLines(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	for i, line := range lines {
		lines[i] = Printable(strings.ReplaceAll(line, "\t", " "))
	}
	return strings.Join(lines, "\n  ")
}
