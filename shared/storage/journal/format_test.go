package journal_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/api"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive"
)

// A sample is every item of a small log that a release wrote, and what that release answered. None is ever recorded again.
type sample struct {
	Items   []table.Item
	Answers map[string]string // by request
	Key     string            `json:",omitempty"` // a read key
}

const (
	everyKind       = "testdata/format-1-every-kind.json.gz"
	sampleRetention = 15000 // days
)

// facts names, for each list, the members of its items that state what was stored. The first tells items apart.
// All else in an answer is the release's reading of those facts, which later ones may improve on. With no members, all count.
var facts = map[string][]string{
	"export":   nil,
	"history":  {"id", "timestamp", "script", "source", "target"},
	"records":  {"record"},
	"sources":  {"dataset"},
	"targets":  {"dataset"},
	"datasets": {"dataset", "type", "expired_before"},
	"runs":     {"run", "started"},
	"rejects":  {"id", "text", "message", "received"},
	"aliases":  {"name", "dataset"},
	"keys":     {"id", "scope", "name"},
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	paths := must.Value(filepath.Glob("testdata/format-*.json.gz"))
	if len(paths) < 2 {
		t.Fatalf("the samples are %v", paths)
	}
	for _, name := range paths {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			s := readSample(t, name)
			db := s.load(t)
			s.check(t, db, "as it was stored")

			must.Succeed(t, journal.PrepareErasure(t.Context(), db))
			must.Value(journal.Compact(t.Context(), db, 0))
			damaged := must.Value(journal.DropDamaged(t.Context(), db))
			if damaged > 0 {
				t.Errorf("%d items are taken for damaged", damaged)
			}
			must.Value(journal.Reindex(t.Context(), db))
			s.check(t, db, "compacted and reindexed")

			// This reads the events of runs again, and may make better transactions of them.
			must.Value(archive.Reindex(t.Context(), db))
			maps.DeleteFunc(s.Answers, func(request, answer string) bool {
				return strings.HasPrefix(request, "/v1/history") && strings.Contains(answer, `"run":`)
			})
			s.check(t, db, "with its runs published again")
		})
	}
}

func TestAReleasedKeyAndRetentionPeriodStillHold(t *testing.T) {
	s := readSample(t, everyKind)
	db := s.load(t)
	for key, want := range map[string]int{s.Key: http.StatusOK, s.Key + "x": http.StatusUnauthorized} {
		request, reply := httptest.NewRequest(http.MethodGet, "/v1/datasets", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+key)
		api.New(db, api.Options{}).ServeHTTP(reply, request)
		if reply.Code != want {
			t.Errorf("a key gets %d, want %d", reply.Code, want)
		}
	}
	days := must.Value(upkeep.Retention(t.Context(), db)).Hours() / 24
	if days != sampleRetention {
		t.Errorf("detail is kept for %v days", days)
	}
}

func TestEveryStoredKeyIsListed(t *testing.T) {
	db := readSample(t, everyKind).load(t)
	must.Value(archive.Reindex(t.Context(), db))
	for _, item := range allItems(t, db) {
		if _, listed := pack.KindOf(item.Partition); !listed {
			t.Errorf("no kind has the partition %q", item.Partition)
		}
	}
}

func TestAnItemOfALaterReleaseIsNamedAndNeverMisread(t *testing.T) {
	s := readSample(t, everyKind)
	for _, kind := range []pack.Kind{
		pack.Segment, pack.Reference, pack.IndexBlock, pack.Flow, pack.RunReference,
		pack.Dataset, pack.Run, pack.RunRecord, pack.Reject, pack.APIKey, pack.State,
	} {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			later := sample{Items: slices.Clone(s.Items)}
			for i, item := range later.Items {
				of, _ := pack.KindOf(item.Partition)
				version := bytes.IndexByte(item.Data, 1)
				if of == kind && version >= 0 {
					later.Items[i].Data = slices.Clone(item.Data)
					later.Items[i].Data[version] = 77
				}
			}
			handler, named := api.New(later.load(t), api.Options{Keyless: true}), 0
			for request, want := range s.Answers {
				if strings.Contains(request, "dataset=many") && !strings.Contains(request, "row=") { // it is long, and adds no kind
					continue
				}
				switch err := compare(handler, request, want); {
				case err == nil:
				case strings.Contains(err.Error(), "format version 77"):
					named++
				default:
					t.Fatalf("%s %v", request, err)
				}
			}
			if named == 0 {
				t.Error("no answer names the version")
			}
		})
	}
}

func readSample(t *testing.T, name string) (s sample) {
	text := must.Value(gzip.NewReader(bytes.NewReader(must.Value(os.ReadFile(name)))))
	must.Succeed(t, json.UnmarshalRead(text, &s))
	return s
}

