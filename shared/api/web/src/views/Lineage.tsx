import { useQueries } from "@tanstack/preact-query";
import { ChevronDown, ChevronUp, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { amend, go, link, param, params, toggle } from "../address";
import { question, type Dataset, type Graph } from "../api";
import { Diagram } from "../graph/Diagram";
import { mostRows, pairOf, wiresOf, type Box, type Row, type Wire } from "../graph/model";
import { neighborhoodOf, type Direction, type Neighborhood } from "../graph/neighborhood";
import { Activity } from "../parts/Activity";
import { Caveats, Failure, Loading } from "../parts/Answer";
import { datasetOf, fieldKeyOf, fieldNames, literal } from "../store";
import { plural } from "../text";

const directions = ["up", "down"] as const;
const depths = ["1", "2", "3", "5", "all"];

export function Lineage({ dataset }: { dataset: Dataset }) {
  const [start, until, depth] = [dataset.dataset, param("until"), param("depth") ?? "2"];
  const current = !param("history");
  const probes = [
    ...directions.map((direction) => ({ dataset: start, direction, hops: depth === "all" ? Infinity : Number(depth) })),
    ...directions.flatMap((direction) => params(direction).map((dataset) => ({ dataset, direction, hops: 1 }))),
  ];
  const traces = useQueries({
    queries: probes.map(({ dataset, direction, hops }) =>
      question("trace", { dataset, direction, until, current, depth: hops === Infinity ? undefined : hops + 1 }),
    ),
  });

  const picked = { dataset: param("of") ?? start, column: param("column"), path: param("path") };
  const paths = useQueries({
    queries:
      (picked.column ?? picked.path)
        ? directions.map((direction) => question("trace", { ...picked, direction, until, current }))
        : [],
  });

  const error = [...traces, ...paths].find(({ error }) => error)?.error;
  const lit = paths.flatMap(({ data }) => data ?? []);
  const near = neighborhoodOf(
    probes.flatMap((probe, i) => (traces[i]?.data ? { ...probe, graph: traces[i].data } : [])),
    new Set(lit.flatMap(({ nodes }) => nodes.map(({ store }) => datasetOf(store)))),
  );
  // The last picture stays while the next one loads, and with it the focus and the filters.
  const shown = useRef<Neighborhood | undefined>(undefined);
  if (traces[0]?.data && traces[1]?.data) shown.current = near;
  else if (error) shown.current = undefined;
  return (
    <>
      {error && <Failure error={error} />}
      <Caveats of={[...near.cut, ...lit, ...traces.map(({ data }) => ({ twins: data?.twins }))]} />
      {shown.current ? (
        <Picture start={start} near={shown.current} lit={lit}>
          <label>
            Hops
            <select value={depth} onChange={(event) => go(amend({ depth: event.currentTarget.value }))}>
              {depths.map((one) => (
                <option key={one}>{one}</option>
              ))}
            </select>
          </label>
          <label class="check" title="Also draw what the scripts’ latest good runs no longer do">
            <input type="checkbox" checked={!current} onChange={() => go(amend({ history: current ? "1" : "" }))} /> Earlier hops
          </label>
          {paths.length > 0 ? (
            <span class="picked">
              {lit.some(({ edges }) => edges.some(({ coarser }) => coarser)) && (
                <span class="coarse">In part without columns:</span>
              )}
              Path of <b>{picked.column ?? picked.path}</b>
              <a href={link("why", picked)}>Explain</a>
              <a href={amend(unpicked)} aria-label="Clear the path">
                <X />
              </a>
            </span>
          ) : (
            Boolean(dataset.columns?.length) && <span class="muted">Pick a column to light its path.</span>
          )}
          {[...traces, ...paths].some(({ isPending }) => isPending) && <Loading />}
        </Picture>
      ) : (
        !error && (
          <div class="card diagram">
            <Loading />
          </div>
        )
      )}
      <Activity dataset={start} />
    </>
  );
}

const unpicked = { of: "", column: "", path: "" };

interface PictureProps {
  start: string;
  near: Neighborhood;
  /** The traces of the picked column. */
  lit: Graph[];
  children: ComponentChildren;
}

function Picture({ start, near, lit, children }: PictureProps) {
  const litStores = Map.groupBy(
    lit.flatMap(({ nodes }) => nodes.map(({ store }) => store)),
    datasetOf,
  );
  const names = [...new Set([...near.nodes.keys(), ...litStores.keys()])];
  const open = names.filter((name) => params("flip").includes(name) !== (name === start));
  const schemas = useQueries({ queries: open.map((dataset) => question("schema", { dataset, until: param("until") })) });
  const [filters, setFilters] = useState(new Map<string, string>());

  const boxes = names.map((dataset): Box => {
    const node = near.nodes.get(dataset);
    const { type } = node?.store ?? litStores.get(dataset)?.[0] ?? {};
    const schema = schemas[open.indexOf(dataset)];
    const all = rowsOf(schema?.data ?? { dataset, type }, litStores.get(dataset)?.flatMap(fieldNames) ?? [], start);
    const filter = filters.get(dataset) ?? "";
    const matching = all.filter(({ name, lit }) => lit === true || name.toLowerCase().includes(filter.toLowerCase()));
    // Every lit row is shown, since wires meet it. A filter always has room for some more.
    const litRows = all.filter(({ lit }) => lit).length;
    const room = Math.max(mostRows - litRows, filter ? mostRows / 2 : 0);
    const shown = new Set(matching.toSorted((a, b) => Number(b.lit) - Number(a.lit)).slice(0, litRows + room));
    return {
      dataset,
      type,
      files: node?.files,
      tone: dataset === start ? "start" : litStores.has(dataset) ? "lit" : lit.length > 0 ? "faint" : undefined,
      rows: matching.filter((row) => shown.has(row)),
      footer:
        all.length > mostRows ? (
          <input
            type="search"
            aria-label={`Filter the columns of ${dataset}`}
            placeholder={`Filter ${plural(all.length, "column")}`}
            value={filter}
            onInput={(event) => setFilters(new Map(filters).set(dataset, event.currentTarget.value))}
          />
        ) : (
          schema && all.length === 0 && (schema.error?.message ?? (schema.data ? "No columns logged" : "Loading…"))
        ),
      controls: (
        <>
          <a class="fold" href={toggle("flip", dataset)} aria-label={schema ? "Hide columns" : "Show columns"}>
            {schema ? <ChevronUp /> : <ChevronDown />}
          </a>
          {directions.map((direction) => (
            <Handle key={direction} dataset={dataset} direction={direction} hidden={near.hidden[direction].get(dataset)} />
          ))}
        </>
      ),
    };
  });

  const path = lit.flatMap((graph) => wiresOf(graph, graph.edges, "lit", fieldNames));
  const onPath = new Set(path.map(pairOf));
  const rest = Array.from(Map.groupBy(near.edges, pairOf).values()).flatMap((edges): Wire | [] =>
    edges[0] && !onPath.has(pairOf(edges[0]))
      ? { from: edges[0].from, to: edges[0].to, edges, tone: lit.length > 0 ? "faint" : undefined }
      : [],
  );
  return (
    <Diagram boxes={boxes} wires={[...path, ...rest]}>
      {children}
    </Diagram>
  );
}

/** A row for each known or lit column. A lit one may be spelled in another case, where its system ignores that. */
function rowsOf(schema: Dataset, lit: string[], start: string): Row[] {
  const [key, columns] = [fieldKeyOf(schema), schema.columns ?? []];
  const types = new Map(columns.map(({ name, type }) => [name, type]));
  const respelled = (name: string) =>
    lit.find((other) => !types.has(other) && other.toLowerCase() === name.toLowerCase()) ?? name;
  const rows = new Map(columns.map(({ name, type }) => [respelled(name), type]));
  for (const name of lit) rows.set(name, rows.get(name) ?? "");
  return Array.from(rows, ([name, note]) => {
    const isPicked = (param("of") ?? start) === schema.dataset && param(key) === literal(name);
    const pick = isPicked ? {} : { of: schema.dataset === start ? "" : schema.dataset, [key]: literal(name) };
    return { id: name, name, note, lit: lit.includes(name), href: amend({ ...unpicked, ...pick }) };
  });
}

/** Shows one more hop from a dataset, or takes it back. */
function Handle({ dataset, direction, hidden }: { dataset: string; direction: Direction; hidden?: number }) {
  const expanded = params(direction).includes(dataset);
  const label = expanded ? `Hide ${direction}stream` : `Show ${hidden ?? 0} more ${direction}stream`;
  return (
    (expanded || hidden) && (
      <a class={`handle ${direction}`} href={toggle(direction, dataset)} aria-label={label} title={label}>
        {expanded ? "−" : `+${hidden ?? 0}`}
      </a>
    )
  );
}
