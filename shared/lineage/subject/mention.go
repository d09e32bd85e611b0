package subject

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"etlog/shared/lineage"
)

// A RejectMatcher tells the rejects that mention a subject. Their text may be broken anywhere, so it goes by words:
// a key that is unlikely to turn up by chance, or else the dataset's name together with the key under its column.
type RejectMatcher struct {
	set       *Set
	ownNames  wordFinder
	byOwnName map[string][]string   // the datasets
	byWord    map[string][]*Subject // the keyed records, a row under the rarest of its values
	sheets    map[string][]*Subject // by dataset
}

// RejectMatcher returns a matcher of the subjects that the set has now.
func (set *Set) RejectMatcher() *RejectMatcher {
	m := &RejectMatcher{set: set, byOwnName: map[string][]string{}, byWord: map[string][]*Subject{}, sheets: map[string][]*Subject{}}
	listed := map[string]bool{}
	for _, s := range set.all {
		for _, name := range s.Names {
			if !listed[name] {
				listed[name] = true
				m.addDataset(name, s)
			}
			if s.Address == lineage.Whole && s.HasRecords() {
				m.sheets[name] = append(m.sheets[name], s)
			}
		}
		if s.HasRecords() {
			m.addKeys(s)
		}
	}
	return m
}

func (m *RejectMatcher) addDataset(name string, s *Subject) {
	own := name
	if strings.HasPrefix(name, s.Dataset+"/") { // other directories have files of the same names
		own = s.Dataset
	}
	word := strings.ToLower(ownName(own))
	m.byOwnName[word] = append(m.byOwnName[word], name)
	m.ownNames.add(word, false)
}

func (m *RejectMatcher) addKeys(s *Subject) {
	sharers := func(word string) int {
		if word == "" { // no text has it
			return len(m.set.all)
		}
		return len(m.byWord[word])
	}
	words := s.Words()
	if s.Address == lineage.Row {
		words = []string{slices.MinFunc(words, func(a, b string) int { return sharers(a) - sharers(b) })}
	}
	for _, word := range words {
		m.byWord[word] = append(m.byWord[word], s)
	}
}

// Mentions reports whether the text of a reject, or the message that goes with it, gives a subject away.
func (m *RejectMatcher) Mentions(message, text string) bool {
	at, dated := TimeIn(text)
	inPeriod := func(s *Subject) bool { return !dated || s.Period.Window().Has(at) }
	both := message + "\n" + text
	lower := strings.ToLower(cmp.Or(text, message)) // a message's examples name no dataset

	var mentioned []*Subject
	datasets := m.datasetsIn(lower)
	for name := range datasets {
		mentioned = slices.Concat(mentioned, m.set.datasets[name].whole, m.positionsIn(name, lower, inPeriod), m.rowsInRanges(name, lower))
		for _, s := range m.sheets[name] {
			if strings.Contains(both, s.Sheet()) {
				mentioned = append(mentioned, s)
			}
		}
	}
	labels := map[string][]string{} // of each key that the text has
	list, scanned := -1, 0          // the last bracket or brace, and how far the text has been searched for one
	for h := range m.set.words.find(both) {
		i := strings.LastIndexAny(both[scanned:h.from], "[]{}")
		if i >= 0 {
			list = scanned + i
		}
		scanned = h.from
		labels[h.word] = append(labels[h.word], labelOf(both, h))
		if list >= 0 && both[list] == '[' { // the name of a long list lies beyond labelOf's reach
			labels[h.word] = append(labels[h.word], labelOf(both, hit{from: list + 1, to: h.to}))
		}
	}
	for word := range labels {
		for _, s := range m.byWord[word] {
			if s.keyedIn(word, labels, datasets) {
				mentioned = append(mentioned, s)
			}
		}
	}
	mentioned = slices.DeleteFunc(mentioned, func(s *Subject) bool { return !inPeriod(s) })
	for _, s := range mentioned {
		m.set.found[s] = true
	}
	return len(mentioned) > 0
}

