package erasure

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/catalog"
)

// leaf is a table's or a file's own name. A database that has only a number goes by its host.
func leaf(dataset string) string {
	separators := "/"
	if family := naming.FamilyOf(dataset); family != naming.Files {
		separators = "/."
	}
	name := strings.TrimRight(dataset, separators)
	name = name[strings.LastIndexAny(name, separators)+1:]
	if _, host := server(dataset); smallNumber(name) && naming.FamilyOf(dataset) != naming.Files {
		return cmp.Or(host, name)
	}
	return name
}

// server returns a name's scheme with its slashes, and the part of its host that every spelling has.
func server(dataset string) (scheme, host string) {
	scheme, rest, found := strings.Cut(strings.ToLower(dataset), "://")
	if !found {
		return "", ""
	}
	return scheme + "://", rest[:strings.IndexAny(rest+"/", ".:/@")]
}

// A sieve tells the rejects that mention a subject. Their text may be broken anywhere, so it goes by words:
// a key that is unlikely to turn up by chance, or else the dataset's name together with the key under its column.
type sieve struct {
	*roster
	leaves lexicon
	byLeaf map[string][]string   // the datasets
	byWord map[string][]*subject // the keyed records, a row under the rarest of its values
	sheets map[string][]string   // by dataset
}

func newSieve(r *roster) *sieve {
	v := &sieve{roster: r, byLeaf: map[string][]string{}, byWord: map[string][]*subject{}, sheets: map[string][]string{}}
	listed := map[string]bool{}
	crowding := func(word string) int {
		if word == "" { // no text has it
			return len(r.all)
		}
		return len(v.byWord[word])
	}
	for _, s := range r.all {
		for _, name := range s.names {
			own := name
			if strings.HasPrefix(name, s.Dataset+"/") { // other directories have files of the same names
				own = s.Dataset
			}
			if word := strings.ToLower(leaf(own)); !listed[name] {
				listed[name], v.byLeaf[word] = true, append(v.byLeaf[word], name)
				v.leaves.add(word, false)
			}
			if s.Address == lineage.Whole && s.HasRecords() {
				v.sheets[name] = append(v.sheets[name], s.Sheet())
			}
		}
		words := s.words()
		if s.Address == lineage.Row {
			words = []string{slices.MinFunc(words, func(a, b string) int { return crowding(a) - crowding(b) })}
		}
		for i := 0; i < len(words) && s.HasRecords(); i++ {
			v.byWord[words[i]] = append(v.byWord[words[i]], s)
		}
	}
	return v
}

func (v *sieve) mentions(r catalog.Reject) bool {
	text, lower := r.Message+"\n"+r.Text, strings.ToLower(cmp.Or(r.Text, r.Message)) // a message's examples name no dataset
	datasets := v.datasetsIn(lower)
	for name := range datasets {
		inSheet := slices.ContainsFunc(v.sheets[name], func(sheet string) bool { return strings.Contains(text, sheet) })
		if v.erases(name) || inSheet || v.hasPosition(name, lower) {
			return true
		}
	}
	labels := map[string][]string{} // of each key that the text has
	for h := range v.words.find(text) {
		labels[h.word] = append(labels[h.word], labelOf(text, h))
	}
	for word := range labels {
		if slices.ContainsFunc(v.byWord[word], func(s *subject) bool { return s.keyedIn(word, labels, datasets) }) {
			return true
		}
	}
	return false
}

// datasetsIn returns the datasets whose own name a text has, unless it speaks of another server of their kind.
func (v *sieve) datasetsIn(lower string) map[string]bool {
	words, datasets := map[string]bool{}, map[string]bool{}
	for h := range v.leaves.find(lower) {
		words[h.word] = true
	}
	for word := range words {
		for _, name := range v.byLeaf[word] {
			if scheme, host := server(name); !strings.Contains(lower, scheme) || strings.Contains(lower, host) {
				datasets[name] = true
			}
		}
	}
	return datasets
}

var positions = regexp.MustCompile(`\b(lines?|rows?|bytes)\W{1,8}?(\d+(?:(?:-|"?,\s*"?)\d+)*)`)

// hasPosition reports whether a text has lines or bytes that are forgotten in a dataset.
func (v *sieve) hasPosition(dataset, lower string) bool {
	if on := v.datasets[dataset]; !on.addressings["line"] && !on.addressings["bytes"] {
		return false
	}
	return slices.ContainsFunc(positions.FindAllStringSubmatch(lower, -1), func(found []string) bool {
		unit := "line"
		if found[1] == "bytes" {
			unit = "bytes"
		}
		text, _ := json.Marshal(map[string]string{"dataset": dataset, unit: strings.ReplaceAll(found[2], `"`, "")}) // strings always encode
		region, err := lineage.ParseRegion(text)
		if err != nil {
			return false
		}
		_, named := v.strip(region.Store)
		return named != nil
	})
}

// label matches a name and what leads from it to a value, as in JSON or SQL: to any value of a list, too.
var label = regexp.MustCompile(`(?s)^(.*?[\pL\pN_])(?:\W{0,8}\[[^\[\]]*|\s+in\s*\([^()]*|[^\pL\pN_]+)$`)

// labelOf returns the text that ends in the name of a value, or nothing if the hit is only a number's whole part.
func labelOf(text string, h hit) string {
	const reach = 200
	found := label.FindStringSubmatch(strings.ToLower(text[max(0, h.from-reach):h.from]))
	if found == nil || strings.HasPrefix(text[h.to:], ".") {
		return ""
	}
	return found[1]
}

// keyedIn reports whether a text has the subject's record, given one of its words that it has.
func (s *subject) keyedIn(word string, labels map[string][]string, datasets map[string]bool) bool {
	under := func(value, name string) bool {
		return slices.ContainsFunc(labels[value], func(label string) bool {
			before, found := strings.CutSuffix(label, strings.TrimRightFunc(strings.ToLower(name), func(r rune) bool { return !joins(r, false) }))
			last, _ := utf8.DecodeLastRuneInString(before)
			return found && !joins(last, false)
		})
	}
	if s.Address == lineage.Keys {
		return telling(word) || under(word, "key") || under(word, "keys")
	}
	columns, values := s.KeyValues()
	plain := !slices.ContainsFunc(values, telling)
	for i, value := range values {
		if value != "" && (labels[value] == nil || plain && !under(value, columns[i])) {
			return false
		}
	}
	return !plain || slices.ContainsFunc(s.names, func(name string) bool { return datasets[name] })
}
