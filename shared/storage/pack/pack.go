// Package pack is the envelope of every stored value: a format version, then the content.
package pack

import (
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"
)

// Version is the format that this release writes. A changed layout is a new version, and every
// released one stays readable.
const Version = 1

// ErrDamaged means that stored bytes are not what etlog wrote.
var ErrDamaged = errors.New("is damaged")

// Begin starts a value that is stored as it is.
func Begin(capacity int) []byte { return append(make([]byte, 0, capacity+1), Version) }

// Open returns what follows the version.
func Open(value []byte) ([]byte, error) {
	switch {
	case len(value) == 0:
		return nil, ErrDamaged
	case value[0] != Version:
		return nil, fmt.Errorf("has format version %d, but this release reads only version %d: upgrade etlog", value[0], Version)
	}
	return value[1:], nil
}

// The constructors fail only on invalid options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(128<<20), zstd.WithDecoderConcurrency(0))
		return d
	})
)

// Compress packs content with zstd.
func Compress(content []byte) []byte { return encoder().EncodeAll(content, Begin(len(content)/2)) }

// Expand undoes Compress.
func Expand(value []byte) ([]byte, error) {
	compressed, err := Open(value)
	if err != nil {
		return nil, err
	}
	content, err := decoder().DecodeAll(compressed, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return content, nil
}

// Marshal packs a value as JSON. A small one is not compressed: it costs one write unit either way.
func Marshal(v any) ([]byte, error) {
	const small = 800
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	if len(text) > small {
		return Compress(text), nil
	}
	return append(Begin(len(text)), text...), nil
}

// Unmarshal undoes Marshal, for a value that is a JSON object.
func Unmarshal[T any](value []byte) (v T, err error) {
	text, err := Open(value)
	if err == nil && (len(text) == 0 || text[0] != '{') {
		text, err = Expand(value)
	}
	if err == nil && json.Unmarshal(text, &v) != nil {
		err = ErrDamaged
	}
	if err != nil {
		return v, fmt.Errorf("a stored %T %w", v, err)
	}
	return v, nil
}
