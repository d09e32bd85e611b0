// Package subject says what an erasure forgets, and what that leaves of a transaction, a name or a reject.
// It reads and stores nothing, so erasure and ingest apply the same rules.
package subject

import (
	"fmt"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
)

// A Subject is a dataset, or some of its records, that is to be forgotten.
type Subject struct {
	// Region is under the dataset's main name, and has no fields.
	*lineage.Region
	// Names holds the logged datasets that it stands for: its aliases, and the files below it.
	Names  []string
	Period Period
	// NameKeys holds those of its keys that are also replaced in the names of datasets and fields.
	NameKeys []string
}

// A Period is the time in which a record was the subject's. A line of a file is somebody else's once the file is written anew.
type Period struct {
	// Writes and Reads hold the timestamps of the transactions that wrote and read the subject.
	Writes lineage.Window `json:"writes"`
	Reads  lineage.Window `json:"reads"`
	// Started is the earliest start of a read. One that began before may have seen what the record held until then.
	Started lineage.Time `json:"started"`
}

// Always is the period of a record that is forgotten whenever it was logged.
var Always = During(lineage.Always)

// During returns the period of all transactions in a window.
func During(w lineage.Window) Period { return Period{Writes: w, Reads: w, Started: lineage.Never} }

// Before returns the part of the period that lies before a time.
func (p Period) Before(t lineage.Time) Period {
	p.Writes.Until = min(p.Writes.Until, t)
	p.Reads.Until = min(p.Reads.Until, t)
	return p
}

// Window holds the timestamps of all the period's transactions.
func (p Period) Window() lineage.Window { return p.Writes.Hull(p.Reads) }

// Identity is equal for equal subjects.
func (s *Subject) Identity() string {
	id := s.AppendIdentity(nil)
	if s.Period != Always {
		id = fmt.Appendf(id, "%d", s.Period)
	}
	return string(id)
}

// holds reports whether the record was the subject's when a transaction named it in its i-th store.
// One revision of a file has one content, so it needs no period.
func (s *Subject) holds(t *lineage.Transaction, i int) bool {
	switch {
	case s.Revision != "" && s.Revision == t.Places[i].Revision:
		return true
	case i < t.Sources:
		return s.Period.Reads.Has(t.Time) && t.Start() >= s.Period.Started
	}
	return s.Period.Writes.Has(t.Time)
}

// Words returns the words that give a subject away: its keys, or a whole dataset's own name.
// A line's number gives nothing away.
func (s *Subject) Words() []string {
	switch {
	case !s.HasRecords():
		return []string{ownName(s.Dataset)}
	case s.Address == lineage.Row || s.Address == lineage.Keys:
		_, values := s.KeyValues()
		return values
	}
	return nil
}

// HasDistinctiveKey reports whether code can give the subject away without naming its record.
func (s *Subject) HasDistinctiveKey() bool {
	return s.HasRecords() && slices.ContainsFunc(s.Words(), distinctive)
}

// LoneKeys returns the distinctive keys that identify a record of the subject without any other.
func (s *Subject) LoneKeys() (keys []string) {
	columns, values := s.KeyValues()
	for _, value := range values {
		if distinctive(value) && !s.HasPositions() && (len(columns) <= 1 || strings.Contains(value, "@")) {
			keys = append(keys, value)
		}
	}
	return keys
}

// distinctive reports whether a key is too long to be in a text by chance. Numbers of up to 16 digits may be times.
func distinctive(key string) bool {
	_, number := lineage.Natural(key)
	return len(key) >= 8 && !number || len(key) > 16
}

// smallNumber reports whether a key is a number that any other record may have as a value.
func smallNumber(key string) bool {
	n, number := lineage.Natural(key)
	return number && n < 100_000
}

// ownName is a table's or a file's name without its database or directory. A database that has only a number goes by its host.
func ownName(dataset string) string {
	isFile := naming.FamilyOf(dataset) == naming.Files
	separators := "/."
	if isFile {
		separators = "/"
	}
	name := strings.TrimRight(dataset, separators)
	name = name[strings.LastIndexAny(name, separators)+1:]
	_, host := server(dataset)
	if smallNumber(name) && !isFile && host != "" {
		return host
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
