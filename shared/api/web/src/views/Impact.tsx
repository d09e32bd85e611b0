import type { ComponentChildren } from "preact";
import { link, param } from "../address";
import { useAnswer, useList, type Schemas } from "../api";
import { Diagram } from "../graph/Diagram";
import { byDataset, wiresOf, type Box } from "../graph/model";
import { Answer, byThen, Caveats, Empty, Notice, Paged } from "../parts/Answer";
import { Copy } from "../parts/Copy";
import { Search } from "../parts/Form";
import { DatasetLink, impactLink, Name, RunLink, ScriptLink } from "../parts/Names";
import { sparedBy, SparedList } from "../parts/Spared";
import { Clipped, Table } from "../parts/Table";
import { datasetOf } from "../store";
import { join, scriptName, shortVersion } from "../text";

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
        {(impact) =>
          impact.nodes.length > 0 ? (
            <Affected impact={impact} work={work} />
          ) : (
            <Empty>{byThen("It wrote nothing")} So nothing is affected.</Empty>
          )
        }
      </Answer>
    </>
  );
}

type Step = Schemas["Step"];

const adviceOn = ({ fault, faulty_version: version, loop }: Step) =>
  join(
    "; ",
    fault && `fix it first: ${version ? `version ${shortVersion(version)}` : "it"} holds the fault`,
    loop && "in a loop with its neighbors",
  );

function Affected({ impact, work: { run, ...by } }: { impact: Schemas["Affected"]; work: Work }) {
  const spared = sparedBy(impact);
  const boxes = Array.from(byDataset(impact), ([dataset, [node]]): Box => ({
    dataset,
    type: node?.store.type,
    files: node?.files,
    tone: node?.start ? "origin" : "lit",
    rows: [],
  }));
  const [written = [], affected = []] = [true, false].map((start) =>
    impact.nodes.filter((node) => (node.start ?? false) === start).map(({ store }) => datasetOf(store)),
  );
  const ambiguous = (step: Step) =>
    !step.uri || impact.plan.some((other) => other !== step && scriptName(other) === scriptName(step));
  const section = (title: string, lines: string[]) => [
    `${title}:`,
    ...(lines.length > 0 ? lines : ["nothing"]).map((line) => `- ${line}`),
    "",
  ];
  const report = () =>
    [
      ...(impact.truncated ? [`This is not whole: ${impact.reason ?? ""}`, ""] : []),
      ...section("Written", written),
      ...section("Affected", affected),
      ...section("Not yet affected", [...spared.hops.keys()]),
      ...section(
        "Rerun, in this order",
        impact.plan.map((step) => join(": ", step.uri ?? step.code, adviceOn(step))),
      ),
      location.href,
    ].join("\n");
  return (
    <>
      <Caveats of={[impact]} />
      {impact.plan_truncated && <Notice>Not all that is affected could be followed, so the plan may lack steps.</Notice>}
      <Diagram boxes={[...boxes, ...spared.boxes]} wires={[...wiresOf(impact, impact.edges, "lit"), ...spared.wires]}>
        <h2>How it spread</h2>
        <Copy label="Copy as text" text={report} />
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
          <SparedList hops={spared.hops} more={impact.more_pruned} />
        </Panel>
        <Panel title="Rerun, in this order" count={impact.plan.length}>
          <ol class="plan">
            {impact.plan.map((step, i) => (
              <li key={i}>
                <ScriptLink script={step} />
                {adviceOn(step) && <p class="muted">{adviceOn(step)}</p>}
                {ambiguous(step) && <p class="muted">writes {step.writes?.join(", ")}</p>}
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
