import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** On a phone its cells stand below each other, and the style sheet labels them with the head. */
export const Table = ({ head, children }: { head: string[]; children: ComponentChildren }) => (
  <div class="card table">
    <table style={Object.fromEntries(head.map((title, i) => [`--head-${i + 1}`, JSON.stringify(title)]))}>
      <thead>
        <tr>
          {head.map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);

/** A list that starts with its first items. */
export function Clipped({ items, most }: { items: ComponentChildren[]; most: number }) {
  const [whole, setWhole] = useState(false);
  return (
    <ul class="plain">
      {(whole ? items : items.slice(0, most)).map((item, i) => (
        <li key={i}>{item}</li>
      ))}
      {!whole && items.length > most && (
        <li>
          <button class="link" onClick={() => setWhole(true)}>
            and {items.length - most} more
          </button>
        </li>
      )}
    </ul>
  );
}

export const Code = ({ children }: { children: string }) => <pre tabIndex={0}>{children}</pre>;

/** Code that is rendered only once it is opened. */
export function Folded({ summary, text }: { summary: string; text: () => string }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <Code>{text()}</Code>}
    </details>
  );
}

/** An entry of a description list, unless it is empty. */
export const Fact = ({ name, children }: { name: string; children: ComponentChildren }) =>
  Boolean(children) && (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
