import type { Edge, Graph, Schemas, Store } from "../api";

/** A store as one write left it. A store that was read at two times has two steps. */
export interface Step {
  store: Store;
  write?: Schemas["Write"];
  /** The hop by which the step before read it. */
  via?: Edge;
  /** The hops from its sources. */
  inputs: Edge[];
  /** For each fork above it, whether another of its branches is yet to come. */
  forks: boolean[];
  /** It is one of several sources of a step. */
  branch: boolean;
  /** Its sources are told elsewhere. */
  repeated: boolean;
}

const mostForks = 8; // deeper ones are not indented further

/** Walks the graph of a why from its start, depth first. */
export function chainOf({ nodes, edges }: Graph): Step[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const entering = Map.groupBy(edges, ({ to }) => to);
  const steps: Step[] = [];
  const told = new Set<string>();
  const todo: { id: string; writeId?: string; via?: Edge; forks: boolean[]; branch: boolean }[] = [
    { id: nodes[0]?.id ?? "", forks: [], branch: false },
  ];
  for (let next = todo.pop(); next; next = todo.pop()) {
    const { id, writeId, ...place } = next;
    const { store = {}, writes } = byId.get(id) ?? {};
    const write = writes?.find((one) => writeId === undefined || one.id === writeId);
    // Where nothing wrote a store, a view or a declaration may still say where it comes from.
    const inputs = (entering.get(id) ?? []).filter(({ from, hop, script }) =>
      write
        ? Object.hasOwn(write.inputs, from) &&
          hop === write.hop &&
          script.uri === write.script.uri &&
          script.version === write.script.version
        : hop === "view" || hop === "declared",
    );
    const telling = `${write?.id ?? ""} ${id}`;
    const repeated = told.has(telling) && inputs.length > 0;
    told.add(telling);
    steps.push({ ...place, store, write, inputs, repeated });
    const branch = inputs.length > 1;
    for (const [i, via] of (repeated ? [] : inputs.toReversed()).entries()) {
      todo.push({
        id: via.from,
        writeId: write?.inputs[via.from],
        via,
        forks: branch ? [...place.forks, i > 0].slice(-mostForks) : place.forks,
        branch,
      });
    }
  }
  return steps;
}
