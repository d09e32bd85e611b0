package alias

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
)

// Twin is a pair of names that probably mean one dataset.
type Twin struct {
	Alias
	Reason string `json:"reason"`
}

// Each likeness gives names that are alike in one way the same key, or none.
var likenesses = []struct {
	reason string
	key    func(name string) string
}{
	{"they differ only in case", strings.ToLower},
	{"they are the same table or path on two hosts", func(name string) string {
		_, _, rest := naming.Split(name)
		if strings.ContainsAny(rest, "./") {
			return strings.ToLower(rest)
		}
		return ""
	}},
	{"they are the same topic on two brokers", func(name string) string {
		scheme, host, rest := naming.Split(name)
		if scheme == "kafka://" || scheme == "" && strings.Contains(host, ":") {
			return rest
		}
		return ""
	}},
	{"they are the same table on one host, in or out of a database or schema", func(name string) string {
		scheme, host, rest := naming.Split(name)
		if naming.FamilyOf(name) == naming.SQL {
			return strings.ToLower(scheme + host + "/" + strings.TrimPrefix(path.Ext("."+rest), "."))
		}
		return ""
	}},
}

// Twins finds the probable twins among names, in no order, and adds the proposals that are still open.
// A likeness that many names share says nothing.
func (s *Set) Twins(names []string, proposals ...Alias) []Twin {
	const most = 4
	twins, paired := []Twin{}, map[Alias]bool{}
	for _, p := range proposals {
		a := Alias{Name: s.Main(p.Name), Dataset: s.Main(p.Dataset)}
		if a.Name != a.Dataset && !paired[a] {
			twins = append(twins, Twin{a, "an OpenLineage event gave one as a symlink of the other"})
			paired[a], paired[Alias{Name: a.Dataset, Dataset: a.Name}] = true, true
		}
	}
	for _, likeness := range likenesses {
		alike := map[string][]string{}
		for _, name := range names {
			key, main := likeness.key(name), s.Main(name)
			if key != "" && len(alike[key]) <= most && !slices.Contains(alike[key], main) {
				alike[key] = append(alike[key], main)
			}
		}
		for _, group := range alike {
			// The longest name says most.
			slices.SortFunc(group, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
			for _, name := range group[1:] {
				a := Alias{Name: name, Dataset: group[0]}
				if len(group) <= most && !paired[a] && compatible(a) {
					twins = append(twins, Twin{a, likeness.reason})
					paired[a] = true
				}
			}
		}
	}
	return twins
}

// compatible rules out tables that name different databases or schemas.
func compatible(a Alias) bool {
	_, _, short := naming.Split(strings.ToLower(a.Name))
	_, _, long := naming.Split(strings.ToLower(a.Dataset))
	parts := strings.Split(long, ".")
	for part := range strings.SplitSeq(short, ".") {
		if part != "" && !slices.Contains(parts, part) {
			return false
		}
	}
	return true
}
