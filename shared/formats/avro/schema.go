package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"
)

// Schema is a writer's schema.
type Schema struct {
	root *datatype
	// fingerprint is what a single-object message names it by.
	fingerprint uint64
}

// ParseSchema reads the JSON of an .avsc file or of a container's header.
func ParseSchema(text []byte) (*Schema, error) {
	lenient := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	schema, err := jsontext.NewDecoder(bytes.NewReader(text), lenient).ReadValue()
	if err == nil {
		text, err = withoutReaderHints(schema, lenient)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	parsed, err := avro.Parse(string(text), avro.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	return &Schema{names{}.compile(parsed.Root(), ""), binary.BigEndian.Uint64(parsed.Fingerprint(avro.NewRabin()))}, nil
}

// withoutReaderHints drops what has no bearing on written bytes, and what writers therefore get wrong unnoticed.
func withoutReaderHints(schema jsontext.Value, options json.Options) ([]byte, error) {
	exactNumbers := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
		if decoder.PeekKind() == '0' {
			*value = jsontext.Value(nil)
		}
		return errors.ErrUnsupported // so that decoding goes on as usual
	})
	var tree any
	if err := json.Unmarshal(schema, &tree, options, json.WithUnmarshalers(exactNumbers)); err != nil {
		return nil, err
	}
	dropHints(tree)
	return json.Marshal(tree, json.Deterministic(true))
}

func dropHints(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, element := range tree {
			dropHints(element)
		}
	case map[string]any:
		for key, value := range tree {
			if value == nil || key == "default" || key == "aliases" || key == "order" || key == "doc" {
				delete(tree, key)
			}
			dropHints(value)
		}
	}
}

type kind uint8

const (
	null kind = iota
	boolean
	integer
	long
	float
	double
	blob
	text
	fixed
	enum
	array
	dictionary
	union
	record
)

var kinds = map[string]kind{
	"null": null, "boolean": boolean, "int": integer, "long": long, "float": float, "double": double, "bytes": blob, "string": text,
	"fixed": fixed, "enum": enum, "array": array, "map": dictionary, "union": union, "record": record, "error": record,
}

// A datatype is a node of the schema with its references resolved.
type datatype struct {
	*avro.SchemaNode
	kind kind
	// logical is empty unless it is a standard logical type that fits the kind.
	logical string
	// parts are the branches of a union, or the one type of an array's or a map's elements.
	parts  []*datatype
	fields []field
	// empty says that a value takes no bytes.
	empty bool
}

type field struct {
	*avro.SchemaField
	of *datatype
}

func (f field) flagged(property string) bool {
	return f.Props[property] == true || f.Props[property] == "true"
}

// names holds the named types by their full names.
type names map[string]*datatype

func (n names) compile(node *avro.SchemaNode, namespace string) *datatype {
	k, builtIn := kinds[node.Type]
	if !builtIn { // the library has made sure that it is defined
		if t, ok := n[namespace+"."+node.Type]; ok && !strings.Contains(node.Type, ".") {
			return t
		}
		if t, ok := n[node.Type]; ok {
			return t
		}
		return n["."+node.Type]
	}
	t := &datatype{SchemaNode: node, kind: k}
	if node.OkLogicalType() {
		t.logical = node.LogicalType
	}
	if k == record || k == enum || k == fixed {
		namespace = node.Namespace
		name := node.Name
		i := strings.LastIndexByte(name, '.')
		if i >= 0 {
			namespace, name = name[:i], name[i+1:]
		}
		n[namespace+"."+name] = t
	}
	empty := k == null || k == record || k == fixed && node.Size == 0
	switch k {
	case array:
		t.parts = []*datatype{n.compile(node.Items, namespace)}
	case dictionary:
		t.parts = []*datatype{n.compile(node.Values, namespace)}
	case union:
		for i := range node.Branches {
			t.parts = append(t.parts, n.compile(&node.Branches[i], namespace))
		}
	case record:
		for i := range node.Fields {
			f := field{&node.Fields[i], n.compile(&node.Fields[i].Type, namespace)}
			t.fields = append(t.fields, f)
			empty = empty && f.of.empty
		}
	}
	t.empty = empty
	return t
}

// required returns the type that an optional one holds, and any other as it is.
func (t *datatype) required() *datatype {
	if t.kind == union && len(t.parts) == 2 {
		for i, part := range t.parts {
			if part.kind == null {
				return t.parts[1-i]
			}
		}
	}
	return t
}

// declaration spells the type for people, as in VARCHAR(30), decimal(12,2) or array<string>.
func (t *datatype) declaration() string {
	t = t.required()
	switch {
	case t.kind == array || t.kind == dictionary:
		return t.Type + "<" + t.parts[0].declaration() + ">"
	case t.kind == union:
		var branches []string
		for _, part := range t.parts {
			if part.kind != null {
				branches = append(branches, part.declaration())
			}
		}
		return strings.Join(branches, "|")
	case t.logical == "decimal":
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.LogicalType != "" && t.Props["length"] != nil:
		return fmt.Sprintf("%s(%v)", t.LogicalType, t.Props["length"])
	case t.LogicalType != "":
		return t.LogicalType
	case t.kind == fixed:
		return fmt.Sprintf("fixed(%d)", t.Size)
	}
	return t.Type
}
