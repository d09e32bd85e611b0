import { link, param } from "../address";
import { useList } from "../api";
import { byThen, Paged } from "../parts/Answer";
import { Copy } from "../parts/Copy";
import { Time } from "../parts/Names";
import { Code } from "../parts/Table";

export function Rejects() {
  const id = param("id");
  const list = useList("rejects", { id, until: param("until") });
  return (
    <>
      <header class="title">
        <h1>Rejects</h1>
        <p class="muted">
          Input that was no valid transaction, without its secrets. Mend it and send it again.{" "}
          {id && <a href={link("rejects")}>Show all rejects.</a>}
        </p>
      </header>
      <Paged list={list} empty={byThen(id ? "It was not received" : "Nothing was rejected")}>
        {(rejects) =>
          rejects.map((reject) => (
            <section key={reject.id} class={id ? "card panel" : "card panel brief"}>
              <h2>
                <span>{reject.message}</span>
                <a class="aside" href={link("rejects", { id: reject.id })}>
                  <Time at={reject.received} />
                </a>
              </h2>
              <Code>{reject.text}</Code>
              {reject.truncated ? (
                <a href={link("rejects", { id: reject.id })}>Show all of its text</a>
              ) : (
                <Copy label="Copy" text={() => reject.text} />
              )}
            </section>
          ))
        }
      </Paged>
    </>
  );
}