// load returns a database with the sample's items, each at its version.
func (s sample) load(t *testing.T) table.DB {
	db := tabletest.SQLite(t)
	must.Succeed(t, db.Put(t.Context(), s.Items))
	for version := int64(0); ; version++ {
		var swapped []table.Item
		for _, item := range s.Items {
			if item.Version > version {
				item.Version = version
				swapped = append(swapped, item)
			}
		}
		if swapped == nil {
			_ = catalog.Respell(t.Context(), db) // as opening a log does; what it cannot read, the questions name too
			return db
		}
		must.Value(db.Swap(t.Context(), swapped))
	}
}

func (s sample) check(t *testing.T, db table.DB, state string) {
	handler := api.New(db, api.Options{Keyless: true})
	for request, want := range s.Answers {
		if err := compare(handler, request, want); err != nil {
			t.Errorf("%s, %s %v", state, request, err)
		}
	}
}

// compare asks a request again, and fails unless the answer states all facts of a recorded one.
func compare(handler http.Handler, request, recorded string) error {
	address := must.Value(url.Parse(request))
	members, isList := facts[path.Base(address.Path)]
	if !isList {
		got, err := get(handler, request)
		if err == nil && strings.HasPrefix(address.Path, "/v1/state") && !holds(got, jsontext.Value(recorded)) {
			return fmt.Errorf("gives %s, want %s", got, recorded)
		}
		return err // a graph is all reading, and only has to be drawn
	}
	items, err := allPages(handler, address)
	if err != nil {
		return err
	}
	stated := map[string][]jsontext.Value{}
	for _, item := range items {
		name, _ := factOf(item, members)
		stated[name] = append(stated[name], item)
	}
	for _, item := range parse[list](jsontext.Value(recorded)).Items {
		name, fact := factOf(item, members)
		if !slices.ContainsFunc(stated[name], func(got jsontext.Value) bool { return holds(got, fact) }) {
			return fmt.Errorf("lacks %s, and has %s", fact, stated[name])
		}
	}
	return nil
}

type (
	object = map[string]jsontext.Value
	list   struct {
		Items []jsontext.Value `json:"items"`
		Next  string           `json:"next"`
	}
)

// factOf returns some members of an item, and the first of them where that is a text.
func factOf(item jsontext.Value, members []string) (name string, fact jsontext.Value) {
	all := parse[object](item)
	if members == nil {
		return string(all["id"]), item
	}
	chosen := object{}
	for _, member := range members {
		if all[member] != nil {
			chosen[member] = all[member]
		}
	}
	first := all[members[0]]
	if first.Kind() == '"' {
		name = naming.Dataset(parse[string](first)) // a dataset may be listed in a later release's spelling
	}
	return name, must.Value(json.Marshal(chosen))
}

func allPages(handler http.Handler, address *url.URL) (items []jsontext.Value, err error) {
	query := address.Query()
	if query.Has("limit") {
		query.Set("limit", "1000")
	}
	for {
		reply, err := get(handler, address.Path+"?"+query.Encode())
		if err != nil {
			return nil, err
		}
		page := parse[list](reply)
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		query.Set("cursor", page.Next)
	}
}

func get(handler http.Handler, request string) (jsontext.Value, error) {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://localhost"+request, nil))
	if reply.Code != http.StatusOK {
		return nil, fmt.Errorf("fails with %s", reply.Body)
	}
	return reply.Body.Bytes(), nil
}

// holds reports whether a value says all that a recorded one did. Its objects may have gained members.
func holds(got, want jsontext.Value) bool {
	switch {
	case bytes.Equal(got, want):
		return true
	case got.Kind() != want.Kind():
		return false
	case want.Kind() == '[':
		return slices.EqualFunc(parse[[]jsontext.Value](got), parse[[]jsontext.Value](want), holds)
	case want.Kind() == '"':
		return parse[string](got) == parse[string](want)
	case want.Kind() != '{':
		return false
	}
	members := parse[object](got)
	for name, value := range parse[object](want) {
		respelled := name == "dataset" && value.Kind() == '"' && members[name].Kind() == '"' &&
			parse[string](members[name]) == naming.Dataset(parse[string](value))
		if !respelled && !holds(members[name], value) {
			return false
		}
	}
	return true
}

func parse[T any](text jsontext.Value) (v T) {
	return *must.Value(&v, json.Unmarshal(text, &v))
}

func allItems(t *testing.T, db table.DB) (items []table.Item) {
	for _, name := range table.Names {
		must.Succeed(t, db.Sweep(t.Context(), name, "", func(item table.Item) error {
			items = append(items, item)
			return nil
		}))
	}
	return items
}
