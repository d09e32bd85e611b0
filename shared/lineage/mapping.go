package lineage

import "strings"

// Each version of a script makes a Job and a Form of its own, but mostly has the `columns` of the one before.
// Those take most of a form's time and memory, so a parser shares them.

// A mapping is a parsed `columns`.
type mapping struct {
	columns []column
	text    string // as a JSON member
	names   string // of the target fields, joined
}

func (p *Parser) mapping(v raw) (*mapping, error) {
	return p.mappings.get(v, func() (*mapping, error) {
		columns, err := columnsOf(v)
		names := make([]string, len(columns))
		for i, c := range columns {
			names[i] = c.name
		}
		p.mappingText = appendColumns(p.mappingText[:0], columns)
		return &mapping{columns, string(p.mappingText), strings.Join(names, "")}, err
	})
}

// A linksKey is all that the links of a form with a few places depend on.
type linksKey struct {
	mapping string
	guessed bool
	places  [8]*Place
	sources int
}

// ShareLinks makes a new form take its links from an earlier one that has the same.
func (p *Parser) ShareLinks(f *Form) {
	const mostColumns = 20_000
	key := linksKey{mapping: f.mapping, guessed: f.GuessedColumns, sources: f.Sources}
	if f.columns == nil || copy(key.places[:], f.Places) < len(f.Places) {
		return
	}
	if earlier, ok := p.linked[key]; ok {
		f.sameLinks = earlier
		return
	}
	p.linkedColumns += len(f.columns)
	if p.linked == nil || p.linkedColumns > mostColumns {
		p.linked, p.linkedColumns = map[linksKey]*Form{}, len(f.columns)
	}
	p.linked[key] = f
}
