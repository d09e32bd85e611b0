package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	etlog "etlog/clients/go"
	"etlog/shared/lineage"
)

// byWrite returns a graph of last writes with a node for each write, and one for each store without any,
// so that a store that was read at two times is explained twice.
func byWrite(g *etlog.Graph) *etlog.Graph {
	out, newest := &etlog.Graph{Reason: g.Reason}, map[string]string{}
	entering := map[string][]etlog.Edge{}
	for _, e := range g.Edges {
		entering[e.To] = append(entering[e.To], e)
	}
	for _, n := range g.Nodes {
		if len(n.Writes) > 0 {
			newest[n.ID] = n.Writes[0].ID
		}
	}
	for _, n := range g.Nodes {
		// Behind the node's writes stands the empty one, which has the edges that are no write.
		for i, w := range append(slices.Clip(n.Writes), etlog.LastWrite{}) {
			id := w.ID + " " + n.ID
			out.Nodes = append(out.Nodes, etlog.Node{ID: id, Store: n.Store, Start: n.Start && i == 0, Writes: []etlog.LastWrite{w}})
			for _, e := range entering[n.ID] {
				input, read := w.Inputs[e.From]
				if w.ID == "" {
					input, read = newest[e.From], e.Hop == string(lineage.Declared) || e.Hop == string(lineage.View)
				} else {
					read = read && e.Hop == w.Hop && e.Script.URI == w.Script.URI && e.Script.Version == w.Script.Version
				}
				if read {
					e.From, e.To = input+" "+e.From, id
					out.Edges = append(out.Edges, e)
				}
			}
		}
	}
	return out
}

// Why tells a graph of last writes as sentences.
func Why(out *bytes.Buffer, g *etlog.Graph, width int) {
	t := newTree(out, byWrite(g), width)
	t.print(t.grow(true), func(b *branch) []string {
		subject, verb := storeOf(b.Store).String(), "was"
		if b.via != nil {
			if subject, verb = "from "+subject, "which was"; b.via.Indirect {
				subject = "steered by " + storeOf(b.Store).String()
			}
		}
		switch {
		case b.repeated:
			return []string{subject}
		case b.Writes[0].ID != "":
			return describeWrite(&b.Writes[0], subject, verb, b)
		case b.branches != nil:
			return []string{subject, verb + " declared by " + ScriptName(lineage.Script(b.branches[0].via.Script)) + " to come"}
		case b.via == nil:
			return []string{subject, "has no logged write that matches."}
		case t.Reason != "":
			return []string{subject, "where this answer ends."}
		}
		return []string{subject, "where the log begins."}
	})
}

func describeWrite(w *etlog.LastWrite, subject, verb string, b *branch) []string {
	did := "written"
	switch lineage.Hop(w.Hop) {
	case lineage.View:
		did = "defined as a view"
	case lineage.Running:
		did = "being written"
	case lineage.Failed:
		did = "written, perhaps in part,"
	}
	notes := []string{w.Action}
	if w.Run != "" {
		notes = append(notes, strings.TrimSpace(w.Hop+" run "+w.Run))
	}
	how := Join(" ", fmt.Sprintf("%s last %s by %s at %s", verb, did, ScriptName(lineage.Script(w.Script)), Moment(w.Timestamp)), Parenthesis(notes...))
	switch written := storeOf(w.Target).Within(storeOf(b.Store).Dataset()); {
	case !w.Exact:
		return []string{subject, how, "along with all of " + written + ", so precision ends here"}
	case storeOf(b.Store).Records() == "" && storeOf(w.Target).Records() != "", storeOf(b.Store).Fields() == "" && storeOf(w.Target).Fields() != "":
		return []string{subject, how, "in " + Join(" = ", written, storeOf(w.Target).Value())}
	}
	return []string{Join(" = ", subject, storeOf(w.Target).Value()), how}
}
