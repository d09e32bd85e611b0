package api

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/lineage/secret"
	"etlog/shared/query"
)

// StoreParams name the store that a question is about.
type StoreParams struct {
	Store   string `query:"store" doc:"A store as JSON, as it was logged or answered. Give this or dataset."`
	Dataset string `query:"dataset" doc:"A dataset's name, in any spelling." example:"postgres://db:5432/app.public.users"`
	Row     string `query:"row" minLength:"1" doc:"A row's key columns as a JSON object, or the rows of a spreadsheet." example:"{\"id\":38}"`
	Line    string `query:"line" minLength:"1" doc:"Lines, from 1: 5 or 1-4,7."`
	Bytes   string `query:"bytes" minLength:"1" doc:"Bytes, from 0."`
	Key     string `query:"key" minLength:"1" doc:"A key, or a JSON array of keys."`
	Sheet   string `query:"sheet" minLength:"1" doc:"A sheet's name or number."`
	Column  string `query:"column" minLength:"1" doc:"Columns, by name or position."`
	Chars   string `query:"chars" minLength:"1" doc:"Characters of a line."`
	Path    string `query:"path" minLength:"1" doc:"A path in a document, or a JSON array of paths."`

	Revision string `query:"revision" minLength:"1" doc:"A file's revision, such as its ETag. Stores of other revisions do not match."`
}

// FilterParams narrow a question to some transactions.
type FilterParams struct {
	Since   string `query:"since" doc:"The earliest time to include: ISO 8601 or epoch."`
	Until   string `query:"until" doc:"The first time to leave out."`
	Script  string `query:"script" doc:"A script's URI."`
	Version string `query:"version" doc:"A script's version, or its start."`
}

// SelectionParams are a query.Selection.
type SelectionParams struct {
	StoreParams
	FilterParams
}

// PageParams are a query.Paging.
type PageParams struct {
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"The most items to return."`
	Cursor string `query:"cursor" doc:"The next of the previous page."`
}

func (p PageParams) paging() query.Paging { return query.Paging(p) }

// Selection reads the parameters. An error is a *Problem.
func (p *SelectionParams) Selection() (sel query.Selection, err error) {
	sel, err = p.filter()
	if err == nil {
		sel.Region, err = p.region()
	}
	return sel, err
}

func (p *FilterParams) filter() (sel query.Selection, err error) {
	sel = query.Selection{Window: lineage.Always, Script: asLogged(p.Script), Version: asLogged(p.Version)}
	if err := parseTime("since", p.Since, &sel.Window.Since); err != nil {
		return sel, err
	}
	if err := parseTime("until", p.Until, &sel.Window.Until); err != nil {
		return sel, err
	}
	if sel.Window.Since > sel.Window.Until {
		return sel, problem(http.StatusBadRequest, "since is later than until")
	}
	return sel, nil
}

// asLogged spells a name as the log does. Blanks alone stay, or they would select everything.
func asLogged(name string) string { return secret.Scrub(cmp.Or(strings.TrimSpace(name), name)) }

// parseTime leaves t as it is if the parameter is absent.
func parseTime(name, text string, t *lineage.Time) (err error) {
	if text == "" {
		return nil
	}
	if *t, err = lineage.ParseTime(text); err == nil {
		return nil
	}
	// A query string turns the + before a zone into a space.
	i := strings.LastIndexByte(text, ' ')
	if i > 0 && strings.Contains(text[:i], ":") {
		if zoned, err := lineage.ParseTime(text[:i] + "+" + text[i+1:]); err == nil {
			*t = zoned
			return nil
		}
	}
	return problem(http.StatusBadRequest, name+" "+err.Error())
}

func (p *StoreParams) region() (*lineage.Region, error) {
	store := map[string]any{}
	for name, text := range map[string]string{
		"dataset": p.Dataset, "row": p.Row, "line": p.Line, "bytes": p.Bytes, "key": p.Key,
		"sheet": p.Sheet, "column": p.Column, "chars": p.Chars, "path": p.Path, "revision": p.Revision,
	} {
		object := name == "row" && strings.ContainsAny(text, "{=")
		list := name != "dataset" && name != "sheet" && name != "revision" && strings.HasPrefix(text, "[")
		valid := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
		switch {
		case object && !valid:
			return nil, problem(http.StatusBadRequest, `row is not valid JSON: write it like {"id":38}`)
		case object, list && valid:
			store[name] = jsontext.Value(text)
		case text != "":
			store[name] = text
		}
	}
	text, err := json.Marshal(store, wireOptions)
	switch {
	case err != nil:
		return nil, err
	case p.Store != "" && len(store) > 0:
		return nil, problem(http.StatusBadRequest, "give either store, or dataset with the store's keys, but not both")
	case p.Store != "":
		text = []byte(p.Store)
	case p.Dataset == "":
		return nil, problem(http.StatusBadRequest, "say what the question is about: give dataset or store")
	}
	region, err := lineage.ParseRegion(text)
	if err != nil {
		return nil, problem(http.StatusBadRequest, err.Error())
	}
	return region, nil
}
