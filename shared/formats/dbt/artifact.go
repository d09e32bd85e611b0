package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The types of this file hold as much of dbt's artifacts as etlog reads.

type manifest struct {
	Metadata struct {
		Generated time.Time `json:"generated_at"`
		Project   string    `json:"project_name"`
		Adapter   string    `json:"adapter_type"`
	} `json:"metadata"`
	Nodes          map[string]*node `json:"nodes"`
	Sources        map[string]*node `json:"sources"`
	Exposures      map[string]*node `json:"exposures"`
	Metrics        map[string]*node `json:"metrics"`
	SemanticModels map[string]*node `json:"semantic_models"`
	Functions      map[string]*node `json:"functions"`
	Groups         map[string]*node `json:"groups"`
}

// A node is a model, seed, snapshot, test, source, exposure, metric, function or group.
type node struct {
	Kind       string `json:"resource_type"`
	Name       string `json:"name"`
	Package    string `json:"package_name"`
	Path       string `json:"original_file_path"`
	RootPath   string `json:"root_path"`
	Relation   string `json:"relation_name"`
	Database   string `json:"database"`
	Schema     string `json:"schema"`
	Alias      string `json:"alias"`
	Identifier string `json:"identifier"`
	Language   string `json:"language"`
	Code       string `json:"compiled_code"`
	OlderCode  string `json:"compiled_sql"`
	Checksum   struct {
		Checksum string `json:"checksum"`
	} `json:"checksum"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
	Config config `json:"config"`

	Description string         `json:"description"`
	Tags        words          `json:"tags"`
	Meta        meta           `json:"meta"`
	SourceMeta  meta           `json:"source_meta"`
	Owner       words          `json:"owner"`
	Columns     jsontext.Value `json:"columns"` // read only when they are told

	URL string `json:"url"` // of an exposure

	Tested       string `json:"attached_node"`
	TestedColumn string `json:"column_name"`

	id, dataset string
	analyzed    bool
}

type config struct {
	Materialized string `json:"materialized"`
	Strategy     string `json:"incremental_strategy"`
	UniqueKey    words  `json:"unique_key"`
	UpdatedAt    string `json:"updated_at"`
	Updated      words  `json:"merge_update_columns"`
	NotUpdated   words  `json:"merge_exclude_columns"`
	Delimiter    string `json:"delimiter"`
	FullRefresh  *bool  `json:"full_refresh"`
	Group        string `json:"group"`
	Meta         meta   `json:"meta"`
	Tags         words  `json:"tags"`
}

type meta struct {
	Owner  words `json:"owner"`
	Owners words `json:"owners"`
}

type documentedColumn struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Type        string `json:"data_type"`
	Tags        words  `json:"tags"`
	Config      config `json:"config"`
}

// words is what people write as one name, a list of them, or an owner with a name and an email address.
type words []string

// UnmarshalJSON implements json.Unmarshaler.
func (w *words) UnmarshalJSON(text []byte) error {
	if len(text) <= len("[]") || text[0] == 'n' {
		return nil
	}
	var value any
	if err := json.Unmarshal(text, &value, lenient); err != nil {
		return err
	}
	w.add(value)
	return nil
}

func (w *words) add(value any) {
	switch value := value.(type) {
	case string:
		if value != "" {
			*w = append(*w, value)
		}
	case []any:
		for _, element := range value {
			w.add(element)
		}
	case map[string]any:
		w.add(value["name"])
		w.add(value["email"])
	}
}

type catalog struct {
	Nodes   map[string]*catalogTable `json:"nodes"`
	Sources map[string]*catalogTable `json:"sources"`
}

type catalogTable struct {
	Metadata struct {
		Comment string `json:"comment"`
	} `json:"metadata"`
	Columns catalogColumns `json:"columns"`
	Stats   map[string]struct {
		Value any `json:"value"`
	} `json:"stats"`
}

type catalogColumn struct {
	Name    string  `json:"name"`
	Type    string  `json:"type"`
	Index   float64 `json:"index"`
	Comment string  `json:"comment"`
}

// catalogColumns is an object of columns by name, as a list in their order.
type catalogColumns []catalogColumn

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (c *catalogColumns) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '{' {
		return d.SkipValue()
	}
	var column catalogColumn
	columns := make([]catalogColumn, 0, 64)
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		column = catalogColumn{}
		err = cmp.Or(d.SkipValue(), json.UnmarshalDecode(d, &column))
		if err == nil && column.Name == "" {
			err = errors.New("a column has no name")
		}
		columns = append(columns, column)
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	slices.SortStableFunc(columns, func(a, b catalogColumn) int { return cmp.Compare(a.Index, b.Index) })
	*c = slices.Clone(columns)
	return err
}

type runResults struct {
	Metadata struct {
		Generated  time.Time `json:"generated_at"`
		Invocation string    `json:"invocation_id"`
	} `json:"metadata"`
	Args struct {
		Command     string `json:"which"`
		FullRefresh bool   `json:"full_refresh"`
	} `json:"args"`
	Results []*result `json:"results"`
}

type result struct {
	ID      string `json:"unique_id"`
	Status  string `json:"status"`
	Message string `json:"message"`
	Code    string `json:"compiled_code"`
	Timing  []struct {
		Name      string    `json:"name"`
		Started   time.Time `json:"started_at"`
		Completed time.Time `json:"completed_at"`
	} `json:"timing"`
	Response struct {
		Rows *float64 `json:"rows_affected"`
	} `json:"adapter_response"`
}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decode reads an artifact. One that is not there leaves the value as it is, unless it is required.
func (p *project) decode(name string, value any, required bool) error {
	text, err := p.Open(p.path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist) && required:
		return fmt.Errorf("%s holds no %s: run `dbt compile`, and name the folder that it writes, such as target", p.folder, name)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil:
		defer text.Close()
		err = json.UnmarshalRead(text, value, lenient)
	}
	if err != nil {
		return fmt.Errorf("%s is not as dbt writes it: %w", p.path(name), err)
	}
	return nil
}
