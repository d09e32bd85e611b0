import { amend, link, param } from "../address";
import { useList, type Dataset } from "../api";
import { byThen, Notice, Paged } from "../parts/Answer";
import { ScriptLink } from "../parts/Names";
import { Stores } from "../parts/Stores";
import { Table } from "../parts/Table";
import { selectionOf } from "../store";

export function Records({ dataset: { dataset } }: { dataset: Dataset }) {
  const [script, version] = [param("script"), param("version")];
  const list = useList("records", { dataset, script, version, until: param("until") });
  return (
    <>
      {(script ?? version) && (
        <Notice>
          Only what {script ? <ScriptLink script={{ uri: script, version }} /> : `version ${version ?? ""}`} wrote.{" "}
          <a href={amend({ script: "", version: "" })}>Show all records.</a>
        </Notice>
      )}
      <Paged
        list={list}
        empty={`${byThen("No single records were logged")} A write of the whole dataset, or of whole columns, is in its history.`}
      >
        {(items) => (
          <Table head={["Record", "Made from", "Ask"]}>
            {items.map(({ record, sources, truncated }, i) => (
              <tr key={i}>
                <th scope="row">
                  <Stores of={[record]} within={dataset} />
                </th>
                <td>
                  <Stores of={sources} />
                  {truncated && <span class="muted">It has more sources than these.</span>}
                </td>
                <td class="actions">
                  <a href={link("why", selectionOf(record))}>Why</a>
                  <a href={link("history", selectionOf(record))}>History</a>
                  <a href={link("follow", selectionOf(record))}>Downstream</a>
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Paged>
    </>
  );
}
