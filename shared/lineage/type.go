package lineage

import (
	"path"
	"strings"

	"etlog/shared/lineage/naming"
)

// Type is the kind of a store. One that is not listed here is kept, and known only by its dataset.
type Type string

// The types of the specification.
const (
	Relational  Type = "relational"
	File        Type = "file"
	Binary      Type = "binary"
	Text        Type = "text"
	Delimited   Type = "delimited"
	Spreadsheet Type = "spreadsheet"
	Document    Type = "document"
	MongoDB     Type = "mongodb"
	KeyValue    Type = "keyvalue"
)

// Dashboard is the type of what only shows data. Like any that the specification lacks, it has no records or fields.
const Dashboard Type = "dashboard"

// Address is the way a store names its records.
type Address uint8

// The addresses. A spreadsheet's rows are lines.
const (
	Whole Address = iota
	Lines
	Bytes
	Row
	Keys
)

// A grammar lists the keys that mean something in a type of store. Others are kept as unknown keys.
type grammar struct {
	location words
	layout   words
	address  Address
	record   word
	field    word
}

var (
	fileWords = wordsOf(wURI, wName)

	grammars = map[Type]*grammar{
		Relational:  {location: locationWords &^ wordsOf(wCollection), address: Row, record: wRow, field: wColumn},
		File:        {location: fileWords},
		Binary:      {location: fileWords, address: Bytes, record: wBytes},
		Text:        {location: fileWords, address: Lines, record: wLine, field: wChars},
		Delimited:   {location: fileWords, layout: wordsOf(wDelimiter, wHeader), address: Lines, record: wLine, field: wColumn},
		Spreadsheet: {location: fileWords, layout: wordsOf(wDelimiter, wHeader, wSheet), address: Lines, record: wRow, field: wColumn},
		Document:    {location: locationWords, address: Row, record: wRow, field: wPath},
		MongoDB:     {location: wordsOf(wURI, wDatabase, wCollection, wTable), address: Row, record: wRow, field: wPath},
		KeyValue:    {location: locationWords, address: Keys, record: wKey},
	}
	unknownGrammar = &grammar{location: locationWords}
)

func (t Type) grammar() *grammar {
	if g, ok := grammars[t]; ok {
		return g
	}
	return unknownGrammar
}

func (g *grammar) words() words {
	return (wordsOf(wType, wDataset, wRevision, wMatchedOn, g.record, g.field) | g.location | g.layout) &^ wordsOf(unknown)
}

// typeNamed accepts any case and punctuation in the name of a known type, such as "Key/Value".
func typeNamed(name string) Type {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("/-_. ", r) })
	known := Type(strings.Join(words, ""))
	if _, ok := grammars[known]; ok {
		return known
	}
	return Type(name)
}

// inferType goes by the keys that a store has, and then by its address. Mapped says that the
// transaction has `columns`, so the store has columns even if it names none.
func inferType(a *attributes, address string, mapped bool) Type {
	has := func(w word) bool { return a[w] != nil }
	family, extension := naming.FamilyOf(address), strings.ToLower(path.Ext(address))
	columns, workbook := has(wColumn) || mapped, extension == ".xlsx" || extension == ".xls" || extension == ".ods"
	switch {
	case has(wCollection) || family == naming.Mongo:
		return MongoDB
	case has(wTable) || has(wSchema):
		return Relational
	case has(wSheet) || has(wRow) && a[wRow].Kind() != '{' && family != naming.SQL:
		return Spreadsheet
	case has(wPath):
		return Document
	case has(wKey):
		return KeyValue
	case has(wBytes):
		return Binary
	case workbook && (columns || has(wHeader)) && !has(wLine) && !has(wRow):
		return Spreadsheet
	case has(wDelimiter) || has(wHeader) || has(wLine) && columns && !has(wChars):
		return Delimited
	case has(wLine) || has(wChars):
		return Text
	case has(wRow) && !has(wColumn) && family == naming.Files:
		return Document
	case has(wRow) || has(wDatabase) || family == naming.SQL:
		return Relational
	case columns && (family == naming.Files || extension == ".csv" || extension == ".tsv" || a[wColumn].Kind() == '0'):
		return Delimited
	case columns:
		return Relational
	case family == naming.KeyValue:
		return KeyValue
	case family == naming.Files || !has(wDataset) && !strings.Contains(address, "://"):
		return File
	}
	return ""
}

// Precedence orders the types that one dataset was logged as. Answers show the one that sorts first.
func (t Type) Precedence() string {
	if t == "" {
		return "\xff"
	}
	return string(t) + "\x00"
}
