package etlog

import (
	"database/sql/driver"
	"encoding"
	"encoding/hex"
	"encoding/json" // a job's values are spelled as the standard library spells them
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// An encoder builds JSON, and keeps its first fault.
type encoder struct {
	text  []byte
	err   error
	depth int
}

// maxDepth stops a value that holds itself. The service takes far less.
const maxDepth = 1000

func (e *encoder) raw(text string) { e.text = append(e.text, text...) }
func (e *encoder) int(n int64)     { e.text = strconv.AppendInt(e.text, n, 10) }

func (e *encoder) fail(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
}

// comma separates an element from the one before it, if there is one.
func (e *encoder) comma() {
	last := e.text[len(e.text)-1]
	if last != '[' && last != '{' {
		e.raw(",")
	}
}

func (e *encoder) string(text string) {
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			// Replacing such bytes, as json.Marshal does, would make one key of several.
			if !utf8.ValidString(text) {
				e.fail("a string is not valid UTF-8: decode it, or give a key as []byte")
			}
			e.marshal(text)
			return
		}
	}
	e.text = append(append(append(e.text, '"'), text...), '"')
}

func (e *encoder) float(f float64, bits int) {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		e.raw("null")
	case size == 0:
		e.raw("0")
	case size < 1e-99 || size >= 1e100:
		e.text = strconv.AppendFloat(e.text, f, 'e', -1, bits)
	default:
		e.text = strconv.AppendFloat(e.text, f, 'f', -1, bits)
	}
}

func (e *encoder) object(members map[string]any) { object(e, members, e.value) }

func object[V any](e *encoder, members map[string]V, encode func(V)) {
	names := make([]string, 0, 8)
	for name := range members {
		names = append(names, name)
	}
	slices.Sort(names) // the service is fastest on rows that are spelled alike
	e.raw("{")
	for _, name := range names {
		e.comma()
		e.string(name)
		e.raw(":")
		encode(members[name])
	}
	e.raw("}")
}

// value spells a key as the Python client does, since keys compare as text.
func (e *encoder) value(value any) {
	switch v := value.(type) {
	case nil:
		e.raw("null")
	case int:
		e.int(int64(v))
	case int64:
		e.int(v)
	case uint64:
		e.text = strconv.AppendUint(e.text, v, 10)
	case int32:
		e.int(int64(v))
	case string:
		e.string(v)
	case time.Time:
		e.string(v.UTC().Format(time.RFC3339Nano))
	case uuid.UUID:
		e.string(v.String())
	case [16]byte: // as drivers scan a UUID
		e.value(uuid.UUID(v))
	case json.Number:
		e.marshal(v)
	default:
		e.other(value)
	}
}

// other looks through pointers and names of types, so that they change no spelling.
func (e *encoder) other(value any) {
	e.depth++
	defer func() {
		e.depth--
		if recover() != nil {
			e.fail("a %T panicked when it was encoded", value)
		}
	}()
	if e.depth > maxDepth {
		e.fail("a value holds itself, or is nested too deeply")
	}
	v := reflect.ValueOf(value)
	kind := v.Kind()
	switch {
	case e.err != nil:
	case (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
		e.raw("null")
	case kind == reflect.Pointer:
		e.value(v.Elem().Interface())
	default:
		pointer := reflect.New(v.Type()) // which has all of the type's methods
		pointer.Elem().Set(v)
		e.byMethod(pointer)
	}
}

func (e *encoder) byMethod(pointer reflect.Value) {
	switch own := pointer.Interface().(type) {
	case driver.Valuer:
		plain, err := own.Value()
		if err != nil {
			e.fail("a %s has no driver.Value", pointer.Type().Elem()) // the error may quote data
		}
		e.value(plain)
	case json.Marshaler, encoding.TextMarshaler:
		e.marshal(own)
	default:
		e.byKind(pointer.Elem())
	}
}

func (e *encoder) byKind(v reflect.Value) {
	kind := v.Kind()
	list := kind == reflect.Slice || kind == reflect.Array
	switch {
	case kind == reflect.String:
		e.string(v.String())
	case v.CanFloat():
		e.float(v.Float(), v.Type().Bits())
	case list && v.Type().Elem().Kind() == reflect.Uint8:
		e.string(hex.EncodeToString(v.Bytes()))
	case list:
		e.raw("[")
		for _, element := range v.Seq2() {
			e.comma()
			e.value(element.Interface())
		}
		e.raw("]")
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		members := make(map[string]any, v.Len())
		for name, member := range v.Seq2() {
			members[name.String()] = member.Interface()
		}
		e.object(members)
	case kind == reflect.Struct && v.NumField() > 0 && !slices.ContainsFunc(reflect.VisibleFields(v.Type()), reflect.StructField.IsExported):
		e.fail("a %s has no exported field, so all would be one key", v.Type())
	default:
		e.marshal(v.Interface())
	}
}

func (e *encoder) marshal(value any) {
	text, err := json.Marshal(value)
	if err != nil {
		e.fail("a %T cannot be written as JSON", value) // the error may quote data
	}
	e.text = append(e.text, text...)
}
