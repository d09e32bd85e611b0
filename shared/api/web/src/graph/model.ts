// What a diagram shows: a box for each dataset, rows in it for its parts, and wires between them.
import type { ComponentChildren } from "preact";
import type { Edge, Graph, Store } from "../api";
import { datasetOf } from "../store";

export interface Row {
  /** What wires call it. */
  id: string;
  name: string;
  note?: string;
  href: string;
  lit?: boolean;
}

export interface Box {
  dataset: string;
  type?: string;
  /** It is a directory, and stands for so many files. */
  files?: number;
  tone?: "start" | "lit" | "faint" | "origin" | "spared";
  rows: Row[];
  /** It takes the place of one more row. */
  footer?: ComponentChildren;
  controls?: ComponentChildren;
}

export interface Wire {
  from: string;
  to: string;
  fromRow?: string;
  toRow?: string;
  tone?: "lit" | "faint" | "spared";
  edges: Edge[];
}

export const mostRows = 10;

/** The wires of a graph, which meet the rows that rowsOf names for a store, or else its box. */
export function wiresOf(graph: Graph, edges: Edge[], tone: Wire["tone"], rowsOf: (store: Store) => string[] = () => []): Wire[] {
  const stores = new Map(graph.nodes.map(({ id, store }) => [id, store]));
  const wires = new Map<string, Wire>();
  for (const edge of edges) {
    const [source = {}, target = {}] = [edge.from, edge.to].map((id) => stores.get(id) ?? edge.store);
    const [from, to] = [datasetOf(source), datasetOf(target)];
    const ends = (store: Store) => (rowsOf(store).length > 0 ? rowsOf(store) : [undefined]);
    for (const fromRow of ends(source)) {
      for (const toRow of ends(target)) {
        const id = JSON.stringify([from, fromRow, to, toRow]);
        const wire = wires.get(id) ?? { from, to, fromRow, toRow, tone, edges: [] };
        wires.set(id, wire);
        wire.edges.push(edge);
      }
    }
  }
  return [...wires.values()];
}

export const pairOf = ({ from, to }: Pick<Wire, "from" | "to">): string => `${from}\0${to}`;

export const byDataset = (graph: Graph) => Map.groupBy(graph.nodes, ({ store }) => datasetOf(store));

export const byLast = (a: Edge, b: Edge): number => Date.parse(a.last) - Date.parse(b.last);
