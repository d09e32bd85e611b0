package lineage

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
)

// Script is the code that did the work.
type Script struct {
	URI      string `json:"uri,omitempty"`
	Version  string `json:"version,omitempty"`
	Language string `json:"language,omitempty"`
	Code     string `json:"code,omitempty"`
}

// Job is what a transaction says about the work, as opposed to the data. It is immutable.
type Job struct {
	Script Script
	Action string
	Hop    Hop
	// Guessed says that the sources may have fed the targets, and that nothing tells whether each did.
	Guessed bool
	// GuessedColumns says that the targets' columns may have other names than `columns` gives them.
	GuessedColumns bool
	// ColumnTypes describes the targets.
	ColumnTypes []ColumnType
	// unused is `unused_columns` as JSON, or empty.
	unused string
	// FromSQL is nil unless lineage was derived from the script's code.
	FromSQL *FromSQL

	logged  *Job // the job before that
	columns []column
	mapping string // the columns as a JSON member
	members string // all of the above as JSON members, each behind a comma
	// A transaction's id has content, which is the members before the columns, and then their names. Their inputs go with the sources.
	content, columnNames string
}

// Encode returns the text from which Parser.Job restores the job.
func (j *Job) Encode() string { return "{" + j.members[1:] + "}" }

// Mapping returns text that is equal for jobs with the same `columns`.
func (j *Job) Mapping() string { return j.mapping }

func (p *Parser) newJob(a *attributes, from origin) (*Job, error) {
	j := new(Job)
	text, err := j.readContent(p.jobText[:0], a, from)
	if err != nil {
		return nil, err
	}
	p.jobText = text
	if v := a[wColumns]; v != nil {
		m, err := p.mapping(v)
		if err != nil {
			return nil, at("columns", err)
		}
		j.columns, j.mapping, j.columnNames = m.columns, m.text, m.names
	}
	unused, err := j.readUnusedColumns(a[wUnusedColumns])
	if err != nil {
		return nil, at(wUnusedColumns.String(), err)
	}
	j.members = string(text) + j.mapping + unused
	j.GuessedColumns = a[wGuessedColumns].Kind() == 't'
	if j.GuessedColumns { // which is no part of the id
		j.members += `,"guessed_columns":true`
	}
	language := memberText(wLanguage, j.Script.Language) // its case is kept, but is no part of the id
	j.content = strings.Replace(j.members[:len(text)], language, strings.ToLower(language), 1)
	if a[wFromSQL] != nil {
		return j, j.setFromSQL(p, *a, from)
	}
	return j, nil
}

// readContent reads the members that stand before `columns`, and appends them as JSON.
func (j *Job) readContent(text []byte, a *attributes, from origin) (_ []byte, err error) {
	if j.Action, err = jobText(a, wAction, from); err != nil {
		return nil, err
	}
	text = appendMemberText(text, wAction, j.Action)
	if text, err = j.Script.read(append(text, `,"script":`...), a[wScript], from); err != nil {
		return nil, at("script", err)
	}
	if v := a[wHop]; v != nil {
		j.Hop = hopNamed(unquote(v))
		if j.Hop != Written {
			v = raw(quote(string(j.Hop)))
		}
		if text, err = appendNormal(append(text, `,"hop":`...), v, asText, 1); err != nil {
			return nil, at("hop", err)
		}
	}
	if v := a[wGuessed]; v != nil {
		j.Guessed = v.Kind() == 't'
		if text, err = appendNormal(append(text, `,"guessed":`...), v, asText, 1); err != nil {
			return nil, at("guessed", err)
		}
	}
	if v := a[wColumnTypes]; v != nil {
		return j.readColumnTypes(text, v)
	}
	return text, nil
}

func jobText(a *attributes, w word, from origin) (text string, err error) {
	switch {
	case from == stored:
		text, err = textOf(a[w])
	case w == wCode:
		text, err = textOf(a[w])
		text = secret.Scrub(text)
	default:
		text, err = boundedText(a[w])
	}
	if err != nil {
		return "", at(w.String(), err)
	}
	return text, nil
}

// boundedText reads a name, without its secrets and the blanks around it, such as the line end that git prints.
func boundedText(v raw) (string, error) {
	text, err := textOf(v)
	if len(text) > MaxName {
		return "", fmt.Errorf("has more than %d bytes, the limit", MaxName)
	}
	return strings.TrimSpace(secret.Scrub(strings.TrimSpace(text))), err
}

// read fills in the script and appends its JSON.
func (s *Script) read(text []byte, v raw, from origin) ([]byte, error) {
	if v == nil {
		return nil, errors.New(`is required, such as {"uri": "jobs/load.py", "version": "a32f87c"}`)
	}
	if v.Kind() != '{' {
		return nil, errors.New("must be an object with `uri` or `code`")
	}
	var a attributes
	rest, err := a.collect(membersOf(v), scriptWords)
	if err != nil {
		return nil, err
	}
	start := len(text)
	for _, f := range []struct {
		word word
		text *string
	}{{wURI, &s.URI}, {wVersion, &s.Version}, {wLanguage, &s.Language}, {wCode, &s.Code}} {
		if *f.text, err = jobText(&a, f.word, from); err != nil {
			return nil, err
		}
		if f.word == wLanguage && s.Language == "" && from != stored {
			s.Language = languageOf(s.URI)
		}
		text = appendMemberText(text, f.word, *f.text)
	}
	if from != stored && s.URI == "" && strings.TrimSpace(s.Code) == "" {
		return nil, errors.New("needs `uri` or `code`")
	}
	how := asText
	if from == stored {
		how = asData
	}
	if text, err = appendMembers(text, rest, how, 2); err != nil {
		return nil, err
	}
	text[start] = '{' // in place of the first comma
	return append(text, '}'), nil
}

var languages = map[string]string{
	".py": "python", ".ipynb": "python", ".sql": "sql", ".hql": "sql", ".go": "go", ".r": "r", ".rb": "ruby",
	".js": "javascript", ".mjs": "javascript", ".ts": "typescript", ".java": "java", ".jar": "java",
	".scala": "scala", ".kt": "kotlin", ".groovy": "groovy", ".clj": "clojure", ".sh": "shell", ".bash": "shell",
	".ps1": "powershell", ".pl": "perl", ".php": "php", ".rs": "rust", ".c": "c", ".cpp": "c++", ".cs": "c#",
	".jl": "julia", ".lua": "lua", ".sas": "sas", ".pig": "pig", ".awk": "awk",
}

func languageOf(uri string) string {
	if i := strings.IndexAny(uri, "?#"); i >= 0 {
		uri = uri[:i]
	}
	return languages[strings.ToLower(path.Ext(naming.Base(uri)))]
}
