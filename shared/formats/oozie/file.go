package oozie

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"etlog/shared/lineage/jsonstream"
)

// maxFile limits a file. Oozie itself refuses a workflow of more than 100 kB unless told otherwise.
const maxFile = 8 << 20

// readText reads a file, less its byte order mark, and with line feeds for line ends.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	switch {
	case len(text) > maxFile:
		err = fmt.Errorf("the file has more than %d MB, the limit", maxFile>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return nil, fmt.Errorf("the file %w", jsonstream.ErrNUL)
	}
	return []byte(lineEnds.Replace(string(text))), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func isXML(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".xml") }

// exists reports whether there is a regular file at the path.
func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
