package envelope_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"etlog/shared/formats/gzipped"
	"etlog/shared/ingest/envelope"
	"etlog/shared/testing/must"
)

func TestFilesAndMessagesInEveryEncoding(t *testing.T) {
	const text = "{\"target\":{\"uri\":\"/données\"}}\r\n\r\n{\"target\":[]}"
	for _, e := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		saved, err := e.NewEncoder().Bytes([]byte("\r\n" + text + "\r\n"))
		must.Succeed(t, err)
		packed := []byte("\ufeff" + base64.StdEncoding.EncodeToString(gzipped.Compress(saved)) + "\r\n")
		for _, file := range [][]byte{saved, gzipped.Compress(saved), packed} {
			var got []byte
			r, _, err := envelope.Decode(bytes.NewReader(file))
			if err == nil {
				got, err = io.ReadAll(r)
			}
			if err != nil || strings.Trim(string(got), "\ufeff\r\n") != text {
				t.Errorf("a file in %v gives %q, %v", e, got, err)
			}
		}
		if content, err := envelope.Open(packed); err != nil || string(content.Text) != text {
			t.Errorf("a message in %v gives %q, %v", e, content.Text, err)
		}
	}
}
