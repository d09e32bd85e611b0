package erasure

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"etlog/shared/lineage"
)

const forgotten = "[forgotten]"

// telling reports whether a key is too long to be there by chance. Numbers of up to 16 digits may be times.
func telling(key string) bool {
	_, number := lineage.Natural(key)
	return len(key) >= 8 && !number || len(key) > 16
}

// smallNumber reports whether a key is a number that any other record may have as a value.
func smallNumber(key string) bool {
	n, number := lineage.Natural(key)
	return number && n < 100_000
}

// A lexicon finds any of many words in a text, in one pass. The zero value is empty.
type lexicon struct {
	spelled map[string]entry
	lengths []int // of the spellings, ascending
}

type entry struct {
	word string
	// loose lets it count beside an underscore, and in scripts that put no blanks between words.
	loose bool
}

func (l *lexicon) add(word string, loose bool) {
	if l.spelled == nil {
		l.spelled = map[string]entry{}
	}
	if word == "" || strings.Trim(word, "[]") == strings.Trim(forgotten, "[]") { // or masking would never end
		return
	}
	for _, spelling := range spellings(word) {
		l.spelled[spelling] = entry{word, loose}
		if i, found := slices.BinarySearch(l.lengths, len(spelling)); !found {
			l.lengths = slices.Insert(l.lengths, i, len(spelling))
		}
	}
}

// spellings returns a word as it is, and as JSON, SQL and URLs write it.
func spellings(word string) []string {
	quoted, _ := json.Marshal(word) // a string always encodes
	escaped := strings.ReplaceAll(strings.ReplaceAll(word, `\`, `\\`), `"`, `\"`)
	all := []string{
		word, escaped, string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(escaped, "/", `\/`),
		strings.ReplaceAll(word, "'", "''"), url.QueryEscape(word), url.PathEscape(word),
	}
	for _, format := range [...]string{`\u%04x`, `\u%04X`} {
		var ascii []byte
		for _, unit := range utf16.Encode([]rune(escaped)) {
			if unit < utf8.RuneSelf {
				ascii = append(ascii, byte(unit))
			} else {
				ascii = fmt.Appendf(ascii, format, unit)
			}
		}
		all = append(all, string(ascii))
	}
	return all
}

// A hit is a word at text[from:to].
type hit struct {
	word     string
	from, to int
}

// find yields the words wherever they are not part of longer ones: from the left, and there the longest first.
func (l *lexicon) find(text string) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		for from := range text {
			before, _ := utf8.DecodeLastRuneInString(text[:from])
			if endsInEscape(text[:from]) {
				before = ' '
			}
			if joins(before, true) {
				continue
			}
			for _, length := range slices.Backward(l.lengths) {
				to := from + length
				if to > len(text) {
					continue
				}
				after, _ := utf8.DecodeRuneInString(text[to:])
				if joins(after, true) {
					continue
				}
				e, found := l.spelled[text[from:to]]
				if found && !joins(before, e.loose) && !joins(after, e.loose) && !yield(hit{e.word, from, to}) {
					return
				}
			}
		}
	}
}

// joins reports whether a character continues a word.
func joins(r rune, loose bool) bool {
	return unicode.IsDigit(r) || unicode.IsLower(r) || unicode.IsUpper(r) || !loose && (r == '_' || unicode.IsLetter(r))
}

// endsInEscape reports whether the last letter or digit of a text belongs to the likes of \n, \u0020 or %20.
func endsInEscape(text string) bool {
	at := func(back int, start string) bool {
		return len(text) >= back && strings.HasPrefix(text[len(text)-back:], start)
	}
	return at(2, `\`) || at(3, "%") || at(6, `\u`)
}

// masker returns a function that replaces those words in a text that count.
func (l *lexicon) masker(counts func(word string) bool) func(text string) string {
	return func(text string) string {
		var out strings.Builder
		done := 0
		for h := range l.find(text) {
			if h.from >= done && counts(h.word) {
				out.WriteString(text[done:h.from] + forgotten)
				done = h.to
			}
		}
		return out.String() + text[done:]
	}
}
