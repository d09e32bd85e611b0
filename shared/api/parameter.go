package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
)

// checkQuery refuses a query string on /v1 of which any part would be ignored, or cannot be read.
func (s *server) checkQuery(ctx huma.Context, next func(huma.Context)) {
	if strings.HasPrefix(ctx.Operation().Path, "/v1/") {
		if err := checkParameters(ctx.Operation(), ctx.URL().RawQuery); err != nil {
			refuse(ctx, problem(http.StatusBadRequest, err.Error()))
			return
		}
	}
	next(ctx)
}

func checkParameters(op *huma.Operation, rawQuery string) error {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fmt.Errorf("the query string needs percent-encoding: %w", err)
	}
	var known []string
	for _, parameter := range op.Parameters {
		known = append(known, parameter.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown parameter %.80q: this route takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
	for _, parameter := range op.Parameters {
		fault := faultOf(parameter, values[parameter.Name])
		if fault != "" {
			return fmt.Errorf("the parameter %s %s", parameter.Name, fault)
		}
	}
	return nil
}

// faultOf says what is wrong with the values of a parameter. Whether one is in range is left to Huma.
func faultOf(p *huma.Param, values []string) string {
	if len(values) == 0 {
		if p.Required {
			return "is required"
		}
		return ""
	}
	text := values[0]
	_, notInteger := strconv.ParseInt(text, 10, 64)
	_, notBoolean := strconv.ParseBool(text)
	switch {
	case len(values) > 1 && p.Schema.Type != huma.TypeArray:
		return "is given twice"
	case !utf8.ValidString(strings.Join(values, " ")):
		return "is not UTF-8"
	case text == "" && p.Required:
		return "is empty"
	case text == "" && p.Schema.MinLength != nil: // Huma takes an empty one for absent
		return "is empty: leave it out to select all"
	case text == "" && (p.Schema.Type != huma.TypeString || p.Schema.Enum != nil):
		return "is empty: leave it out for its default"
	case p.Schema.Type == huma.TypeInteger && notInteger != nil:
		return "must be a whole number"
	case p.Schema.Type == huma.TypeBoolean && notBoolean != nil:
		return "must be true or false"
	}
	return ""
}
