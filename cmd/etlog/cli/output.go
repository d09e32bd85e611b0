package cli

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/term"

	"etlog/clients/render"
)

// notef tells the user something beside the result.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, render.Printable(fmt.Sprintf(format, args...)))
}

// verbatim keeps the bytes of what was logged, however odd they are.
var verbatim = json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func (a *app) printJSON(v any) error {
	text, err := json.Marshal(v, verbatim, json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, render.PrintableJSON(text))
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
