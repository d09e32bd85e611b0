import { useQueries } from "@tanstack/preact-query";
import { ChevronDown, ChevronUp, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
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
  const probes = [
    ...directions.map((direction) => ({ dataset: start, direction, hops: depth === "all" ? Infinity : Number(depth) })),
    ...directions.flatMap((direction) => params(direction).map((dataset) => ({ dataset, direction, hops: 1 }))),
  ];
  const traces = useQueries({
    queries: probes.map(({ dataset, direction, hops }) =>
      question("trace", { dataset, direction, until, depth: hops === Infinity ? undefined : hops + 1 }),
    ),
  });

  const picked = { dataset: param("of") ?? start, column: param("column"), path: param("path") };
  const paths = useQueries({
    queries:
      (picked.column ?? picked.path) ? directions.map((direction) => question("trace", { ...picked, direction, until })) : [],
  });

  const error = [...traces, ...paths].find(({ error }) => error)?.error;
  const near = neighborhoodOf(probes.flatMap((probe, i) => (traces[i]?.data ? { ...probe, graph: traces[i].data } : [])));
  const lit = paths.flatMap(({ data }) => data ?? []);
  return (
    <>
      {error && <Failure error={error} />}
      <Caveats of={[...near.cut, ...lit]} />
      {traces[0]?.data && traces[1]?.data ? (
        <Picture start={start} near={near} lit={lit}>
          <label>
            Hops
            <select value={depth} onChange={(event) => go(amend({ depth: event.currentTarget.value }))}>
              {depths.map((one) => (
                <option key={one}>{one}</option>
              ))}
            </select>
          </label>
          {paths.length > 0 ? (
            <span class="picked">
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
  const names = [...new Set([...near.stores.keys(), ...litStores.keys()])];
  const open = names.filter((name) => params("flip").includes(name) !== (name === start));
  const schemas = useQueries({ queries: open.map((dataset) => question("schema", { dataset, until: param("until") })) });
  const [filters, setFilters] = useState(new Map<string, string>());

  const boxes = names.map((dataset): Box => {
    const { type } = near.stores.get(dataset) ?? litStores.get(dataset)?.[0] ?? {};
    const schema = schemas[open.indexOf(dataset)];
    const all = rowsOf(schema?.data ?? { dataset, type }, litStores.get(dataset)?.flatMap(fieldNames) ?? [], start);
    const filter = filters.get(dataset) ?? "";
    const matching = all.filter(({ name, lit }) => lit === true || name.toLowerCase().includes(filter.toLowerCase()));
    const shown = new Set(matching.toSorted((a, b) => Number(b.lit) - Number(a.lit)).slice(0, mostRows));
    return {
      dataset,
      type,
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
