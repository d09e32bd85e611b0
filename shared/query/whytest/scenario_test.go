package whytest

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"etlog/shared/testing/must"
)

const database = "postgres://db:5432/app.public."

func day(n int) time.Time { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }

func hour(n float64) time.Time { return day(1).Add(time.Duration(n * float64(time.Hour))) }

func script(uri string) object { return object{"uri": uri} }

func whole(table string) object { return object{"dataset": database + table} }

func columnOf(table, column string) object { return whole(table).with(object{"column": column}) }

func rowOf(table string, id any) object { return whole(table).with(object{"row": object{"id": id}}) }

func cellOf(table string, id any, column string) object {
	return rowOf(table, id).with(object{"column": column})
}

func file(name string) object { return object{"dataset": "s3://b/" + name} }

func lineOf(name string, line any) object { return file(name).with(object{"line": line}) }

func from(source int, column string) object { return object{"source": source, "column": column} }

func steering(source int, column string) object {
	return from(source, column).with(object{"indirect": true})
}

// moved is a transaction at an hour of the first day.
func moved(at float64, uri string, source any, target object) object {
	return object{"timestamp": hour(at), "script": script(uri), "source": source, "target": target}
}

var nowhere = []object{}

// String reads "users id=38 email" or "users.csv:5 email".
func (s store) String() string {
	parts := []string{strings.TrimPrefix(path.Base(s.Dataset), "app.public.")}
	if s.Line != nil {
		parts[0] += fmt.Sprint(":", s.Line)
	}
	for _, column := range slices.Sorted(maps.Keys(s.Row)) {
		parts = append(parts, fmt.Sprint(column, "=", s.Row[column]))
	}
	if s.Column != nil {
		parts = append(parts, fmt.Sprint(s.Column))
	}
	return strings.Join(parts, " ")
}

func marks(flags map[string]bool) (text string) {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if flags[name] {
			text += " (" + name + ")"
		}
	}
	return text
}

// hops describes the edges as "source > target (mark)", and the items of a list as "store (mark)".
func (a answer) hops() (hops []string) {
	for _, e := range a.Edges {
		flags := map[string]bool{"coarser": e.Coarser, "indirect": e.Indirect, "derived": e.Derived, "looked up": e.LookedUp, e.Hop: e.Hop != ""}
		hops = append(hops, fmt.Sprint(a.node(e.From).Store, " > ", a.node(e.To).Store, marks(flags)))
	}
	for _, item := range a.Items {
		s := decode[store](item)
		hops = append(hops, s.String()+marks(map[string]bool{"indirect": s.Indirect, "derived": s.Derived, "looked up": s.LookedUp}))
	}
	return hops
}

func decode[T any](text []byte) (v T) {
	err := json.Unmarshal(text, &v)
	return must.Value(v, err)
}

// finds checks the hops of an answer, in any order.
func (s *service) finds(a answer, hops ...string) answer {
	s.Helper()
	diff := cmp.Diff(slices.Sorted(slices.Values(hops)), slices.Sorted(slices.Values(a.hops())), cmpopts.EquateEmpty())
	if diff != "" || a.Truncated {
		s.Errorf("(-want +got):\n%s\n%s", diff, a.text)
	}
	return a
}

func (s *service) equal(what string, got, want any) {
	s.Helper()
	diff := cmp.Diff(want, got, cmpopts.EquateEmpty())
	if diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func scriptsOf(writes []write) (scripts []string) {
	for _, w := range writes {
		scripts = append(scripts, strings.TrimSpace(w.Script.URI+" "+w.Hop))
	}
	return scripts
}
