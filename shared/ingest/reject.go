package ingest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/catalog"
)

// MaxRejectText is how much of its input a reject keeps.
const MaxRejectText = 8 << 20

// GzipInBase64 is how gzip starts in base64.
const GzipInBase64 = "H4sI"

// encodings are how gzip, a JSON object and an array of objects start in base64.
var encodings = []string{GzipInBase64, "eyJ", "W3si"}

// Secrets cannot be seen in such text, but anyone can decode it.
var encoded = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(` + strings.Join(encodings, `|\b`) + `)(?:[\w+/=-]|\\[nr/]){16,}`)
})

// Reject keeps input that cannot be read, with the reason, which must hold no secrets.
func (b *Batch) Reject(text []byte, field, message string) {
	if len(text) > MaxRejectText {
		message += fmt.Sprintf(" (at most %d MB of its %d bytes are kept)", MaxRejectText>>20, len(text))
		text = TrimCutOff(text[:MaxRejectText])
	}
	kept := lineage.Redact(text)
	if slices.ContainsFunc(encodings, func(start string) bool { return strings.Contains(kept, start) }) {
		kept = encoded().ReplaceAllString(kept, "${1}"+secret.Mask)
	}
	b.load.rejects = append(b.load.rejects, catalog.Reject{Received: time.Now().UTC(), Field: field, Message: message, Text: kept})
}

// TrimCutOff drops the last string or line of text that was cut off, since half a secret is not recognized as one.
func TrimCutOff(text []byte) []byte { return text[:bytes.LastIndexAny(text, "\"\r\n")+1] }
