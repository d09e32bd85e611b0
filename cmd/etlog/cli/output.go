package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"etlog/cmd/etlog/render"

	"golang.org/x/term"
)

// notef tells the user something beside the result.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, render.Printable(fmt.Sprintf(format, args...)))
}

func (a *app) printJSON(v any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, render.PrintableJSON(bytes.TrimSpace(text.Bytes())))
	return err
}

func isTerminal(w any) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func terminalWidth(w any) int {
	if !isTerminal(w) {
		return 0
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd())) // 0 leaves lines whole
	return width
}
