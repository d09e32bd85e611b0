package envelope

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"etlog/shared/ingest"
)

// MaxText limits what a message decompresses to. Its sender hears of no refusal, so the limit lies
// above what real transactions in a full message come to.
const MaxText = 128 << 20

// maxHeld is twice what any envelope holds.
const maxHeld = 2 << 20

// Decode returns the text of a file or of packed content: what ingest.Text reads, or base64 of gzip.
// If the text is verbatim, it has the offsets of its input.
func Decode(r io.Reader) (text io.Reader, verbatim bool, err error) {
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(512) // a failure comes back with the next read
	start = trim(start)
	switch {
	case isJSON(start):
		return buffered, true, nil
	case isPacked(start):
		text, err = ingest.Text(fromBase64(buffered))
	default:
		text, err = ingest.Text(buffered)
	}
	return text, false, err
}

func trim(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, []byte(bom))) }

func isJSON(text []byte) bool { return len(text) > 0 && (text[0] == '{' || text[0] == '[') }

func isPacked(text []byte) bool {
	return bytes.HasPrefix(bytes.Join(bytes.Fields(text[:min(len(text), 32)]), nil), []byte(ingest.GzipInBase64))
}

// fromBase64 reads either alphabet, padded or not, however it is wrapped.
func fromBase64(r io.Reader) io.Reader {
	filler := runes.Predicate(func(c rune) bool { return unicode.IsSpace(c) || c == '=' || c == '\ufeff' })
	standard := runes.Map(func(c rune) rune {
		switch c {
		case '-':
			return '+'
		case '_':
			return '/'
		}
		return c
	})
	return base64.NewDecoder(base64.RawStdEncoding, transform.NewReader(r, transform.Chain(runes.Remove(filler), standard)))
}

func peelBase64(body []byte) (layer, *Error) {
	if isPacked(body) {
		return unpack(body)
	}
	const word = 48 // shorter text is likelier a name than an encoding
	decoded, err := base64.StdEncoding.AppendDecode(nil, body)
	switch {
	case err != nil, len(decoded) < word:
		return bare(body), nil
	case isJSON(trim(decoded)):
		return around(decoded), nil
	}
	return layer{}, unreadable(body, nil, "is base64, but of neither gzip nor JSON")
}

// unpack reads to the end even what it cannot hold, since only there does gzip tell whether it is sound.
func unpack(body []byte) (layer, *Error) {
	var held bytes.Buffer
	var more int64
	text, _, err := Decode(bytes.NewReader(body))
	if err == nil {
		_, err = held.ReadFrom(io.LimitReader(text, maxHeld))
	}
	if err == nil && held.Len() == maxHeld {
		more, err = io.Copy(io.Discard, io.LimitReader(text, MaxText-maxHeld+1))
	}
	switch {
	case maxHeld+more > MaxText:
		return layer{}, unreadable(body, held.Bytes(),
			fmt.Sprintf("has more than %d MB once decompressed, the limit: send it in parts, or as a file", MaxText>>20))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return layer{}, unreadable(body, held.Bytes(), "is base64 of gzip that was cut off")
	case err != nil: // damage may have garbled the very words by which secrets are found
		return layer{}, unreadable(body, nil, "is damaged base64 of gzip: "+err.Error())
	case more > 0:
		return layer{Content: Content{Text: body, Packed: true}}, nil
	}
	return around(held.Bytes()), nil
}

// Name tells a message from others in a reject that cannot keep its body.
func Name(body []byte) string {
	sum := sha256.Sum256(body)
	return fmt.Sprintf("the message (%d bytes, SHA-256 %x…)", len(body), sum[:4])
}

// unreadable keeps what was decoded, never the encoded body.
func unreadable(body, decoded []byte, fault string) *Error {
	const excerpt = 256 << 10
	return &Error{Reason: Name(body) + " " + fault, Text: ingest.TrimCutOff(decoded[:min(len(decoded), excerpt)])}
}
