import type { Edge, Graph, Store } from "../api";

export type Direction = "up" | "down";

/** A trace of datasets that goes one hop past what is to be shown of it, so that its rim knows what lies beyond. */
export interface Probe {
  direction: Direction;
  hops: number;
  graph: Graph;
}

export interface Neighborhood {
  stores: Map<string, Store>;
  edges: Edge[];
  /** How many neighbors of a shown dataset are not shown. */
  hidden: Record<Direction, Map<string, number>>;
  /** The graphs that were cut short within what is shown. */
  cut: Graph[];
}

const ends = ({ from, to }: Edge, direction: Direction) =>
  direction === "up" ? { near: to, far: from } : { near: from, far: to };

/** Joins probes in their order. One that starts outside of those before it is left out. */
export function neighborhoodOf(probes: Probe[]): Neighborhood {
  const stores = new Map<string, Store>();
  const edges = new Map<string, Edge>();
  const known: Record<Direction, Edge[]> = { up: [], down: [] };
  const cut: Graph[] = [];
  for (const { direction, hops, graph } of probes) {
    const start = graph.nodes[0]?.id ?? "";
    if (stores.size > 0 && !stores.has(start)) continue;
    const leaving = Map.groupBy(graph.edges, (edge) => ends(edge, direction).near);
    const distances = new Map([[start, 0]]);
    for (const [id, distance] of distances) {
      for (const edge of distance < hops ? (leaving.get(id) ?? []) : []) {
        const { far } = ends(edge, direction);
        if (!distances.has(far)) distances.set(far, distance + 1);
        edges.set(JSON.stringify([edge.from, edge.to, edge.script, edge.hop]), edge);
      }
    }
    for (const { id, store } of graph.nodes) if (distances.has(id) && !stores.has(id)) stores.set(id, store);
    known[direction] = known[direction].concat(graph.edges);
    // Nodes come nearest first, so a graph that reaches past the rim is whole within it.
    if (graph.truncated && graph.nodes.length === distances.size) cut.push(graph);
  }

  const hidden = (direction: Direction) => {
    const beyond = known[direction].map((edge) => ends(edge, direction)).filter(({ far }) => !stores.has(far));
    return new Map(
      Array.from(
        Map.groupBy(beyond, ({ near }) => near),
        ([id, hops]) => [id, new Set(hops.map(({ far }) => far)).size],
      ),
    );
  };
  return { stores, edges: [...edges.values()], hidden: { up: hidden("up"), down: hidden("down") }, cut };
}
