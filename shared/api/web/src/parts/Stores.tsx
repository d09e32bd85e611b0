import { link } from "../address";
import type { Store } from "../api";
import { datasetOf, fieldsOf, recordsOf, selectionOf } from "../store";
import { DatasetLink, Value } from "./Names";
import { Clipped } from "./Table";

/** Stores, with the fields of one record on one line. Each leads to its explanation. The dataset that they are within goes without saying. */
export function Stores({ of, within }: { of: Store[]; within?: string }) {
  const lines = Map.groupBy(of, (store) => `${datasetOf(store)}\0${recordsOf(store)}`);
  return (
    <Clipped
      most={3}
      items={Array.from(lines, ([key, stores]) => (
        <Line key={key} stores={stores} within={within} />
      ))}
    />
  );
}

function Line({ stores, within }: { stores: Store[]; within?: string }) {
  const [first = {}] = stores;
  const record = { ...first, column: undefined, chars: undefined, path: undefined };
  const part = (store: Store, text: string) =>
    text && (
      <a class="part" href={link("why", selectionOf(store))}>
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
