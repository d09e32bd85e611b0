package etlog

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type members = map[string]jsontext.Value

// halves returns two transactions that stand for the same rows as one with `each`, or nil if it has only one row.
func halves(transaction []byte) [][]byte {
	var whole members
	if json.Unmarshal(transaction, &whole) != nil {
		return nil
	}
	rows := 0
	mapColumns(whole["each"], func(values []jsontext.Value) []jsontext.Value {
		rows = len(values)
		return values
	})
	if rows < 2 {
		return nil
	}
	each := whole["each"]
	first, err := strconv.Atoi(string(whole["ordinal"]))
	hasOrdinal := err == nil
	part := func(start, end int) []byte {
		if hasOrdinal {
			whole["ordinal"] = jsontext.Value(strconv.Itoa(first + start))
		}
		whole["each"] = mapColumns(each, func(values []jsontext.Value) []jsontext.Value {
			return values[min(start, len(values)):min(end, len(values))]
		})
		return objectOf(whole)
	}
	return [][]byte{part(0, rows/2), part(rows/2, rows)}
}

// mapColumns returns a part of `each` with every list or range in it changed.
func mapColumns(node jsontext.Value, change func([]jsontext.Value) []jsontext.Value) jsontext.Value {
	var object members
	var list []jsontext.Value
	switch node.Kind() {
	case '{':
		_ = json.Unmarshal(node, &object) // it is part of valid JSON
		for name, member := range object {
			object[name] = mapColumns(member, change)
		}
		return objectOf(object)
	case '[':
		_ = json.Unmarshal(node, &list)
		if len(list) > 0 && list[0].Kind() == '{' { // one for each source
			for i, source := range list {
				list[i] = mapColumns(source, change)
			}
			return arrayOf(list)
		}
	case '"':
		list = numbersIn(strings.Trim(string(node), `"`))
	default:
		return node
	}
	return arrayOf(change(list))
}

// maxEachRows is the service's limit.
const maxEachRows = 100_000

// numbersIn spells out text such as "2,5-9".
func numbersIn(ranges string) (numbers []jsontext.Value) {
	for text := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(text, "-")
		first, _ := strconv.Atoi(from) // the service judges what is no number
		last := first
		if isRange {
			last, _ = strconv.Atoi(to)
		}
		for n := first; n <= last && len(numbers) <= maxEachRows; n++ {
			numbers = append(numbers, jsontext.Value(strconv.Itoa(n)))
		}
	}
	return numbers
}

// objectOf and arrayOf join values as they stand, and leave them for the service to judge.
func objectOf(m members) jsontext.Value {
	var e encoder
	object(&e, m, func(value jsontext.Value) { e.text = append(e.text, value...) })
	return e.text
}

func arrayOf(values []jsontext.Value) jsontext.Value {
	e := encoder{text: []byte("[")}
	for _, value := range values {
		e.comma()
		e.text = append(e.text, value...)
	}
	return append(e.text, ']')
}
