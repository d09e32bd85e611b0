package jsonstream_test

import (
	"testing"

	"etlog/shared/lineage/jsonstream"
)

func TestLinesCountAlikeWhereverTheTextIsCut(t *testing.T) {
	text := []byte("1\n2\r\n3\r4\r\r\n\n\r")
	for cut := range text {
		var c jsonstream.LineCounter
		c.Count(text[:cut])
		c.Count(nil)
		if got := c.Count(text[cut:]); got != 7 {
			t.Errorf("cut at %d: got %d lines, want 7", cut, got)
		}
	}
}
