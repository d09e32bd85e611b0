import { useState } from "preact/hooks";
import { go, link, param, view } from "../address";
import { refresh, type Dataset } from "../api";
import { isObject, textOf, tryRead, write } from "../json";
import { fieldKeyOf, literal, selected, type Selection } from "../store";
import { submitted } from "./Form";

/** A way to name a record: by a row's key columns, or by parameters such as line. */
interface Way {
  byRow: boolean;
  names: string[];
}

function waysOf({ records, type }: Dataset): Way[] {
  return (records ?? []).flatMap((logged): Way | [] => {
    const columns = logged.startsWith("row(") && tryRead(`[${logged.slice(4, -1)}]`);
    if (Array.isArray(columns)) return { byRow: true, names: columns.map(textOf) };
    if (logged === "line" && type === "spreadsheet") return { byRow: false, names: ["sheet", "row"] };
    return ["line", "bytes", "key"].includes(logged) ? { byRow: false, names: [logged] } : [];
  });
}

/** What the address says for one of a way's names. */
function given({ byRow }: Way, name: string): string {
  const row = tryRead(param("row"));
  if (!byRow) return unlisted(param(name));
  return isObject(row)
    ? textOf(Object.entries(row).find(([key]) => key === name || key.toLowerCase() === name.toLowerCase())?.[1])
    : "";
}

/** Undoes literal. */
function unlisted(text = ""): string {
  const list = tryRead(text);
  return Array.isArray(list) && list.length === 1 ? textOf(list[0]) : text;
}

/** Reads a typed key. One that is an object, as MongoDB's may be, is typed as JSON. */
const keyOf = (text: string): unknown => (isObject(tryRead(text)) ? tryRead(text) : text);

function recordOf(way: Way, typed: string[]): Selection {
  const pairs = way.names.map((name, i) => [name, typed[i] ?? ""] as const).filter(([, value]) => value);
  if (way.byRow)
    return { row: pairs.length > 0 ? write(Object.fromEntries(pairs.map(([name, text]) => [name, keyOf(text)]))) : "" };
  return way.names[0] === "key" ? { key: literal(typed[0] ?? "") } : Object.fromEntries(pairs);
}

/** The way whose names are those in the address. */
function wayInUse(ways: Way[]): number {
  const counts = ways.map((way) => (way.names.every((name) => given(way, name)) ? way.names.length : 0));
  return Math.max(0, counts.indexOf(Math.max(...counts)));
}

/** Asks for a record in the way that the dataset's were logged, and for a column. Either may stay empty. */
export function RecordForm({ dataset, action }: { dataset: Dataset; action: string }) {
  const ways = waysOf(dataset);
  const [chosen, choose] = useState(wayInUse(ways));
  const way = ways[chosen];
  const fieldKey = fieldKeyOf(dataset);
  const columns = new Map(dataset.columns?.map(({ name }) => [literal(name), name]));
  const column = param(fieldKey) ?? "";
  if (column && !columns.has(column)) columns.set(column, column);

  const ask = submitted((field) => {
    const typed = way?.names.map((_, i) => field(`key${i}`)) ?? [];
    // The address may say more than the fields can, so it stays unless they were changed.
    const untouched = chosen === wayInUse(ways) && way?.names.every((name, i) => typed[i] === given(way, name));
    const record =
      !way || untouched
        ? selected()
        : recordOf(
            way,
            typed.map((text) => text.trim()),
          );
    const fields = field("field") === column ? {} : { chars: "" };
    refresh();
    go(link(view(), { ...record, ...fields, dataset: dataset.dataset, [fieldKey]: field("field") }));
  });

  return (
    <form class="ask" onSubmit={ask}>
      {ways.length > 1 && (
        <label>
          Record by
          <select value={chosen} onChange={(event) => choose(event.currentTarget.selectedIndex)}>
            {ways.map(({ names }, i) => (
              <option key={i} value={i}>
                {names.join(", ")}
              </option>
            ))}
          </select>
        </label>
      )}
      {way?.names.map((name, i) => (
        <label key={name}>
          <bdi>{name}</bdi>
          <input name={`key${i}`} defaultValue={given(way, name)} placeholder="any" autocomplete="off" />
        </label>
      ))}
      {columns.size > 0 && (
        <label>
          {fieldKey === "path" ? "Path" : "Column"}
          <select name="field">
            <option value="">any</option>
            {Array.from(columns, ([value, name]) => (
              <option key={value} value={value} selected={value === column}>
                {name}
              </option>
            ))}
          </select>
        </label>
      )}
      {(way ?? columns.size > 0) && <button class="primary">{action}</button>}
      {!way && (
        <p class="muted">
          No records of this dataset were logged, so answers are about {columns.size > 0 ? "its columns" : "all of it"}.
        </p>
      )}
    </form>
  );
}
