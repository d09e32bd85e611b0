package subject

import (
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// forgotten stands where a key was, in code and actions.
const forgotten = "[forgotten]"

// A wordFinder finds any of many words in a text, in one pass. The zero value is empty.
type wordFinder struct {
	spelled map[string]entry
	lengths []int // of the spellings, ascending
}

type entry struct {
	word string
	// loose lets it count beside an underscore, and in scripts that put no blanks between words.
	loose bool
}

func (l *wordFinder) add(word string, loose bool) {
	if l.spelled == nil {
		l.spelled = map[string]entry{}
	}
	if word == "" || strings.Trim(word, "[]") == strings.Trim(forgotten, "[]") { // or masking would never end
		return
	}
	for _, spelling := range Spellings(word) {
		l.spelled[spelling] = entry{word, loose}
		i, found := slices.BinarySearch(l.lengths, len(spelling))
		if !found {
			l.lengths = slices.Insert(l.lengths, i, len(spelling))
		}
	}
}

func (l *wordFinder) has(word string) bool { return l.spelled[word].word != "" }

// Spellings returns a word as it is, and as JSON, SQL and URLs write it.
func Spellings(word string) []string {
	if !strings.ContainsFunc(word, mayBeEscaped) {
		return []string{word}
	}
	quoted, _ := json.Marshal(word, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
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
	slices.Sort(all)
	return slices.Compact(all)
}

func mayBeEscaped(r rune) bool {
	return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
}

// A hit is a word at text[from:to].
type hit struct {
	word     string
	from, to int
}

// find yields the words wherever they are not part of longer ones: from the left, and there the longest first.
func (l *wordFinder) find(text string) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		for from, to := range Stretches(text, l.lengths) {
			e, found := l.spelled[text[from:to]]
			if !found || joins(runeBefore(text, from), e.loose) || joins(runeAt(text, to), e.loose) {
				continue
			}
			if !yield(hit{e.word, from, to}) {
				return
			}
		}
	}
}

// Stretches yields the bounds of all that may be a word in a text, and has one of some ascending lengths.
func Stretches(text string, lengths []int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := range text {
			if len(lengths) == 0 || from+lengths[0] > len(text) {
				return
			}
			if joins(runeBefore(text, from), true) {
				continue
			}
			for _, length := range slices.Backward(lengths) {
				to := from + length
				if to <= len(text) && !joins(runeAt(text, to), true) && !yield(from, to) {
					return
				}
			}
		}
	}
}

func runeAt(text string, i int) rune {
	r, _ := utf8.DecodeRuneInString(text[i:])
	return r
}

// runeBefore takes an escape for a blank.
func runeBefore(text string, i int) rune {
	if endsInEscape(text[:i]) {
		return ' '
	}
	r, _ := utf8.DecodeLastRuneInString(text[:i])
	return r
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

// replace returns a text in which the hits are replaced for which a function reports true.
func (l *wordFinder) replace(text string, with func(hit) (string, bool)) string {
	var out strings.Builder
	done := 0
	for h := range l.find(text) {
		if h.from < done {
			continue
		}
		if replacement, ok := with(h); ok {
			out.WriteString(text[done:h.from] + replacement)
			done = h.to
		}
	}
	return out.String() + text[done:]
}
