package query

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// activates reports whether the write is a Singer tap's activation of a table version, which is a snapshot of that version's rows.
func (w *write) activates() bool { return w.is("activate_version") }

// spares reports whether an activation keeps an earlier write. Taps repeat one in each incremental run.
func (w *write) spares(earlier origination) bool {
	if !w.activates() {
		return false
	}
	version := tableVersion(w.Rest)
	return earlier.unread || version == "" || version == tableVersion(earlier.rest)
}

// tableVersion reads the version from a transaction's unknown keys.
func tableVersion(rest string) string {
	var members struct {
		Singer struct {
			Version jsontext.Value `json:"version"`
		} `json:"singer"`
	}
	_ = json.Unmarshal([]byte(`{"":0`+rest+"}"), &members) // whatever else it holds is no version
	return string(members.Singer.Version)
}
