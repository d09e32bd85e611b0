import { amend, link, param } from "../address";
import { useList, type Schemas } from "../api";
import { byThen, Paged } from "../parts/Answer";
import { DatasetLink, RunLink, ScriptLink, Status, Time } from "../parts/Names";
import { Clipped, Code, Folded, Table } from "../parts/Table";
import { duration } from "../text";

type Run = Schemas["Run"];

const statuses = [undefined, "running", "complete", "failed", "aborted", "logged"] as const;

/** Transactions do not say when a run ends. */
const lengthOf = ({ started, ended, job }: Run) => ended && job && duration((Date.parse(ended) - Date.parse(started)) / 1000);

export function Runs() {
  const [run, status] = [param("run"), statuses.find((status) => status === param("status"))];
  const list = useList("runs", { run, status, until: param("until") });
  return (
    <>
      <header class="title">
        <h1>
          {run ? (
            <>
              Run <bdi>{run}</bdi>
            </>
          ) : (
            "Runs"
          )}
        </h1>
        {run && (
          <a class="button" href={link("impact", { run })}>
            See its impact
          </a>
        )}
      </header>
      {!run && (
        <nav class="tabs" aria-label="Status">
          {statuses.map((one) => (
            <a key={one} href={amend({ status: one })} aria-current={one === status && "page"}>
              {one ?? "all"}
            </a>
          ))}
        </nav>
      )}
      <Paged
        list={list}
        empty={
          run
            ? byThen("It had not started")
            : "No run matches. Runs come from OpenLineage events, and from transactions that name one."
        }
      >
        {(runs) =>
          run ? (
            runs.toReversed().map((one, i) => <Detail key={i} run={one} />)
          ) : (
            <Table head={["Started", "Status", "Run", "Script", "Took", "Ask"]}>
              {runs.map((one, i) => (
                <tr key={i}>
                  <td>
                    <Time at={one.started} />
                  </td>
                  <td>
                    <Status of={one.status} />
                  </td>
                  <td>
                    <RunLink name={one.run} />
                  </td>
                  <td>
                    <ScriptLink script={one.script} />
                    {one.script.code && (
                      <Folded summary={one.script.language === "sql" ? "SQL" : "Code"} text={() => one.script.code ?? ""} />
                    )}
                  </td>
                  <td class="tight">{lengthOf(one) ?? "–"}</td>
                  <td class="actions">
                    <a href={link("impact", { run: one.run })}>Impact</a>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Paged>
    </>
  );
}

const Detail = ({ run }: { run: Run }) => (
  <section class="card panel">
    <h2>
      <ScriptLink script={run.script} />
      <Status of={run.status} />
    </h2>
    <dl>
      {run.run !== param("run") && (
        <>
          <dt>Run</dt>
          <dd>
            <RunLink name={run.run} />
          </dd>
        </>
      )}
      <dt>Started</dt>
      <dd>
        <Time at={run.started} />
      </dd>
      {run.ended && (
        <>
          <dt>{run.job ? "Ended" : "Logged until"}</dt>
          <dd>
            <Time at={run.ended} />
          </dd>
        </>
      )}
      {run.parent && (
        <>
          <dt>Started by</dt>
          <dd>
            <RunLink name={run.parent} />
          </dd>
        </>
      )}
      {run.targets && (
        <>
          <dt>{run.status === "running" ? "Writes" : "Wrote"}</dt>
          <dd>
            <Clipped
              most={5}
              items={run.targets.map((name) => (
                <DatasetLink key={name} name={name} />
              ))}
            />
          </dd>
        </>
      )}
    </dl>
    {run.script.code && <Code>{run.script.code}</Code>}
  </section>
);