// These are compiled on first use, which keeps them out of a function's start-up time.
var (
	timestamps = lazily(`"(?i:timestamp|eventTime)"\s*:\s*(?:"([^"]{4,64})"|([\d.]{4,32}))`)
	keyRanges  = lazily(`"([^"]{1,64})"\s*:\s*"(\d+(?:[-,]\d+)+)"`)
	positions  = lazily(`\b(lines?|rows?|bytes)\W{1,8}?(\d+(?:(?:-|"?,\s*"?)\d+)*)`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// TimeIn returns the earliest timestamp in the text of a reject, and whether it has any.
func TimeIn(text string) (earliest lineage.Time, ok bool) {
	earliest = lineage.Forever
	for _, found := range timestamps().FindAllStringSubmatch(text, -1) {
		at, err := lineage.ParseTime(found[1] + found[2])
		if err == nil {
			earliest = min(earliest, at)
		}
	}
	return earliest, earliest != lineage.Forever
}

// datasetsIn returns the datasets whose own name a text has, unless it speaks of another server of their kind.
func (m *RejectMatcher) datasetsIn(lower string) map[string]bool {
	words, datasets := map[string]bool{}, map[string]bool{}
	for h := range m.ownNames.find(lower) {
		words[h.word] = true
	}
	for word := range words {
		for _, name := range m.byOwnName[word] {
			scheme, host := server(name)
			if !strings.Contains(lower, scheme) || strings.Contains(lower, host) {
				datasets[name] = true
			}
		}
	}
	return datasets
}

// positionsIn returns the subjects of a dataset whose lines or bytes a text has.
func (m *RejectMatcher) positionsIn(dataset, lower string, applies func(*Subject) bool) (subjects []*Subject) {
	asked := m.set.datasets[dataset].addressings
	if !asked["line"] && !asked["bytes"] {
		return nil
	}
	for _, found := range positions().FindAllStringSubmatch(lower, -1) {
		address := lineage.Lines
		if found[1] == "bytes" {
			address = lineage.Bytes
		}
		if store, ok := lineage.PositionsIn(dataset, address, strings.ReplaceAll(found[2], `"`, "")); ok {
			_, named := m.set.strip(store, applies)
			subjects = append(subjects, named...)
		}
	}
	return subjects
}

// rowsInRanges returns the rows of a dataset whose keys a text has in a range, as `each` gives them: "id": "30-40".
func (m *RejectMatcher) rowsInRanges(dataset, lower string) (subjects []*Subject) {
	for _, found := range keyRanges().FindAllStringSubmatch(lower, -1) {
		keys, ok := lineage.PositionsIn(dataset, lineage.Lines, found[2])
		if !ok {
			continue
		}
		var within []*Subject
		for _, e := range keys.AppendExtents(nil) {
			within = m.set.datasets[dataset].appendWithin(within, e)
		}
		for _, s := range within {
			columns, _ := s.KeyValues()
			if len(columns) == 1 && strings.EqualFold(columns[0], found[1]) {
				subjects = append(subjects, s)
			}
		}
	}
	return subjects
}

// label matches a name and what leads from it to a value, as in JSON or SQL: to any value of a list, too.
var label = lazily(`(?s)^(.*?[\pL\pN_])(?:\W{0,8}\[[^\[\]]*|\s+in\s*\([^()]*|[^\pL\pN_]+)$`)

// labelOf returns the text that ends in the name of a value, or nothing if the hit is only a number's whole part.
func labelOf(text string, h hit) string {
	const reach = 200
	found := label().FindStringSubmatch(strings.ToLower(text[max(0, h.from-reach):h.from]))
	if found == nil || strings.HasPrefix(text[h.to:], ".") {
		return ""
	}
	return found[1]
}

// keyedIn reports whether a text has the subject's record, given one of its words that it has.
func (s *Subject) keyedIn(word string, labels map[string][]string, datasets map[string]bool) bool {
	under := func(value, name string) bool {
		return slices.ContainsFunc(labels[value], func(label string) bool {
			before, found := strings.CutSuffix(label, strings.TrimRightFunc(strings.ToLower(name), func(r rune) bool { return !joins(r, false) }))
			last, _ := utf8.DecodeLastRuneInString(before)
			return found && !joins(last, false)
		})
	}
	if s.Address == lineage.Keys {
		return distinctive(word) || under(word, "key") || under(word, "keys")
	}
	columns, values := s.KeyValues()
	plain := !slices.ContainsFunc(values, distinctive)
	for i, value := range values {
		if value != "" && (labels[value] == nil || plain && !under(value, columns[i])) {
			return false
		}
	}
	return !plain || slices.ContainsFunc(s.Names, func(name string) bool { return datasets[name] })
}
