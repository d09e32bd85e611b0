// Logged names, as links. Only codeLink makes a URL of logged text; all others lead to this page's own views.
import { ArrowUpRight, Box, Braces, File, FileSpreadsheet, KeyRound, Table2 } from "lucide-preact";
import { link } from "../address";
import type { Schemas, Script, Store } from "../api";
import { write } from "../json";
import { isAnonymous, outsideAccess } from "../store";
import { codeLink, moment, scriptName, shortVersion, split } from "../text";

const icons = new Map(
  Object.entries({
    relational: Table2,
    delimited: FileSpreadsheet,
    spreadsheet: FileSpreadsheet,
    document: Braces,
    mongodb: Braces,
    keyvalue: KeyRound,
    file: File,
    text: File,
    binary: File,
  }),
);

export function TypeIcon({ type = "" }: { type?: string }) {
  const Icon = icons.get(type) ?? Box;
  return <Icon />;
}

/** A name whose lines break between its words. */
const breakable = (name: string) => name.split(/(?<=[./_])(?=[^./_])/).flatMap((word) => [word, <wbr />]);

export function Name({ of }: { of: string }) {
  const [context, last] = split(of);
  return (
    <bdi class="name">
      <span>{breakable(context)}</span>
      <b>{breakable(last)}</b>
    </bdi>
  );
}

export const DatasetLink = ({ name }: { name: string }) =>
  isAnonymous(name) ? (
    <span class="muted">{outsideAccess}</span>
  ) : (
    <a class="quiet" href={link("lineage", { dataset: name })}>
      <Name of={name} />
    </a>
  );

export const Value = ({ of }: { of: Store }) => "value" in of && <code class="value">{write(of.value)}</code>;

export const impactLink = ({ uri, version }: Script) => link("impact", { script: uri, version });

/** A script, which leads to its impact, and its version, which leads to its code. */
export function ScriptLink({ script }: { script: Script }) {
  const [code, version] = [codeLink(script), shortVersion(script.version ?? "")];
  return (
    <span class="script">
      {script.uri ? (
        <a href={impactLink(script)} title={`Impact of ${script.uri}`}>
          {breakable(scriptName(script))}
        </a>
      ) : (
        scriptName(script)
      )}{" "}
      {code ? (
        <a class="version" href={code} target="_blank" rel="noreferrer" title={code}>
          {version || "open"}
          <ArrowUpRight />
        </a>
      ) : (
        version && (
          <span class="version" title={script.version}>
            {version}
          </span>
        )
      )}
    </span>
  );
}

export const RunLink = ({ name }: { name: string }) => (
  <a class="run" href={link("runs", { run: name })} title={name}>
    {name}
  </a>
);

export const Time = ({ at }: { at: string }) => (
  <time dateTime={at} title={at}>
    {moment(at)}
  </time>
);

export const Status = ({ of }: { of?: Schemas["Run"]["status"] | Schemas["Edge"]["hop"] | Schemas["TestResult"]["outcome"] }) =>
  of && <span class={`status ${of}`}>{of}</span>;
