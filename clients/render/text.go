// Package render writes the API's answers as text for a terminal.
package render

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"etlog/shared/lineage"
)

// Shorten fits text into a cell.
func Shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// Plural counts a noun, as in "2 rows".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Moment writes a time in UTC, without seconds of zero.
func Moment(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format(time.DateTime), ":00") + "Z"
}

// Parenthesis lists the notes that are not empty in parentheses, if there are any.
func Parenthesis(notes ...string) string {
	if text := Join(", ", notes...); text != "" {
		return "(" + text + ")"
	}
	return ""
}

// ScriptName is the short name of a script and its version.
func ScriptName(s lineage.Script) string {
	name := Shorten(strings.Join(strings.Fields(s.Code), " "), 30)
	if s.URI != "" {
		name = path.Base(s.URI)
	}
	return Join("@", name, ShortVersion(s.Version))
}

var digest = regexp.MustCompile(`[\da-f]{32,}`)

// ShortVersion cuts a commit to a start that --version takes. What follows it, such as -dirty, stays in view.
func ShortVersion(version string) string {
	const start, end = 12, 10
	if at := digest.FindStringIndex(version); at != nil && at[1] == len(version) {
		version = version[:at[0]+start]
	} else if at != nil {
		version = version[:at[0]+start] + "…" + version[at[1]:]
	}
	if runes := []rune(version); len(runes) > 40 {
		return Shorten(version, 40-end) + string(runes[len(runes)-end:])
	}
	return version
}
