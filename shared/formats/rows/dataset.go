package rows

import (
	"regexp"

	"etlog/shared/lineage/naming"
)

// A dataset is one end of a row's way.
type dataset struct {
	name   string // as a JSON member
	family naming.Family
	file   bool

	document   *dataset            // the same, for nested rows
	columnSets map[*ColumnSet]bool // whose types it has been told
}

var fileName = regexp.MustCompile(`(?i)\.(jsonl?|ndjson|[ct]sv|avro|parquet|gz)$`)

func datasetNamed(name string) *dataset {
	family := naming.FamilyOf(naming.Dataset(name))
	return &dataset{name: `"dataset":` + quote(name), family: family, file: family == naming.Files || family == naming.Other && fileName.MatchString(name)}
}

// asDocument returns the dataset with a type whose fields are paths, so that a column covers what is nested in it. It may be nil.
func (d *dataset) asDocument() *dataset {
	if d == nil || d.file {
		return d
	}
	if d.document == nil {
		kind := `,"type":"document"`
		if d.family == naming.Mongo {
			kind = `,"type":"mongodb"`
		}
		d.document = &dataset{name: d.name + kind, family: d.family}
	}
	return d.document
}

// meets reports whether a column set is new to the dataset.
func (d *dataset) meets(s *ColumnSet) bool {
	if d.columnSets[s] {
		return false
	}
	if d.columnSets == nil {
		d.columnSets = map[*ColumnSet]bool{}
	}
	d.columnSets[s] = true
	return true
}

// appendStore appends the store of a row, given its key as a JSON member, and any id that the dataset has for it.
func (d *dataset) appendStore(dst, key, rowID []byte) []byte {
	dst = append(append(dst, '{'), d.name...)
	if d.file {
		dst = append(dst, `,"type":"document"`...)
	}
	switch {
	case len(rowID) == 0:
	case len(key) == 0:
		dst = append(appendQuote(append(dst, `,"row":{"rowid":`...), string(rowID)), '}')
	default:
		dst = appendQuote(append(dst, `,"rowid":`...), string(rowID))
	}
	return append(append(dst, key...), '}')
}

// datasets remembers those that rows have named themselves.
type datasets map[datasetID]*dataset

type datasetID struct {
	name string
	file bool
}

// named returns a dataset, which is a file if the caller knows so or its name says so.
func (known *datasets) named(name string, file bool) *dataset {
	id := datasetID{name, file}
	d := (*known)[id]
	if d == nil {
		const most = 100
		if *known == nil || len(*known) == most {
			*known = datasets{}
		}
		d = datasetNamed(name)
		d.file, (*known)[id] = d.file || file, d
	}
	return d
}

// A router remembers the datasets that a template has named.
type router struct {
	*Template
	known  map[string]route // by the values that the template reads
	bytes  int
	values []byte
}

type route struct {
	*dataset
	err error
}

func (r *router) dataset(field Fields) (*dataset, error) {
	r.values = r.values[:0]
	for _, name := range r.fields {
		r.values = append(append(r.values, field(name)...), 0)
	}
	found, ok := r.known[string(r.values)]
	if !ok {
		name, err := r.render(field)
		found = route{datasetNamed(name), err}
		const most, overhead = 1 << 20, 128
		r.bytes += len(r.values) + len(name) + overhead
		if r.known == nil || r.bytes > most {
			r.known, r.bytes = map[string]route{}, 0
		}
		r.known[string(r.values)] = found
	}
	return found.dataset, found.err
}
