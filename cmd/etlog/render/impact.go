package render

import (
	"bytes"
	"fmt"

	etlog "etlog/clients/go"
	"etlog/shared/lineage"
)

// Impact tells what is affected, what is not yet, and what to do.
func Impact(out *bytes.Buffer, g *etlog.Graph, width int) {
	t := newTree(out, g, width)
	if len(t.Nodes) == 0 {
		fmt.Fprintln(t.out, "Nothing that was logged matches, so nothing is affected.")
		return
	}
	roots := t.grow(false)
	fmt.Fprintf(t.out, "Affected: %s written, and %d downstream.\n", Plural(len(roots), "store"), len(t.Nodes)-len(roots))
	t.trace(false)
	t.pruned("Not read since, so not affected this way:", false)

	if len(t.Plan) > 0 {
		fmt.Fprintln(t.out, "\nRerun, in this order:")
	}
	for i, step := range t.Plan {
		text := ScriptName(lineage.Script(step.Script))
		if step.URI != "" {
			text = step.URI
		}
		if step.Loop {
			text += " (in a loop with its neighbors)"
		}
		t.line(fmt.Sprintf("%3d. ", i+1), "   ", text)
	}
}
