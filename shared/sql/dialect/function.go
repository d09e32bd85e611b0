package dialect

import "strings"

// Literal stands for a string or number among the words of KeywordArgument.
const Literal = "'"

// KeywordArgument returns the index of the argument that is a unit, a type or a mode, as DAY is in DATEADD(DAY, 1, a), or -1.
// Words has each argument that is one word, in lower case like the function's name.
func (d *Dialect) KeywordArgument(function string, words []string) int {
	last := len(words) - 1
	unitAt := func(i int) int {
		if i >= 0 && i <= last && isUnit(words[i]) {
			return i
		}
		return -1
	}
	unitIsLast := d.Has(UnitsLast) || d.Has(AnySyntax) && last > 0 && words[0] != Literal && !isUnit(words[0]) && IsIntervalUnit(words[last])
	switch function {
	case "normalize", "normalize_and_casefold":
		return 1
	case "get_format", "identity":
		return 0
	case "week":
		if d.Has(UnitsLast) {
			return 0
		}
	case "datepart", "datename", "datetrunc", "date_part":
		return unitAt(0)
	case "trunc": // a number has its scale there, which may well be a column named n
		if last == 1 && IsIntervalUnit(words[1]) {
			return 1
		}
	case "last_day":
		return unitAt(1)
	case "date_trunc", "datetime_trunc", "timestamp_trunc", "time_trunc":
		if unitIsLast {
			return unitAt(1)
		}
		return unitAt(0)
	case "dateadd", "datediff", "datediff_big", "timeadd", "timediff", "timestampadd", "timestampdiff", "date_bucket",
		"date_diff", "datetime_diff", "timestamp_diff", "time_diff", "date_add", "date_sub":
		switch {
		case last < 2:
		case unitIsLast:
			return unitAt(2)
		case strings.Contains(function, "_") && function != "datediff_big":
			return unitAt(0)
		default:
			return 0
		}
	}
	return -1
}

func isUnit(word string) bool {
	switch word {
	case "y", "yy", "yyyy", "yr", "q", "qq", "qtr", "m", "mm", "mon", "w", "wk", "ww", "d", "dd", "dy", "dw", "dow", "doy", "woy",
		"h", "hh", "hr", "n", "mi", "min", "s", "ss", "sec", "ms", "us", "ns", "mcs", "tz", "tzoffset",
		"isoyear", "isoweek", "iso_week", "isodow", "weekiso", "weekday", "weekofyear", "yearofweek", "yearofweekiso",
		"dayofweek", "dayofweekiso", "dayofweek_iso", "dayofmonth", "dayofyear", "timezone_hour", "timezone_minute":
		return true
	}
	return strings.HasPrefix(word, "epoch") || IsIntervalUnit(word)
}

// IsIntervalUnit reports whether a word in lower case can end an interval, as in INTERVAL 2 DAYS.
func IsIntervalUnit(word string) bool {
	first, _, _ := strings.Cut(word, "_") // MySQL has DAY_HOUR
	switch strings.TrimSuffix(first, "s") {
	case "millennium", "century", "decade", "year", "quarter", "month", "week", "day", "hour", "minute", "second",
		"millisecond", "microsecond", "nanosecond":
		return true
	}
	return false
}

// IsAggregate reports whether a function, named in lower case, makes one value of many rows.
func IsAggregate(function string) bool {
	switch function {
	case "count", "count_big", "count_if", "countif", "sum", "total", "avg", "mean", "min", "max", "median", "mode", "product",
		"any_value", "arbitrary", "first", "last", "min_by", "max_by", "arg_min", "arg_max", "argmin", "argmax", "every",
		"listagg", "list", "group_concat", "collect_list", "collect_set", "variance", "std", "corr", "histogram",
		"bool_and", "bool_or", "logical_and", "logical_or", "bit_and", "bit_or", "bit_xor":
		return true
	}
	for _, prefix := range [...]string{"stddev", "stdev", "var_", "covar_", "regr_", "percentile", "quantile", "approx_", "uniq"} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return strings.HasSuffix(function, "agg")
}

// TableFunction describes a function in FROM that makes rows of its arguments alone.
// Columns are the names that they have unless the query gives others; with none, the function's alias names the value.
func TableFunction(function string) (columns []string, known bool) {
	switch strings.TrimSuffix(function, "_outer") {
	case "flatten":
		return []string{"seq", "key", "path", "index", "value", "this"}, true
	case "split_to_table", "strtok_split_to_table":
		return []string{"seq", "index", "value"}, true
	case "json_each", "json_each_text", "jsonb_each", "jsonb_each_text", "json_tree", "each", "openjson":
		return []string{"key", "value"}, true
	case "variant_explode":
		return []string{"pos", "key", "value"}, true
	case "json_array_elements", "json_array_elements_text", "jsonb_array_elements", "jsonb_array_elements_text", "string_split":
		return []string{"value"}, true
	case "explode":
		return []string{"col"}, true
	case "posexplode":
		return []string{"pos", "col"}, true
	case "nodes", "crosstab", "rows from", "openxml", "xmlsequence", "zeros", "values",
		"unnest", "inline", "stack", "json_tuple", "parse_url_tuple", "json_table", "xmltable", "generator", "generate_series",
		"generate_subscripts", "range", "numbers", "sequence", "regexp_split_to_table", "regexp_matches", "string_to_table",
		"json_object_keys", "jsonb_object_keys", "jsonb_path_query", "json_to_record", "json_to_recordset", "jsonb_to_record",
		"jsonb_to_recordset", "json_populate_record", "json_populate_recordset", "jsonb_populate_record", "jsonb_populate_recordset":
		return nil, true
	}
	return nil, false
}

// ReadsFile reports whether a function in FROM reads the file that its first argument names.
func ReadsFile(function string) bool {
	switch function {
	case "read_csv", "read_csv_auto", "read_parquet", "parquet_scan", "read_json", "read_json_auto", "read_ndjson", "read_xlsx",
		"read_files", "cloud_files", "delta_scan", "iceberg_scan", "s3", "gcs", "hdfs", "url", "file":
		return true
	}
	return false
}

// TableArguments says which arguments of a function in FROM name the table that it reads. The count is 0 for other functions.
func TableArguments(function string) (first, count int) {
	switch function {
	case "stream", "table_changes", "query_table", "containers":
		return 0, 1
	case "cluster", "clusterallreplicas":
		return 1, 2
	}
	return 0, 0
}

// ReadsDictionary reports whether a function looks a key up in the table that its first argument names.
func ReadsDictionary(function string) bool {
	return strings.HasPrefix(function, "dictget") || strings.HasPrefix(function, "joinget") || function == "dicthas"
}

// IsMethod reports whether T-SQL calls a function on a value of XML, geography or a hierarchy, as in a.value(...).
func IsMethod(function string) bool {
	switch function {
	case "value", "query", "exist", "tostring", "getlevel", "getancestor", "isdescendantof",
		"stastext", "stdistance", "stintersects", "stcontains", "starea", "stlength", "stbuffer":
		return true
	}
	return false
}
