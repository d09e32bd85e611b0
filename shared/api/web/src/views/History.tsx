import { param } from "../address";
import { useList, type Dataset, type Store } from "../api";
import { textOf, write } from "../json";
import { byThen, Paged } from "../parts/Answer";
import { RunLink, ScriptLink, Time } from "../parts/Names";
import { Stores } from "../parts/Stores";
import { RecordForm } from "../parts/RecordForm";
import { Folded, Table } from "../parts/Table";
import { selected, selectionOf } from "../store";
import { justAfter } from "../text";

/** Puts the row that was asked for before the others that its transaction wrote. Quotes around a key do not count. */
function askedFirst(stores: Store[]): Store[] {
  const recordOf = ({ row = "", key = "", line = "" }) => (row + key + line).replaceAll('"', "");
  const isAsked = (store: Store) => Number(recordOf(selectionOf(store)) === recordOf(selected()));
  return stores.toSorted((a, b) => isAsked(b) - isAsked(a));
}

export function History({ dataset }: { dataset: Dataset }) {
  const list = useList("history", { ...selected(), until: param("until"), order: "desc" });
  return (
    <>
      <RecordForm key={location.hash} dataset={dataset} action="Show writes" />
      <Paged list={list} empty={byThen("No such write was logged")}>
        {(items) => (
          <Table head={["Time, newest first", "By", "Wrote", "From"]}>
            {items.map((transaction) => (
              <tr key={transaction.id}>
                <td>
                  <Time at={textOf(transaction.timestamp)} />
                  <p class="muted">{transaction.action}</p>
                </td>
                <td>
                  <ScriptLink script={transaction.script} />
                  {transaction.run && (
                    <p class="muted">
                      <RunLink name={transaction.run} />
                    </p>
                  )}
                </td>
                <td>
                  {transaction.detail === "expired" ? (
                    <span class="muted">records that have expired</span>
                  ) : (
                    <Stores
                      of={askedFirst([transaction.target].flat())}
                      within={dataset.dataset}
                      until={justAfter(textOf(transaction.timestamp))}
                    />
                  )}
                </td>
                <td>
                  <Stores of={[transaction.source].flat()} until={justAfter(textOf(transaction.timestamp))} />
                  <Folded summary="As logged" text={() => write(transaction, 2)} />
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Paged>
    </>
  );
}
