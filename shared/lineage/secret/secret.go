// Package secret removes credentials from text, and leaves all else as it is.
package secret

import (
	"strings"
)

// Mask stands where a secret was.
const Mask = "***"

// Scrub returns text without the passwords of URIs and connection strings, the signatures of
// signed URLs, and values assigned to names that announce a secret. Scrubbing twice changes nothing more.
func Scrub(text string) string {
	// Every spelling needs one of these, which most logged values lack.
	if !strings.ContainsAny(text, ":= \t<(%\"'") && !strings.Contains(text, "@/") {
		return text
	}
	// A removal can join its neighbors into another secret. Only contrived text does so again and again.
	for range 8 {
		scrubbed := withoutValues(withoutIdioms(withoutPasswords(text)))
		if scrubbed == text {
			return text
		}
		text = scrubbed
	}
	return Mask
}

// ScrubName is Scrub for a name below some address, where token=USD is a directory and no assignment.
func ScrubName(name string) string {
	return strings.TrimPrefix(Scrub("/"+withoutPasswords(name)), "/")
}

// An editor replaces parts of a text, from left to right.
type editor struct {
	text string
	out  []byte
	done int
}

func (e *editor) replace(from, to int, with string) {
	e.out = append(append(e.out, e.text[e.done:from]...), with...)
	e.done = to
}

func (e *editor) String() string {
	if e.done == 0 {
		return e.text
	}
	return string(e.out) + e.text[e.done:]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isName(c byte) bool   { return isWord(c) || c == '.' || c == '-' }

// span counts the bytes at the start of text that are of a class.
func span(text string, class func(byte) bool) (n int) {
	for n < len(text) && class(text[n]) {
		n++
	}
	return n
}

func startsWithAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[0]) >= 0
}

func endsWithAny(text, chars string) bool {
	return text != "" && startsWithAny(text[len(text)-1:], chars)
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

// startsOption recognizes a separator, a name and an equals sign, such as ";Initial Catalog=".
func startsOption(text, separators string) bool {
	if !startsWithAny(text, separators) {
		return false
	}
	spaced := len(text) > 1 && text[1] <= 'Z' // only capitalized names hold spaces
	n := span(text[1:], func(c byte) bool { return isName(c) || c == ' ' && spaced })
	return n > 0 && strings.HasPrefix(text[1+n:], "=")
}

// closesString tells a quote that ends the string around a secret from one that is part of the secret.
func closesString(text string, quote byte) bool {
	return text[0] == quote && (len(text) == 1 || startsWithAny(text[1:], ",:;)]} \t\r\n"))
}
