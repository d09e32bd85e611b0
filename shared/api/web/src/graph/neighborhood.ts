import type { Edge, Graph, Schemas } from "../api";

export type Direction = "up" | "down";

/** A trace of datasets that goes one hop past what is to be shown of it, so that its rim knows what lies beyond. */
export interface Probe {
  direction: Direction;
  hops: number;
  graph: Graph;
}

export interface Neighborhood {
  nodes: Map<string, Schemas["Node"]>;
  edges: Edge[];
  /** How many neighbors of a shown dataset are not shown. */
  hidden: Record<Direction, Map<string, number>>;
  /** The graphs that were cut short within what is shown. */
  cut: Graph[];
}

const ends = ({ from, to }: Edge, direction: Direction) =>
  direction === "up" ? { near: to, far: from } : { near: from, far: to };

/** Joins probes in their order. One that starts outside of those before it is left out. Some other datasets are shown anyway. */
export function neighborhoodOf(probes: Probe[], others: Set<string>): Neighborhood {
  const nodes: Neighborhood["nodes"] = new Map();
  const known: Record<Direction, Edge[]> = { up: [], down: [] };
  const cut: Graph[] = [];
  const isShown = (id: string) => nodes.has(id) || others.has(id);
  for (const { direction, hops, graph } of probes) {
    const start = graph.nodes[0]?.id ?? "";
    if (nodes.size > 0 && !isShown(start)) continue;
    const leaving = Map.groupBy(graph.edges, (edge) => ends(edge, direction).near);
    const distances = new Map([[start, 0]]);
    for (const [id, distance] of distances) {
      for (const edge of distance < hops ? (leaving.get(id) ?? []) : []) {
        const { far } = ends(edge, direction);
        if (!distances.has(far)) distances.set(far, distance + 1);
      }
    }
    for (const node of graph.nodes) if (distances.has(node.id) && !nodes.has(node.id)) nodes.set(node.id, node);
    known[direction] = known[direction].concat(graph.edges);
    // Nodes come nearest first, so a graph that reaches past the rim is whole within it.
    if (graph.truncated && graph.nodes.length === distances.size) cut.push(graph);
  }

  const hidden = (direction: Direction) => {
    const beyond = known[direction].map((edge) => ends(edge, direction)).filter(({ far }) => !isShown(far));
    return new Map(
      Array.from(
        Map.groupBy(beyond, ({ near }) => near),
        ([id, hops]) => [id, new Set(hops.map(({ far }) => far)).size],
      ),
    );
  };
  const between = [...known.up, ...known.down].filter(({ from, to }) => isShown(from) && isShown(to));
  const edges = new Map(between.map((edge) => [JSON.stringify([edge.from, edge.to, edge.script.uri, edge.hop]), edge]));
  return { nodes, edges: [...edges.values()], hidden: { up: hidden("up"), down: hidden("down") }, cut };
}
