import { amend, link, param } from "../address";
import { useList, type Schemas } from "../api";
import { byThen, Paged } from "../parts/Answer";
import { DatasetLink, RunLink, ScriptLink, Status, Time } from "../parts/Names";
import { Clipped, Code, Fact, Folded, Table } from "../parts/Table";
import { duration, join } from "../text";

type Run = Schemas["Run"];

const statuses = [undefined, "running", "complete", "failed", "aborted", "abandoned", "logged"] as const;

/** Transactions do not say when a run ends. */
const lengthOf = ({ started, ended, job }: Run) => ended && job && duration((Date.parse(ended) - Date.parse(started)) / 1000);

const wentWrong = ({ status }: Run) => status === "failed" || status === "aborted" || status === "abandoned";

/** Orders the run that was asked for, then its descendants that went wrong, then the others. Each kind comes oldest first. */
function family(newestFirst: Run[], name: string): Run[] {
  const rank = (run: Run) => (run.run.toLowerCase() === name.toLowerCase() ? 0 : wentWrong(run) ? 1 : 2);
  return newestFirst.toReversed().sort((a, b) => rank(a) - rank(b));
}

/** The job's name, where that tells more than the script's. */
const jobOf = ({ job, script }: Run) => job && !script.uri?.endsWith(job.name) && job.name;

export function Runs() {
  const [run, status] = [param("run"), statuses.find((status) => status === param("status"))];
  const list = useList("runs", { run, status, until: param("until"), limit: run ? 1000 : 50 });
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
            family(runs, run).map((one, i) => <Detail key={i} run={one} />)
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
                    {(jobOf(one) || one.error) && (
                      <p class="muted">{join(" · ", jobOf(one), one.error?.message?.slice(0, 200))}</p>
                    )}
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

const datasets = (names?: string[] | null) =>
  names && (
    <Clipped
      most={5}
      items={names.map((name) => (
        <DatasetLink key={name} name={name} />
      ))}
    />
  );

const Detail = ({ run }: { run: Run }) => (
  <section class="card panel">
    <h2>
      <ScriptLink script={run.script} />
      <Status of={run.status} />
    </h2>
    <dl>
      <Fact name="Run">{run.run !== param("run") && <RunLink name={run.run} />}</Fact>
      <Fact name="Job">{jobOf(run)}</Fact>
      <Fact name="Error">{run.error?.message}</Fact>
      <Fact name="Started">
        <Time at={run.started} />
      </Fact>
      <Fact name={run.job ? "Ended" : "Logged until"}>{run.ended && <Time at={run.ended} />}</Fact>
      <Fact name="Took">{lengthOf(run)}</Fact>
      <Fact name="Started by">{run.parent && <RunLink name={run.parent} />}</Fact>
      <Fact name={run.more_inputs ? "Read, among others" : "Read"}>{datasets(run.inputs)}</Fact>
      <Fact name={run.status === "running" ? "Writes" : "Wrote"}>{datasets(run.targets)}</Fact>
    </dl>
    {run.error?.stack && <Folded summary="Stack trace" text={() => run.error?.stack ?? ""} />}
    {run.script.code && <Code>{run.script.code}</Code>}
  </section>
);
