package jsonstream

import "bytes"

// LineCounter counts the line ends of a text that comes in pieces. LF, CRLF and CR each end a line.
type LineCounter struct {
	Lines   int
	afterCR bool
}

// Count adds the next piece, and returns the line ends so far.
func (c *LineCounter) Count(piece []byte) int {
	if len(piece) == 0 {
		return c.Lines
	}
	c.Lines += bytes.Count(piece, []byte("\n"))
	if returns := bytes.Count(piece, []byte("\r")); returns > 0 {
		c.Lines += returns - bytes.Count(piece, []byte("\r\n"))
	}
	if c.afterCR && piece[0] == '\n' {
		c.Lines--
	}
	c.afterCR = piece[len(piece)-1] == '\r'
	return c.Lines
}
