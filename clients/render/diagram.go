package render

import (
	"fmt"
	"io"
	"strings"

	etlog "etlog/clients/go"
)

// diagram passes on the nodes and edges of a graph, with names that need no quoting.
func diagram(g *etlog.Graph, node func(name, label string, start bool), edge func(from, to, label string, exact bool)) {
	names := map[string]string{}
	for i, n := range g.Nodes {
		names[n.ID] = fmt.Sprint("n", i)
		node(names[n.ID], Join("\n", Printable(storeOf(n.Store).Dataset()), Printable(storeOf(n.Store).Part()), countFiles(n.Files)), n.Start)
	}
	for _, e := range g.Edges {
		edge(names[e.From], names[e.To], Printable(describeEdge(&e)), e.Exact && !e.Coarser && !e.Indirect)
	}
}

// Dot writes a graph as source for Graphviz.
func Dot(w io.Writer, g *etlog.Graph) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`).Replace
	style := func(plain bool, name string) string {
		if plain {
			return ""
		}
		return ", style=" + name
	}
	fmt.Fprint(w, "digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n")
	diagram(g,
		func(name, label string, start bool) {
			fmt.Fprintf(w, "  %s [label=\"%s\"%s];\n", name, quote(label), style(!start, "bold"))
		},
		func(from, to, label string, exact bool) {
			fmt.Fprintf(w, "  %s -> %s [label=\"%s\"%s];\n", from, to, quote(label), style(exact, "dashed"))
		})
	fmt.Fprintln(w, "}")
}

// Mermaid writes a graph as source for Mermaid.
func Mermaid(w io.Writer, g *etlog.Graph) {
	quote := strings.NewReplacer(
		"#", "#35;", `"`, "#quot;", "&", "#amp;", "<", "#lt;", ">", "#gt;", "`", "#96;", "%", "#37;", "|", "#124;", "$", "#36;", "\n", "<br>").Replace
	fmt.Fprintln(w, "flowchart LR")
	diagram(g,
		func(name, label string, _ bool) { fmt.Fprintf(w, "  %s[\"%s\"]\n", name, quote(label)) },
		func(from, to, label string, exact bool) {
			arrow := "-->"
			if !exact {
				arrow = "-.->"
			}
			fmt.Fprintf(w, "  %s %s|\"%s\"| %s\n", from, arrow, quote(label), to)
		})
}
