import { link } from "../address";
import type { Store } from "../api";
import { datasetOf, fieldsOf, recordsOf, selectionOf } from "../store";
import { DatasetLink, Value } from "./Names";
import { Clipped } from "./Table";

interface Context {
  /** The dataset that goes without saying. */
  within?: string;
  /** The time as of which they are explained, if not the page's. */
  until?: string;
}

/** Stores, with the fields of one record on one line. Each leads to its explanation. */
export function Stores({ of, ...context }: Context & { of: Store[] }) {
  const lines = Map.groupBy(of, (store) => `${datasetOf(store)}\0${recordsOf(store)}`);
  return (
    <Clipped
      most={3}
      items={Array.from(lines, ([key, stores]) => (
        <Line key={key} stores={stores} {...context} />
      ))}
    />
  );
}

function Line({ stores, within, until }: Context & { stores: Store[] }) {
  const [first = {}] = stores;
  const record = { ...first, column: undefined, chars: undefined, path: undefined };
  const part = (store: Store, text: string) =>
    text && (
      <a class="part" href={link("why", { ...selectionOf(store), until })}>
        {text}
      </a>
    );
  return (
    <span class="stores">
      {datasetOf(first) !== within ? (
        <DatasetLink name={datasetOf(first)} />
      ) : (
        !recordsOf(first) && !stores.every(fieldsOf) && "all of it"
      )}
      {part(record, recordsOf(first))}
      {stores.map(
        (store, i) =>
          (fieldsOf(store) || "value" in store) && (
            <span key={i}>
              {part(store, fieldsOf(store))} <Value of={store} />
            </span>
          ),
      )}
    </span>
  );
}
