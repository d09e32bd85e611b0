package whytest

import (
	"bytes"
	"encoding/csv"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"etlog/shared/testing/must"
)

var projectDir = flag.String("project", "", "a `directory` to measure in place of random projects: NAME.KEY[+KEY].csv files, "+
	"and N.NAME.KEY[+KEY].sql files, which each make a table for SQLite, in the order of their names")

var mostCells = flag.Int("cells", 300, "how many cells of -project to sample")

// A cell is explained exactly if each of its value's own sources leads to lines of a file, with no coarser hop on the way.
func TestLookupsExplainMostCellsExactly(t *testing.T) {
	var projects []project
	for seed := range *seeds {
		projects = append(projects, randomProject(rand.New(rand.NewPCG(seed, 18))))
	}
	most := 25 // cells of each project
	if *projectDir != "" {
		projects, most = []project{readProject(t, *projectDir)}, *mostCells
	}
	var cells, alone, lookedUp int
	for _, p := range projects {
		s, w := newService(t), p.run(t)
		s.logProject(p)
		all := w.cells(p.models)
		keys := slices.Sorted(maps.Keys(all))
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		for _, key := range keys[:min(most, len(keys))] {
			cells++
			s.lookUp = nil
			if s.ask("why", all[key].store()).isExact() {
				alone++
				lookedUp++
				continue
			}
			s.lookUp = w.lookUp
			if s.ask("why", all[key].store()).isExact() {
				lookedUp++
			} else if *projectDir != "" {
				t.Log("not exact:", key)
			}
		}
	}
	t.Logf("of %d cells, %d%% are explained exactly from the log alone, and %d%% with lookups", cells, 100*alone/cells, 100*lookedUp/cells)
	if lookedUp <= alone || 2*lookedUp < cells {
		t.Error("lookups explain too few")
	}
}

// isExact follows the sources that only steered where a value has no others, as a count has.
func (a answer) isExact() bool {
	seen := map[string]bool{}
	var exact func(id string) bool
	exact = func(id string) bool {
		if seen[id] {
			return true
		}
		seen[id] = true
		own := false
		for _, e := range a.Edges {
			own = own || e.To == id && !e.Indirect
		}
		for _, e := range a.Edges {
			if e.To == id && e.Indirect != own && (e.Coarser || !exact(e.From)) {
				return false
			}
		}
		n := a.node(id)
		return !isVendor(n.Store.Dataset) || n.Store.Line != nil
	}
	return !a.Truncated && exact(a.Nodes[0].ID)
}

func readProject(t *testing.T, directory string) (p project) {
	pattern := regexp.MustCompile(`^(?:\d+\.)?(\w+)\.([\w+]*)\.(csv|sql)$`)
	for _, entry := range must.Value(os.ReadDir(directory)) {
		parts := pattern.FindStringSubmatch(entry.Name())
		if parts == nil {
			t.Fatalf("%s is not named as -project says", entry.Name())
		}
		content := must.Value(os.ReadFile(filepath.Join(directory, entry.Name())))
		key := strings.FieldsFunc(parts[2], func(r rune) bool { return r == '+' })
		if parts[3] == "sql" {
			p.models = append(p.models, model{parts[1], string(content), key})
			continue
		}
		lines := must.Value(csv.NewReader(bytes.NewReader(content)).ReadAll())
		p.seeds = append(p.seeds, seed{parts[1], lines[0], key, lines[1:]})
	}
	return p
}
