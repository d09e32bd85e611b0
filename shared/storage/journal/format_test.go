package journal_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"etlog/shared/testing/must"

	"etlog/shared/api"
	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/erasure"
)

var record = flag.Bool("record", false, "record the sample of the current format version, which must not be a released one")

// A sample is every item of a small log, and what the API answered when they were written.
type sample struct {
	Items   []table.Item
	Answers map[string]string // by request
}

func TestEveryStoredFormatGivesItsRecordedAnswers(t *testing.T) {
	if *record {
		recordSample(t)
	}
	for version := 1; version <= pack.Format; version++ {
		s := readSample(t, version)
		db := tabletest.SQLite(t)
		must.Succeed(t, db.Put(t.Context(), s.Items))
		handler := api.New(db, api.Options{Keyless: true})
		for request, want := range s.Answers {
			if got := call(handler, http.MethodGet, request, nil); !holds(decode(t, got), decode(t, want)) {
				t.Errorf("version %d, %s:\n got %s\nwant %s", version, request, got, want)
			}
		}
	}
}

func TestAnUnknownFormatVersionIsNamed(t *testing.T) {
	s := readSample(t, pack.Format)
	for _, kind := range []string{"s:", "r:", "i:", "f:", "e:", "dataset", "run", "alias"} {
		items := slices.Clone(s.Items)
		for i, item := range items {
			if strings.HasPrefix(item.Partition, kind) && len(item.Data) > 0 {
				items[i].Data = slices.Clone(item.Data)
				items[i].Data[bytes.IndexByte(item.Data, pack.Format)] = 77
			}
		}
		db := tabletest.SQLite(t)
		must.Succeed(t, db.Put(t.Context(), items))
		handler, named := api.New(db, api.Options{Keyless: true}), 0
		for request, want := range s.Answers {
			if got := call(handler, http.MethodGet, request, nil); strings.Contains(got, "format version 77") {
				named++
			} else if !holds(decode(t, got), decode(t, want)) {
				t.Fatalf("with %s items of version 77, %s gives %s", kind, request, got)
			}
		}
		if named == 0 {
			t.Errorf("no question names the version of %s items", kind)
		}
	}
}

func decode(t *testing.T, text string) (v any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must.Succeed(t, decoder.Decode(&v))
	return v
}

// holds reports whether an answer says all that a recorded one did. It may have gained keys.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			ok = ok && (key == "detail" || holds(object[key], value))
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, holds)
	}
	return got == want
}

func samplePath(version int) string { return fmt.Sprintf("testdata/format-%d.json.gz", version) }

func readSample(t *testing.T, version int) (s sample) {
	file, err := os.Open(samplePath(version))
	must.Succeed(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	must.Succeed(t, err)
	must.Succeed(t, json.NewDecoder(text).Decode(&s))
	return s
}

func recordSample(t *testing.T) {
	db := tabletest.SQLite(t)
	handler := api.New(db, api.Options{Keyless: true})
	files, _ := filepath.Glob("../../../events/transactions/*.json")
	events, _ := filepath.Glob("../../../events/openlineage/*")
	for _, file := range slices.Concat(files, events, []string{"../../../events/pipeline.jsonl"}) {
		body, err := os.ReadFile(file)
		must.Succeed(t, err)
		call(handler, http.MethodPost, "/v1/transactions", body)
	}
	// Enough scattered keys for a split, a key of each kind, and a reject.
	body := []byte(`{"script":{}}`)
	keys := []string{`{"id":-5}`, `{"id":"0b9f7c52-6a1e-4d38-9c44-5e2f8a7d1b60"}`, `{"id":"text"}`, `{"id":3,"region":"eu"}`}
	for i := range 6000 {
		keys = append(keys, fmt.Sprintf(`{"id":"k%d"}`, i))
	}
	for i, key := range keys {
		body = fmt.Appendf(body, `{"timestamp":1709517600,"ordinal":%d,"run":"r%d","script":{"code":"seed"},"source":[],"target":{"table":"many","row":%s}}`, i, i/50, key)
	}
	call(handler, http.MethodPost, "/v1/transactions", body)
	call(handler, http.MethodPost, "/v1/aliases", []byte(`{"name":"redis://cache","dataset":"redis://store"}`))
	call(handler, http.MethodPost, "/v1/state?name=crm", []byte(`{"bookmarks":{"users":{"id":38}}}`))
	if done, err := journal.Compact(t.Context(), db, 0); err != nil || done.Split == 0 {
		t.Fatalf("no node was split: %v", err)
	}

	// Amended segments: one has lost a record, and one has expired.
	call(handler, http.MethodPost, "/v1/transactions", []byte(`{"timestamp":1,"script":{"code":"old"},"source":[],"target":{"table":"old","row":{"id":1}}}`))
	region, err := lineage.ParseRegion([]byte(`{"dataset":"many","row":{"id":"k1"}}`))
	must.Succeed(t, err)
	plan, err := erasure.Prepare(t.Context(), db, []*lineage.Region{region}, false)
	must.Succeed(t, err)
	must.Succeed(t, errors.Join(plan.Erase(t.Context()), upkeep.SetRetention(t.Context(), db, time.Hour)))
	_, _, err = upkeep.Expire(t.Context(), db, time.Unix(1e6, 0))
	must.Succeed(t, err)

	var datasets struct{ Items []struct{ Dataset string } }
	must.Succeed(t, json.Unmarshal([]byte(call(handler, http.MethodGet, "/v1/datasets", nil)), &datasets))
	requests := []string{"/v1/datasets", "/v1/rejects", "/v1/runs", "/v1/aliases", "/v1/state?name=crm", "/v1/impact?version=e91"}
	for _, d := range datasets.Items {
		for _, question := range []string{"sources?", "targets?", "sources?column=email&", "records?limit=20&", "history?limit=20&", "trace?"} {
			requests = append(requests, "/v1/"+question+"dataset="+url.QueryEscape(d.Dataset))
		}
	}
	for _, key := range keys[:10] {
		requests = append(requests, "/v1/history?dataset=many&row="+url.QueryEscape(key))
	}
	s := sample{Answers: map[string]string{}}
	for _, request := range requests {
		if answer := call(handler, http.MethodGet, request, nil); !strings.Contains(answer, "about:blank") {
			s.Answers[request] = answer
		}
	}
	for _, name := range table.Names {
		must.Succeed(t, db.Sweep(t.Context(), name, "", func(item table.Item) error {
			s.Items = append(s.Items, item)
			return nil
		}))
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must.Succeed(t, cmp.Or(json.NewEncoder(w).Encode(s), w.Close(), os.WriteFile(samplePath(pack.Format), out.Bytes(), 0o644)))
}

func call(handler http.Handler, method, request string, body []byte) string {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(method, "http://localhost"+request, bytes.NewReader(body)))
	return reply.Body.String()
}
