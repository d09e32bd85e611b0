import { link, param, view } from "../address";
import { useAnswer } from "../api";
import { Answer } from "../parts/Answer";
import { Name, TypeIcon } from "../parts/Names";
import { selected } from "../store";
import { Columns } from "./Columns";
import { Follow } from "./Follow";
import { History } from "./History";
import { Lineage } from "./Lineage";
import { Records } from "./Records";
import { Why } from "./Why";

/** The selection stays from one fine tab to the next. */
export const tabs = [
  { path: "lineage", title: "Lineage", View: Lineage, fine: false },
  { path: "columns", title: "Columns", View: Columns, fine: false },
  { path: "records", title: "Records", View: Records, fine: false },
  { path: "history", title: "History", View: History, fine: true },
  { path: "why", title: "Why", View: Why, fine: true },
  { path: "follow", title: "Downstream", View: Follow, fine: true },
];

export function DatasetPage() {
  const name = param("dataset") ?? "";
  const tab = tabs.find(({ path }) => path === view());
  return (
    <Answer to={useAnswer("schema", { dataset: name, until: param("until") })}>
      {(dataset) => (
        <>
          <header class="title">
            <h1>
              <TypeIcon type={dataset.type} />
              <Name of={dataset.dataset} />
            </h1>
            {dataset.aliases && <p class="muted">Also known as {dataset.aliases.join(", ")}</p>}
          </header>
          <nav class="tabs" aria-label="Views of the dataset">
            {tabs.map((one) => (
              <a
                key={one.path}
                href={link(one.path, one.fine && tab?.fine ? selected() : { dataset: name })}
                aria-current={one === tab && "page"}
              >
                {one.title}
              </a>
            ))}
          </nav>
          {tab && <tab.View dataset={dataset} />}
        </>
      )}
    </Answer>
  );
}
