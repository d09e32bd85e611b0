// Package alias joins the names of one dataset that no rule of spelling can. Aliases apply when
// reading, so they repair history and can be undone.
package alias

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
)

// Alias says that Name is another name of Dataset.
type Alias struct {
	Name    string `json:"name"`
	Dataset string `json:"dataset"`
	// Symlink marks two whole names of equal rank. Any other alias also renames all that lies below Name.
	Symlink bool `json:"symlink,omitempty,omitzero" doc:"It came from OpenLineage, and joins only these two names."`
}

// Set answers for some aliases. It is immutable, and the zero value has none.
type Set struct {
	renames map[string]string   // by name
	origins map[string][]string // the inverse
	// groups holds, for each name that symlinks join, all of its group with the main name first.
	groups map[string][]string
	// earlier holds, by main name, those in a case that no rename leads back to.
	earlier map[string][]string
	named   []string // every name that an alias mentions, sorted
}

// NewSet gives the same answers for aliases in any order.
func NewSet(aliases []Alias) *Set {
	s := &Set{renames: map[string]string{}, origins: map[string][]string{}, groups: map[string][]string{}, earlier: map[string][]string{}}
	for _, a := range aliases {
		s.named = append(s.named, a.Name, a.Dataset)
		if !a.Symlink {
			s.addRename(a)
		}
	}
	slices.Sort(s.named)
	s.named = slices.Compact(s.named)

	twins := map[string][]string{}
	for _, a := range aliases {
		if a.Symlink {
			x, y := s.rename(a.Name), s.rename(a.Dataset)
			twins[x] = append(twins[x], y)
			twins[y] = append(twins[y], x)
		}
	}
	for name := range twins {
		if s.groups[name] != nil {
			continue
		}
		group := closure([]string{name}, func(name string) []string { return twins[name] })
		slices.SortFunc(group, func(a, b string) int { return cmp.Or(cmp.Compare(s.rank(a), s.rank(b)), cmp.Compare(a, b)) })
		for _, member := range group {
			s.groups[member] = group
		}
	}
	for _, name := range s.named {
		if inTodaysCase(name) != name {
			main := s.Main(name)
			s.earlier[main] = append(s.earlier[main], name)
		}
	}
	return s
}

// addRename enters an alias in the case in which it was stored, and in today's.
func (s *Set) addRename(a Alias) {
	dataset := inTodaysCase(a.Dataset)
	for _, name := range slices.Compact([]string{a.Name, inTodaysCase(a.Name)}) {
		if name == dataset && a.Name != a.Dataset { // the rules of case now join the two
			continue
		}
		s.renames[name] = dataset
		s.origins[dataset] = append(s.origins[dataset], name)
	}
}

// inTodaysCase respells a name that an earlier release kept in the case in which it was written.
func inTodaysCase(name string) string {
	if naming.FamilyOf(name) != naming.SQL {
		return name
	}
	return naming.Prefix(name)
}

// rank prefers the name that somebody chose, and then a table to the directory that holds it.
func (s *Set) rank(name string) int {
	switch {
	case s.origins[name] != nil:
		return 0
	case naming.Dataset(name) != name: // an earlier release's spelling
		return 3
	case naming.FamilyOf(name) == naming.Files:
		return 2
	}
	return 1
}

// circular returns a name whose renames never end, or nothing.
func (s *Set) circular() string {
	for _, name := range s.named {
		if s.renamedStem(s.rename(name)) != "" {
			return name
		}
	}
	return ""
}

// Empty reports whether every name stands alone.
func (s *Set) Empty() bool { return len(s.named) == 0 }

// Main returns the name under which answers show a dataset.
func (s *Set) Main(name string) string {
	name = s.rename(name)
	group := s.groups[name]
	if group != nil {
		return group[0]
	}
	return name
}

// maxChain ends a circle of renames, which two users can close at the same moment.
const maxChain = 16

// rename follows the longest prefix that has an alias, again and again.
func (s *Set) rename(name string) string {
	for range maxChain {
		stem := s.renamedStem(name)
		if stem == "" {
			break
		}
		name = move(name, stem, s.renames[stem])
	}
	return name
}

// renamedStem returns the longest prefix of a name that has an alias, or nothing.
func (s *Set) renamedStem(name string) string {
	for _, stem := range stems(name, len(s.renames) > 0) {
		if s.renames[stem] != "" {
			return stem
		}
	}
	return ""
}

// move replaces a name's stem. Between systems of which one ignores case, its names stand for the
// other's lower-case ones. Mixed case stays as it is, since Names could not find the way back to it.
func move(name, from, to string) string {
	rest := name[len(from):]
	lower := strings.ToLower(rest)
	switch {
	case ignoresCase(from):
		rest = naming.FoldTable(to, lower)
	case rest == lower:
		rest = naming.FoldTable(to, rest)
	}
	return to + rest
}

func ignoresCase(name string) bool { return naming.FoldTable(name, "a") == naming.FoldTable(name, "A") }

// stems returns a name and its prefixes that end at a directory, a database or a schema, longest first.
func stems(name string, wanted bool) []string {
	if !wanted {
		return nil
	}
	all := []string{name}
	if naming.FamilyOf(name) != naming.Files {
		for i, slash := len(name)-1, strings.LastIndexByte(name, '/'); i > slash; i-- {
			if name[i] == '.' {
				all = append(all, name[:i])
			}
		}
	}
	return append(all, naming.Parents(name)...)
}

// Names returns every name under which a dataset may have been logged, sorted.
func (s *Set) Names(name string) []string {
	if s.Empty() {
		return []string{name}
	}
	main := s.Main(name)
	all := closure(slices.Concat([]string{name, main}, s.groups[main], s.earlier[main]), func(name string) (others []string) {
		for _, stem := range stems(name, len(s.origins) > 0) {
			for _, origin := range s.origins[stem] {
				others = append(others, move(name, stem, origin))
				if !ignoresCase(origin) {
					others = append(others, origin+name[len(stem):])
				}
			}
		}
		return slices.DeleteFunc(others, func(other string) bool { return s.Main(other) != main })
	})
	return slices.Sorted(slices.Values(all))
}

// Below returns the names in a directory that have aliases.
func (s *Set) Below(directory string) []string {
	from, _ := slices.BinarySearch(s.named, directory+"/")
	to, _ := slices.BinarySearch(s.named, directory+"0") // the character after the slash
	return s.named[from:to]
}

// closure returns some names and all that next leads to from them.
func closure(start []string, next func(string) []string) []string {
	seen := map[string]bool{}
	for todo := start; len(todo) > 0; todo = todo[1:] {
		if !seen[todo[0]] {
			seen[todo[0]] = true
			todo = append(todo, next(todo[0])...)
		}
	}
	return slices.Collect(maps.Keys(seen))
}

// Spelling returns the normal form of a name, or of the start of names. A start that ends in a
// database or a schema is told from a table by its last dot.
func Spelling(name string) string {
	const filler = "x.x.x" // enough parts that no default schema is put in
	name = strings.TrimSuffix(strings.TrimSpace(name), "*")
	if strings.HasSuffix(name, ".") {
		name = naming.Dataset(name + filler)
		return name[:max(0, len(name)-len(filler)-1)]
	}
	return strings.TrimSuffix(naming.Dataset(name), "/")
}
