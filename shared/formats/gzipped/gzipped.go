// Package gzipped writes and recognizes gzip, in which any body, message or file may travel.
package gzipped

import (
	"bufio"
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const magic = "\x1f\x8b"

// Is reports whether data starts as gzip does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

var writers = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// Compress gzips data.
func Compress(data []byte) []byte {
	var out bytes.Buffer
	w := writers.Get().(*gzip.Writer)
	defer writers.Put(w)
	w.Reset(&out)
	_, _ = w.Write(data) // a bytes.Buffer cannot fail
	_ = w.Close()
	return out.Bytes()
}

// Open returns input decompressed if it is gzipped, and otherwise as it is. Gateways change
// Content-Encoding as they please, and people a file's name, so only the bytes can tell.
func Open(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(magic)); !Is(start) {
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}
