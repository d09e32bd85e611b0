import type { ComponentChildren } from "preact";
import { link, param } from "../address";
import { useAnswer, useList, type Schemas } from "../api";
import { Diagram } from "../graph/Diagram";
import { byDataset, wiresOf, type Box } from "../graph/model";
import { Answer, byThen, Caveats, Empty, Notice, Paged } from "../parts/Answer";
import { Search } from "../parts/Form";
import { DatasetLink, impactLink, Name, RunLink, ScriptLink } from "../parts/Names";
import { sparedBy, SparedList } from "../parts/Spared";
import { Clipped, Table } from "../parts/Table";
import { datasetOf } from "../store";
import { shortVersion } from "../text";

export function Impact() {
  const work = { script: param("script"), version: param("version"), run: param("run") };
  return Object.values(work).some(Boolean) ? <Assessment {...work} /> : <Picker />;
}

function Picker() {
  const list = useList("versions", { q: param("q"), until: param("until"), limit: 500 });
  return (
    <>
      <header class="title">
        <h1>Impact</h1>
        <p class="muted">
          Pick a script version, or <a href={link("runs")}>a run</a>, to see what it wrote, what that has reached, and what to
          rerun.
        </p>
      </header>
      <Search label="Search scripts and versions" />
      <Paged list={list} empty={byThen(param("q") ? "No such script version was logged" : "No script version was logged")}>
        {(items) => (
          <Table head={["Script", "Versions", "Writes"]}>
            {[...Map.groupBy(items, ({ script }) => script)]
              .sort(([a], [b]) => a.localeCompare(b))
              .map(([uri, rows]) => (
                <tr key={uri}>
                  <th scope="row">
                    {uri ? (
                      <a class="quiet" href={impactLink({ uri })}>
                        <Name of={uri} />
                      </a>
                    ) : (
                      "Code without a URI"
                    )}
                  </th>
                  <td>
                    <Clipped
                      most={5}
                      items={[...new Set(rows.map(({ version }) => version))].filter(Boolean).map((version) => (
                        <a key={version} class="version" href={impactLink({ uri, version })}>
                          {shortVersion(version)}
                        </a>
                      ))}
                    />
                  </td>
                  <td>
                    <Clipped
                      most={3}
                      items={[...new Set(rows.map(({ target }) => target))].map((name) => (
                        <DatasetLink key={name} name={name} />
                      ))}
                    />
                  </td>
                </tr>
              ))}
          </Table>
        )}
      </Paged>
    </>
  );
}

interface Work {
  script?: string;
  version?: string;
  run?: string;
}

function Assessment(work: Work) {
  const { script, version, run } = work;
  return (
    <>
      <header class="title">
        <h1>
          Impact of{" "}
          {run ? (
            <>
              run <RunLink name={run} />
            </>
          ) : script ? (
            <ScriptLink script={{ uri: script, version }} />
          ) : (
            `version ${version ?? ""}`
          )}
        </h1>
      </header>
      {param("until") && (
        <Notice>
          “As of” limits only the writes that this starts from. What they have reached is followed up to the present.
        </Notice>
      )}
      <Answer to={useAnswer("impact", { ...work, until: param("until") })}>
        {(damage) =>
          damage.nodes.length > 0 ? (
            <Damage damage={damage} work={work} />
          ) : (
            <Empty>{byThen("It wrote nothing")} So nothing is affected.</Empty>
          )
        }
      </Answer>
    </>
  );
}

function Damage({ damage, work: { run, ...by } }: { damage: Schemas["Affected"]; work: Work }) {
  const spared = sparedBy(damage);
  const boxes = Array.from(byDataset(damage), ([dataset, [node]]): Box => ({
    dataset,
    type: node?.store.type,
    tone: node?.start ? "origin" : "lit",
    rows: [],
  }));
  const [written = [], affected = []] = [true, false].map((start) =>
    damage.nodes.filter((node) => (node.start ?? false) === start).map(({ store }) => datasetOf(store)),
  );
  return (
    <>
      <Caveats of={[damage]} />
      <Diagram boxes={[...boxes, ...spared.boxes]} wires={[...wiresOf(damage, damage.edges, "lit"), ...spared.wires]}>
        <h2>How it spread</h2>
      </Diagram>
      <div class="panels">
        <Panel title="Written" tone="origin" count={written.length}>
          <Clipped
            most={10}
            items={written.map((dataset) => (
              <>
                <DatasetLink name={dataset} />
                {!run && (
                  <p>
                    <a href={link("records", { dataset, ...by })}>Records that it wrote</a>
                  </p>
                )}
              </>
            ))}
          />
        </Panel>
        <Panel title="Affected" tone="lit" count={affected.length}>
          <Clipped
            most={10}
            items={affected.map((name) => (
              <DatasetLink key={name} name={name} />
            ))}
          />
        </Panel>
        <Panel title="Not yet affected" tone="spared" count={spared.boxes.length}>
          <SparedList hops={spared.hops} />
        </Panel>
        <Panel title="Rerun, in this order" count={damage.plan.length}>
          <ol class="plan">
            {damage.plan.map((step, i) => (
              <li key={i}>
                <ScriptLink script={step} />
                {step.loop && <p class="muted">in a loop with its neighbors</p>}
              </li>
            ))}
          </ol>
        </Panel>
      </div>
    </>
  );
}

const Panel = ({
  title,
  tone,
  count,
  children,
}: {
  title: string;
  tone?: Box["tone"];
  count: number;
  children: ComponentChildren;
}) => (
  <section class="card panel" aria-label={title}>
    <h2>
      {tone && <span class={`swatch ${tone}`} />}
      {title}
      <span class="count">{count}</span>
    </h2>
    {count > 0 ? children : <p class="muted">Nothing.</p>}
  </section>
);
