import { link, param } from "../address";
import { Refusal, useAnswer, useList, type Dataset } from "../api";
import { Answer, byThen, Empty, Paged } from "../parts/Answer";
import { Search } from "../parts/Form";
import { Name, Status, Time, TypeIcon } from "../parts/Names";
import { Code } from "../parts/Table";
import { join, scriptName } from "../text";

export function Home() {
  // Events without datasets leave only runs.
  const hasRuns = Boolean(useAnswer("runs", { limit: 1 }).data?.items.length);
  return (
    <Answer to={useAnswer("datasets", { limit: 1 })}>
      {({ items }) => (
        <div class="home">
          <section>{items.length > 0 || hasRuns ? <Datasets /> : <Welcome />}</section>
          <aside>
            <RecentRuns />
            <RecentRejects />
          </aside>
        </div>
      )}
    </Answer>
  );
}

const grainOf = ({ records }: Dataset) => records && `by ${records.map((way) => way.replace(/^row\(|\)$|"/g, "")).join(" or ")}`;

function Datasets() {
  return (
    <>
      <header class="title">
        <h1>Datasets</h1>
      </header>
      <Search label="Search datasets" />
      <Paged
        list={useList("datasets", { q: param("q"), until: param("until") })}
        empty={byThen(param("q") ? "No such dataset, column, tag or owner was logged" : "No dataset was logged")}
      >
        {(datasets) => (
          <ul class="card list" aria-label="Datasets">
            {datasets.map((dataset) => (
              <li key={dataset.dataset}>
                <a href={link("lineage", { dataset: dataset.dataset })}>
                  <TypeIcon type={dataset.type} />
                  <Name of={dataset.dataset} />
                  <small>{join(" · ", dataset.matched?.join(", "), dataset.type, grainOf(dataset) ?? "")}</small>
                </a>
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

function Welcome() {
  const command = `curl ${new URL("v1/transactions", location.href).href} \\
  -H "Authorization: Bearer $ETLOG_KEY" --data '{
  "script": {"uri": "jobs/load_users.py", "version": "f00d1e5"},
  "source": {"uri": "s3://landing/users.csv", "line": 5, "column": 4},
  "target": {"uri": "postgres://db/app", "table": "users", "row": {"id": 38}, "column": "email"}
}'`;
  return (
    <>
      <header class="title">
        <h1>The log is empty</h1>
        <p class="muted">
          A transaction says that this script version made that target from those sources. Send a first one, then reload.
        </p>
      </header>
      <div class="card panel">
        <Code>{command}</Code>
        <p class="muted">
          Where keys are required, it takes one from <code>etlog keys create --scope write</code>. For Airflow, Spark or dbt, give
          OpenLineage this page’s address as its URL. The <a href={link("api")}>API reference</a> has the rest.
        </p>
      </div>
    </>
  );
}

const RecentRuns = () => (
  <section aria-label="Recent runs">
    <h2>
      Recent runs{" "}
      <a class="aside" href={link("runs")}>
        All runs
      </a>
    </h2>
    <Answer to={useAnswer("runs", { limit: 6, until: param("until") })}>
      {({ items }) =>
        items.length === 0 ? (
          <Empty>{byThen("No run was logged")}</Empty>
        ) : (
          <ul class="card list">
            {items.map(({ run, script, status, started }, i) => (
              <li key={i}>
                <a href={link("runs", { run })}>
                  <span>
                    <b>{scriptName(script)}</b>
                    <small>
                      <Time at={started} />
                    </small>
                  </span>
                  <Status of={status} />
                </a>
              </li>
            ))}
          </ul>
        )
      }
    </Answer>
  </section>
);

function RecentRejects() {
  const rejects = useAnswer("rejects", { limit: 3, until: param("until") });
  if (rejects.error instanceof Refusal && rejects.error.limited) return null;
  return (
    <section aria-label="Recent rejects">
      <h2>
        Recent rejects{" "}
        <a class="aside" href={link("rejects")}>
          All rejects
        </a>
      </h2>
      <Answer to={rejects}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>{byThen("Nothing was rejected")}</Empty>
          ) : (
            <ul class="card list">
              {items.map(({ id, message, received }) => (
                <li key={id}>
                  <a href={link("rejects", { id })}>
                    <span>
                      <b>{message}</b>
                      <small>
                        <Time at={received} />
                      </small>
                    </span>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Answer>
    </section>
  );
}
