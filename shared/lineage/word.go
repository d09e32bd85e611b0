package lineage

import (
	"slices"
	"strings"
)

// word is a key that the format defines, at any level.
type word uint8

const (
	unknown word = iota

	wID
	wTimestamp
	wStarted
	wOrdinal
	wScript
	wAction
	wRun
	wHop
	wColumns
	wColumnTypes
	wSource
	wTarget
	wEach
	wRunFailed
	wFromSQL
	wGuessed
	wGuessedColumns
	wUnusedColumns

	wVersion
	wLanguage
	wCode

	wType
	wDataset
	wURI
	wName
	wDatabase
	wSchema
	wTable
	wCollection
	wRevision
	wMatchedOn
	wDelimiter
	wHeader
	wSheet
	wRow
	wLine
	wBytes
	wKey
	wColumn
	wChars
	wPath
	wValue

	wordCount
)

var wordNames = [wordCount]string{
	wID: "id", wTimestamp: "timestamp", wStarted: "started", wOrdinal: "ordinal", wScript: "script",
	wAction: "action", wRun: "run", wHop: "hop", wColumns: "columns", wColumnTypes: "column_types", wSource: "source", wTarget: "target",
	wEach: "each", wRunFailed: "run_failed", wFromSQL: "from_sql", wGuessed: "guessed",
	wGuessedColumns: "guessed_columns", wUnusedColumns: "unused_columns",
	wVersion: "version", wLanguage: "language", wCode: "code",
	wType: "type", wDataset: "dataset", wURI: "uri", wName: "name", wDatabase: "database", wSchema: "schema",
	wTable: "table", wCollection: "collection", wRevision: "revision", wMatchedOn: "matched_on",
	wDelimiter: "delimiter", wHeader: "header", wSheet: "sheet",
	wRow: "row", wLine: "line", wBytes: "bytes", wKey: "key",
	wColumn: "column", wChars: "chars", wPath: "path", wValue: "value",
}

func (w word) String() string { return wordNames[w] }

var wordsByName = func() map[string]word {
	words := map[string]word{"sources": wSource, "targets": wTarget}
	for w := wID; w < wordCount; w++ {
		words[w.String()] = w
	}
	return words
}()

// guesses finds a word by its length and two letters, several times faster than a map.
var guesses = func() (table [256]word) {
	for w := wID; w < wordCount; w++ {
		table[guessOf(raw(quote(w.String())))] = w
	}
	return table
}()

func guessOf(name raw) byte { return name[1] + name[len(name)-2] + byte(len(name))*31 }

// wordOf recognizes a quoted name, in any case.
func wordOf(name raw) word {
	if w := guesses[guessOf(name)]; wordNames[w] == string(name[1:len(name)-1]) {
		return w
	}
	if w, ok := wordsByName[string(name[1:len(name)-1])]; ok {
		return w
	}
	if !slices.ContainsFunc(name, func(c byte) bool { return 'A' <= c && c <= '\\' }) {
		return unknown // it has no capital and no escape
	}
	if w := wordsByName[strings.ToLower(unquote(name))]; w != wID { // an "ID" is somebody's own key
		return w
	}
	return unknown
}

// words is a set.
type words uint64

func wordsOf(list ...word) (set words) {
	for _, w := range list {
		set |= 1 << w
	}
	return set
}

func (set words) has(w word) bool { return set&(1<<w) != 0 }

var (
	jobWords      = wordsOf(wScript, wAction, wHop, wColumns, wColumnTypes, wFromSQL, wGuessed, wGuessedColumns, wUnusedColumns)
	topWords      = jobWords | wordsOf(wID, wTimestamp, wStarted, wOrdinal, wRun, wSource, wTarget, wEach)
	scriptWords   = wordsOf(wURI, wVersion, wLanguage, wCode)
	locationWords = wordsOf(wURI, wName, wDatabase, wSchema, wTable, wCollection)
	recordWords   = wordsOf(wRow, wLine, wBytes, wKey)
	fieldWords    = wordsOf(wColumn, wChars, wPath)
	placeWords    = locationWords | fieldWords | wordsOf(wType, wDataset, wRevision, wMatchedOn, wDelimiter, wHeader, wSheet)
)

// attributes holds an object's values by word.
type attributes [wordCount]raw

// collect picks the members that are in the set, and returns the others.
func (a *attributes) collect(members []member, set words) (rest []member, err error) {
	for _, m := range members {
		switch {
		case !set.has(m.word):
			rest = append(rest, m)
		case a[m.word] != nil:
			return nil, at(m.word.String(), errDuplicate)
		case !m.blank():
			a[m.word] = m.value
		}
	}
	return rest, nil
}

// blank reports whether a member says nothing, and so counts as left out. An empty key is a key.
func (m member) blank() bool {
	return m.value[0] == 'n' || len(m.value) == 2 && m.value[0] == '"' && m.word != wKey
}
