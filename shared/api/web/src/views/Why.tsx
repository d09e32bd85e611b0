import { ScanSearch } from "lucide-preact";
import { amend, link, param } from "../address";
import { useAnswer, type Dataset, type Edge, type Schemas, type Store } from "../api";
import { Answer, Caveats } from "../parts/Answer";
import { DatasetLink, RunLink, ScriptLink, Status, Time, TypeIcon, Value } from "../parts/Names";
import { RecordForm } from "../parts/RecordForm";
import { Folded } from "../parts/Table";
import { datasetOf, fieldsOf, isAnonymous, partOf, recordsOf, selected, selectionOf } from "../store";
import { join, plural, sentence } from "../text";
import { chainOf, type Step, type Write } from "./chain";

export function Why({ dataset }: { dataset: Dataset }) {
  return (
    <>
      <RecordForm key={location.hash} dataset={dataset} action="Explain" />
      <Answer to={useAnswer("why", { ...selected(), until: param("until"), expand: Boolean(param("expand")) })}>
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

const relationOf = ({ indirect, derived, coarser, guessed }: Edge) =>
  join(
    ", ",
    indirect ? "steered by" : "from",
    derived && "by matching columns",
    coarser && "at a coarser grain",
    guessed && "by a guess",
  );

/** A write may be finer than the question, and its value is then not that of all the store. */
const isFiner = (write: Write, store: Store) =>
  write.exact && Boolean((!recordsOf(store) && recordsOf(write.target)) || (!fieldsOf(store) && fieldsOf(write.target)));

function StepView({ step, cut }: { step: Step; cut: boolean }) {
  const { node, writes, via, forks, branch, repeated } = step;
  const { store, folded, files } = node;
  const part = folded ? join(" · ", plural(folded.records, "record"), fieldsOf(store)) : partOf(store);
  const only = writes.length === 1 ? writes[0] : undefined;
  return (
    <li class={branch ? "branch" : undefined}>
      {forks.map((open, i) => (
        <span key={i} class={open ? "rail open" : "rail"} />
      ))}
      <div>
        {via && <p class="relation">{relationOf(via)}</p>}
        <div class="card">
          <header>
            <TypeIcon type={store.type} />
            <DatasetLink name={datasetOf(store)} />
            {files && <span class="muted">{plural(files, "file")}</span>}
            {part && <span class="part">{part}</span>}
            {only?.exact && !isFiner(only, store) && <Value of={only.target} />}
            {folded && !param("expand") && <a href={amend({ expand: "1" })}>List them</a>}
            {writes.length > 0 && (
              <a class="aside" href={link("history", selectionOf(store))}>
                History
              </a>
            )}
          </header>
          {repeated ? <p class="muted">It is explained above.</p> : <Explanation {...step} cut={cut} />}
        </div>
      </div>
    </li>
  );
}

function Explanation({ node, writes, via, definitions, cut }: Step & { cut: boolean }) {
  const unexplained = writes.length + definitions.length === 0 && !node.absent_since && !node.notes;
  const end = !via ? "No logged write matches." : cut ? "This answer ends here." : "The log begins here.";
  return (
    <>
      {node.absent_since && <Work lead="Absent since" write={node.absent_since} />}
      {node.tie && writes.length > 1 && <p class="coarse">Nothing says which of these writes came last.</p>}
      {writes.map((write) => (
        <Written key={write.id} write={write} node={node} alone={writes.length === 1} />
      ))}
      {Array.from(new Map(definitions.map(({ script }) => [script.uri, script])), ([uri, script]) => (
        <p key={uri}>
          Declared by <ScriptLink script={script} />
        </p>
      ))}
      {node.perhaps_since?.map((write) => (
        <Work key={write.id} lead="Perhaps changed since by" write={write} />
      ))}
      {node.notes?.map((note) => (
        <p key={note} class="coarse">
          {sentence(note)}
        </p>
      ))}
      {unexplained && !isAnonymous(datasetOf(node.store)) && <p class="muted">{end}</p>}
    </>
  );
}

const verbs = {
  view: "Defined as a view",
  running: "Being written",
  failed: "Written, perhaps in part,",
  abandoned: "Written, perhaps in part,",
  declared: "Declared",
};

function verbOf({ hop, action, maybe }: Write, alone: boolean): string {
  if (hop) return verbs[hop];
  if (maybe) return "Perhaps, as it came during the read or just after, written";
  if (action?.toLowerCase() === "delete") return "Deleted";
  return alone ? "Last written" : "Written";
}

const Work = ({ lead, write: { script, timestamp, hop } }: { lead: string; write: Write }) => (
  <p>
    <span class="muted">{lead}</span> <ScriptLink script={script} /> <span class="muted">at</span> <Time at={timestamp} />{" "}
    <Status of={hop} />
  </p>
);

function Written({ write, node, alone }: { write: Write; node: Schemas["Node"]; alone: boolean }) {
  const { script, action, run, exact, target, summary } = write;
  return (
    <>
      <Work lead={`${verbOf(write, alone)} by`} write={write} />
      {summary && <p class="muted">{sentence(summary.text)}</p>}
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
      {exact && !summary && partOf(target) && (!alone || isFiner(write, node.store)) && (
        <p>
          <span class="muted">That write was to</span> <span class="part">{partOf(target)}</span> <Value of={target} />
        </p>
      )}
      {script.code && <Folded summary="Code" text={() => script.code ?? ""} />}
      {!exact && !summary?.records && (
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
