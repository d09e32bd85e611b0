import { ScanSearch } from "lucide-preact";
import { link, param } from "../address";
import { useAnswer, type Dataset, type Schemas } from "../api";
import { Answer, Caveats } from "../parts/Answer";
import { DatasetLink, RunLink, ScriptLink, Status, Time, TypeIcon, Value } from "../parts/Names";
import { RecordForm } from "../parts/RecordForm";
import { Folded } from "../parts/Table";
import { datasetOf, fieldsOf, partOf, recordsOf, selected, selectionOf } from "../store";

import { chainOf, type Step } from "./chain";

export function Why({ dataset }: { dataset: Dataset }) {
  return (
    <>
      <RecordForm key={location.hash} dataset={dataset} action="Explain" />
      <Answer to={useAnswer("why", { ...selected(), until: param("until") })}>
        {(graph) => (
          <>
            <Caveats of={[graph]} />
            <ol class="chain" aria-label="Last writes">
              {chainOf(graph).map((step, i) => (
                <StepView key={i} step={step} cut={graph.truncated ?? false} />
              ))}
            </ol>
          </>
        )}
      </Answer>
    </>
  );
}

function StepView({ step: { store, write, via, inputs, forks, branch, repeated }, cut }: { step: Step; cut: boolean }) {
  const part = partOf(store);
  // A write may be finer than the question, and its value is then not that of all the store.
  const finer = write?.exact && ((!recordsOf(store) && recordsOf(write.target)) || (!fieldsOf(store) && fieldsOf(write.target)));
  const end = !via ? "No logged write matches." : cut ? "This answer ends here." : "The log begins here.";
  return (
    <li class={branch ? "branch" : undefined}>
      {forks.map((open, i) => (
        <span key={i} class={open ? "rail open" : "rail"} />
      ))}
      <div>
        {via && <p class="relation">{via.indirect ? "steered by" : "from"}</p>}
        <div class="card">
          <header>
            <TypeIcon type={store.type} />
            <DatasetLink name={datasetOf(store)} />
            {part && <span class="part">{part}</span>}
            {write?.exact && !finer && <Value of={write.target} />}
            {write && (
              <a class="aside" href={link("history", selectionOf(store))}>
                History
              </a>
            )}
          </header>
          {repeated ? (
            <p class="muted">It is explained above.</p>
          ) : write ? (
            <Written write={write} finer={Boolean(finer)} />
          ) : inputs[0] ? (
            <p>
              Declared by <ScriptLink script={inputs[0].script} />
            </p>
          ) : (
            <p class="muted">{end}</p>
          )}
        </div>
      </div>
    </li>
  );
}

const verbs = { view: "Defined as a view", running: "Being written", failed: "Written, perhaps in part,", declared: "Declared" };

function Written({
  write: { hop, script, timestamp, action, run, exact, target },
  finer,
}: {
  write: Schemas["Write"];
  finer: boolean;
}) {
  const { code } = script;
  return (
    <>
      <p>
        <span class="muted">{hop ? verbs[hop] : "Last written"} by</span> <ScriptLink script={script} />{" "}
        <span class="muted">at</span> <Time at={timestamp} /> <Status of={hop} />
      </p>
      {(action ?? run) && (
        <p class="muted">
          {action}
          {action && run && " in "}
          {run && (
            <>
              run <RunLink name={run} />
            </>
          )}
        </p>
      )}
      {finer && (
        <p>
          <span class="muted">That write was to</span> <span class="part">{partOf(target)}</span> <Value of={target} />
        </p>
      )}
      {code && <Folded summary="Code" text={() => code} />}
      {!exact && (
        <p class="coarse">
          <ScanSearch />
          <span>
            <b>Precision ends here.</b> The write covered all of {partOf(target) || "the dataset"}.
          </span>
        </p>
      )}
    </>
  );
}
