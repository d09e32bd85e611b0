package table

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// Digest stands for unbounded text in a key.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\xff")))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// Clip returns as much of a text's start as a key should hold. It finishes the character that it ends in,
// so clipping never swaps the order of two texts.
func Clip(text string) string {
	const length = 200
	end := length
	for end < min(len(text), length+utf8.UTFMax-1) && !utf8.RuneStart(text[end]) {
		end++
	}
	return ClipTo(text, end)
}

// ClipTo returns the whole characters in a text's first bytes.
func ClipTo(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "")
}

// Ordered returns a key for a text. Keys order as their clipped texts do, and start with them.
func Ordered(text string, more ...string) string {
	return Clip(text) + Stop + Digest(append(more, text)...)
}

// Stop ends a text inside a key, and sorts before anything that would continue the text.
const Stop = "\x01"
