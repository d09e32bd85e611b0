package avro

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/twmb/avro"
)

// appendJSON appends the value that follows, as a person would type it. No number passes through a float
// that was not one. A record's null fields are left out. The value must have been skipped without an error before.
func (c *cursor) appendJSON(dst []byte, t *datatype) []byte {
	t = c.resolve(t)
	switch t.kind {
	case boolean:
		return strconv.AppendBool(dst, c.take(1)[0] != 0)
	case integer, long:
		return appendInteger(dst, c.long(), t.logical)
	case float:
		return appendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(c.take(4)))), 32)
	case double:
		return appendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(c.take(8))), 64)
	case text, blob:
		return appendBytes(dst, c.bytes(), t)
	case fixed:
		return appendBytes(dst, c.take(int64(t.Size)), t)
	case enum:
		return appendQuote(dst, t.Symbols[c.long()])
	case array:
		dst = append(dst, '[')
		c.each(t, func() { dst = append(c.appendJSON(dst, t.parts[0]), ',') })
		return closed(dst, ']')
	case dictionary:
		dst = append(dst, '{')
		c.each(t, func() { dst = append(c.appendJSON(append(appendQuote(dst, c.bytes()), ':'), t.parts[0]), ',') })
		return closed(dst, '}')
	case record:
		dst = append(dst, '{')
		for _, f := range t.fields {
			of := c.resolve(f.of)
			if !of.empty {
				dst = append(c.appendJSON(append(appendQuote(dst, f.Name), ':'), of), ',')
			}
		}
		return closed(dst, '}')
	}
	return append(dst, "null"...)
}

func closed(list []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(list, []byte(",")), bracket)
}

func appendQuote[T string | []byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it replaces invalid UTF-8, which is all that it can object to
	return dst
}

// instant reads a count since 1970 or since midnight, in the unit that the logical type ends in, or else in milliseconds.
func instant(n int64, logical string) time.Time {
	switch {
	case logical == "date":
		return time.Unix(n*24*60*60, 0).UTC()
	case strings.HasSuffix(logical, "-nanos"):
		return time.Unix(0, n).UTC()
	case strings.HasSuffix(logical, "-micros"):
		return time.UnixMicro(n).UTC()
	}
	return time.UnixMilli(n).UTC()
}

func appendInteger(dst []byte, n int64, logical string) []byte {
	var layout string
	switch {
	case logical == "date":
		layout = time.DateOnly
	case strings.HasPrefix(logical, "time-"):
		layout = "15:04:05.999999"
	case strings.HasPrefix(logical, "timestamp-"):
		layout = time.RFC3339Nano
	case strings.HasPrefix(logical, "local-timestamp-"):
		layout = "2006-01-02T15:04:05.999999999"
	default:
		return strconv.AppendInt(dst, n, 10)
	}
	return append(instant(n, logical).AppendFormat(append(dst, '"'), layout), '"')
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return appendQuote(dst, strconv.FormatFloat(f, 'g', -1, bits))
	}
	dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
	if f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendBytes(dst, b []byte, t *datatype) []byte {
	switch t.logical {
	case "decimal":
		if number, ok := appendDecimal(dst, b, int64(t.Scale)); ok {
			return number
		}
	case "big-decimal":
		c := cursor{data: b}
		if number, ok := appendDecimal(dst, c.bytes(), c.long()); ok && c.err == nil {
			return number
		}
	case "duration":
		return appendQuote(dst, avro.DurationFromBytes(b).String())
	case "uuid":
		if t.kind == fixed {
			return appendQuote(dst, uuid.UUID(b).String())
		}
		if id, err := uuid.ParseBytes(b); err == nil {
			return appendQuote(dst, id.String())
		}
	}
	// Bytes that read as text are text, unless other bytes could be spelled alike.
	if utf8.Valid(b) && (t.kind == text || !bytes.HasPrefix(b, []byte("0x")) && !bytes.ContainsFunc(b, unicode.IsControl)) {
		return appendQuote(dst, b)
	}
	return append(hex.AppendEncode(append(dst, `"0x`...), b), '"')
}

// appendDecimal writes all the digits of the scale, as a database shows them. It declines what no database holds.
func appendDecimal(dst, unscaled []byte, scale int64) (_ []byte, ok bool) {
	const mostDigits = 2000
	if len(unscaled) > mostDigits || scale > mostDigits || scale < -mostDigits {
		return dst, false
	}
	n := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))), n)
		dst = append(dst, '-')
	}
	digits := n.String()
	if scale <= 0 {
		if n.Sign() != 0 {
			digits += strings.Repeat("0", int(-scale))
		}
		return append(dst, digits...), true
	}
	digits = strings.Repeat("0", max(0, int(scale)+1-len(digits))) + digits
	point := len(digits) - int(scale)
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...), true
}
