package query

import (
	"cmp"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/table"
)

// mostUnfolded is the most files with like hops below one directory that a graph shows one by one.
const mostUnfolded = 20

// directoriesOf lists what holds a file or a table's partition, nearest first. Any other dataset has none.
func directoriesOf(dataset string) []string {
	switch family := naming.FamilyOf(dataset); {
	case family == naming.Files, family == naming.Other && !strings.Contains(dataset, "://"):
		return naming.Parents(dataset)
	case strings.Contains(dataset, "$"):
		if parents := naming.Parents(dataset); len(parents) > 0 && strings.HasPrefix(dataset, parents[0]+"$") {
			return parents[:1]
		}
	}
	return nil
}

// A stem picks, from the directories of a file, the one in which to look for files like it.
type stem func(directories []string) string

// stems are tried in turn: the directory above the file's partitions, such as dt=2024-03-04 or 2024/03, and then its root.
var stems = []stem{
	func(directories []string) string {
		for _, directory := range directories {
			name := directory[strings.LastIndexByte(directory, '/')+1:]
			if name == "" || !strings.Contains(name, "=") && (name[0] < '0' || name[0] > '9') {
				return directory
			}
		}
		return directories[len(directories)-1]
	},
	func(directories []string) string { return directories[len(directories)-1] },
}

// classOf is equal for the stores that may be folded together, and empty for one that never is.
func classOf(store lineage.Store, pick stem) string {
	directories := directoriesOf(store.Dataset)
	if directories == nil || store.HasRecords() || store.Revision != "" {
		return ""
	}
	return identityOf(lineage.Store{Place: store.In(pick(directories))}) + "/"
}

// openedPart returns the file or directory right below the asked one that a dataset lies in, if any.
// The files of two such parts are never folded together.
func (l *layout) openedPart(dataset string) string {
	path := append([]string{dataset}, directoriesOf(dataset)...)
	if i := slices.Index(path, l.dataset); i >= 0 {
		return path[max(0, i-1)]
	}
	return ""
}

// fold sorts the nodes into groups.
func (l *layout) fold() {
	if l.byNode != nil {
		return
	}
	l.byNode = make(map[string]*group, len(l.order))
	files := 0
	for _, n := range l.order {
		if classOf(n.Store, stems[0]) != "" {
			files++
		}
	}
	for _, pick := range stems {
		if files > mostUnfolded {
			files -= l.foldBy(pick)
		}
	}

	ids := make(map[string]bool, len(l.order))
	for _, n := range l.order {
		if l.byNode[n.identity] == nil {
			id := idOf(n.Store, n.identity)
			l.byNode[n.identity], ids[id] = &group{store: n.Store, id: id}, true
		}
	}
	for _, n := range l.order {
		g := l.byNode[n.identity]
		if g.members == nil {
			l.groups = append(l.groups, g)
		}
		g.members = append(g.members, n)
		if g.id != "" {
			continue
		}
		g.id = idOf(g.store, identityOf(g.store))
		if ids[g.id] { // the directory is also a node as a whole, or for other files
			g.id = g.store.Dataset + "#" + table.Digest("files", n.identity)
		}
		ids[g.id] = true
	}
}

// foldBy groups the files that have no group yet, and returns their number. Their hops are alike if
// the same scripts link them, in the same direction, to the same stores or to files of the same class.
func (l *layout) foldBy(pick stem) (folded int) {
	classes := make(map[*node]string, len(l.order))
	for _, n := range l.order {
		classes[n] = classOf(n.Store, pick)
	}
	hops := map[*node][]string{}
	note := func(n *node, direction string, script scriptKey, other *node) {
		if classes[n] != "" {
			hops[n] = append(hops[n], direction+script.uri+"\xff"+script.code+"\xff"+cmp.Or(classes[other], other.identity))
		}
	}
	for _, n := range withHolders(l.order) {
		for _, holder := range n.holders {
			note(n, "in", scriptKey{}, holder)
		}
		for _, c := range l.crossingsOf(n) {
			if len(c.taken) > 0 && c.far != nil {
				note(n, "to", c.scriptKey, c.far)
				note(c.far, "from", c.scriptKey, n)
			}
		}
	}

	type likeness struct {
		class, part, hops string
		start             bool
	}
	alike := map[likeness][]lineage.Store{}
	for _, n := range l.order {
		if classes[n] != "" && l.byNode[n.identity] == nil {
			slices.Sort(hops[n])
			key := likeness{classes[n], l.openedPart(n.Dataset), strings.Join(slices.Compact(hops[n]), "\xfe"), n.depth == 0}
			alike[key] = append(alike[key], n.Store)
		}
	}
	for _, stores := range alike {
		if g := folding(stores); g != nil {
			for _, store := range stores {
				l.byNode[identityOf(store)] = g
			}
			folded += len(stores)
		}
	}
	return folded
}

// withHolders lists some nodes, and then each of their holders once.
func withHolders(nodes []*node) []*node {
	all, seen := slices.Clone(nodes), map[*node]bool{}
	for _, n := range nodes {
		for _, holder := range n.holders {
			if !seen[holder] {
				seen[holder], all = true, append(all, holder)
			}
		}
	}
	return all
}

// folding returns the group of some stores of one class, without its members and id, or nil if they are too few.
func folding(stores []lineage.Store) *group {
	if len(stores) <= mostUnfolded {
		return nil
	}
	names := make(map[string]bool, len(stores))
	common := directoriesOf(stores[0].Dataset)
	for _, store := range stores {
		names[store.Dataset] = true
		for len(common) > 1 && !strings.HasPrefix(store.Dataset, common[0]+"/") {
			common = common[1:]
		}
	}
	if len(names) <= mostUnfolded {
		return nil
	}
	return &group{store: lineage.Store{Place: stores[0].In(common[0])}, files: len(names)}
}

// foldUnreached returns a group for the far end of each crossing that is no node. The files of one script and class share one.
func (l *layout) foldUnreached(crossings []crossing) map[*hop]*group {
	type likeness struct {
		class string
		scriptKey
	}
	alike, classes := map[likeness][]lineage.Store{}, map[*hop]likeness{}
	for _, c := range crossings {
		if l.byNode[c.hop.far] == nil {
			key := likeness{cmp.Or(classOf(c.store, stems[0]), c.hop.far), c.scriptKey}
			alike[key], classes[c.hop] = append(alike[key], c.store), key
		}
	}
	folded := map[likeness]*group{}
	for key, stores := range alike {
		if g := folding(stores); g != nil {
			g.id, folded[key] = idOf(g.store, identityOf(g.store)), g
		}
	}
	groups, single := map[*hop]*group{}, map[string]*group{}
	for h, key := range classes {
		if folded[key] == nil && single[h.far] == nil {
			single[h.far] = &group{store: h.store, id: idOf(h.store, h.far)}
		}
		groups[h] = cmp.Or(folded[key], single[h.far])
	}
	return groups
}
