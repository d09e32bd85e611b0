package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/sql"
)

// Deriver adds to transactions the lineage that their `script.code` implies. It reads the code of like ones once.
// The zero value is ready for use by one goroutine.
type Deriver struct {
	parser lineage.Parser
	// forms has the derived form of each logged one, or nil if there is none.
	forms map[loggedForm]*lineage.Form
}

type loggedForm struct {
	*lineage.Form
	database string
}

// maxForms bounds what a Deriver remembers.
const maxForms = 256

// Append appends the transaction with the lineage of its SQL, or as it is if that adds nothing. The id stays the same.
func (d *Deriver) Append(to []lineage.Transaction, t lineage.Transaction) []lineage.Transaction {
	if t.Script.Code == "" || t.Mapping() != "" || t.FromSQL != nil {
		return append(to, t)
	}
	key := loggedForm{t.Form, givenDatabase(&t)}
	form, known := d.forms[key]
	if !known {
		if d.forms == nil || len(d.forms) == maxForms {
			d.forms = map[loggedForm]*lineage.Form{}
		}
		form = d.derive(&t, key.database).Form
		d.forms[key] = form
	}
	if form != nil {
		added := make([]lineage.Detail, form.Sources-t.Sources)
		t.Form, t.Details = form, slices.Concat(t.Details[:t.Sources], added, t.Details[t.Sources:])
	}
	return append(to, t)
}

// derive reads the code of a transaction that names its own stores. The result has no form if nothing is added.
func (d *Deriver) derive(t *lineage.Transaction, given string) (none lineage.Transaction) {
	isExplicit := func(p *lineage.Place) bool { return p.HasFields() || p.MatchedOn != nil }
	database := cmp.Or(given, impliedDatabase(t))
	if len(t.On(lineage.Target)) != 1 || slices.ContainsFunc(t.Places, isExplicit) || database == "" {
		return none
	}
	result, err := sql.Analyze(t.Script.Code, sql.Options{Database: database})
	if err != nil || len(result.Warnings) > 0 && given == "" { // the code may be no SQL at all
		return none
	}
	w, ok := writeTo(t.On(lineage.Target)[0].Dataset, result)
	if !ok {
		return none
	}
	return d.complete(t, w, false)
}

// givenDatabase returns the transaction's `database`, if it has one.
func givenDatabase(t *lineage.Transaction) string {
	var keys struct{ Database string }
	if strings.Contains(t.Rest, `atabase"`) || strings.Contains(t.Rest, `ATABASE"`) {
		_ = json.Unmarshal([]byte("{"+t.Rest[1:]+"}"), &keys, anyCase) // what is no text names none
	}
	return keys.Database
}

// impliedDatabase returns that of the target, or else of a source, if any is a table.
func impliedDatabase(t *lineage.Transaction) string {
	for _, p := range slices.Backward(t.Places) {
		if p.Type == lineage.Relational && naming.FamilyOf(p.Dataset) != naming.Files {
			return sql.DatabaseOf(p.Dataset)
		}
	}
	return ""
}

var anyCase = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))

func (d *Deriver) parse(text []byte, sent lineage.Time) (lineage.Transaction, *lineage.Error) {
	for e := range d.parser.Parse(text, sent) {
		return e.Transaction, e.Err
	}
	return lineage.Transaction{}, &lineage.Error{Message: "is empty"}
}
