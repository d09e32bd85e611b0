// The states of a question: loading, failed, empty, and answered in whole or in part.
import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/preact-query";
import { CircleAlert, Info } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { amend, param } from "../address";
import { client, Refusal, type Graph } from "../api";
import { moment, sentence } from "../text";
import { Entrance } from "./Entrance";

interface Children {
  children: ComponentChildren;
}

export const Loading = () => (
  <p class="loading" role="status">
    Loading…
  </p>
);

/** Ends a sentence that holds only as of the time in the address. */
export const byThen = (text: string): string => `${text}${param("until") ? " by then" : ""}.`;

export const Empty = ({ children }: Children) => <p class="empty">{children}</p>;

export const Notice = ({ children }: Children) => (
  <p class="notice" role="note">
    <Info />
    <span>{children}</span>
  </p>
);

export function Failure({ error }: { error: Error }) {
  const refusal = error instanceof Refusal ? error : undefined;
  if (refusal?.status === 401 || (refusal?.status === 403 && !refusal.limited)) return <Entrance reason={refusal.message} />;
  // The suggestions are for the parameter that the message names. A dataset may be named in another spelling.
  const unknown =
    ["run", "script", "version"].find((name) => param(name) && error.message.includes(param(name) ?? "")) ?? "dataset";
  return (
    <div class="failure" role="alert">
      <CircleAlert />
      <div>
        <p>{refusal ? sentence(error.message) : `This could not be loaded: ${error.message}`}</p>
        {refusal?.suggestions.map((name) => (
          <p key={name}>
            <a href={amend({ [unknown]: name })}>{name}</a>
          </p>
        ))}
        {![400, 403, 404].includes(refusal?.status ?? 0) && <button onClick={() => void client.resetQueries()}>Try again</button>}
      </div>
    </div>
  );
}

/** Shows an answer once there is one. */
export function Answer<T>({ to, children }: { to: { data?: T; error: Error | null }; children: (data: T) => ComponentChildren }) {
  return to.error ? <Failure error={to.error} /> : to.data === undefined ? <Loading /> : <>{children(to.data)}</>;
}

type Bounded = Pick<Graph, "truncated" | "reason" | "expired_before">;

/** Says where answers are not whole. */
export function Caveats({ of }: { of: (Bounded | undefined)[] }) {
  const cut = of.find((answer) => answer?.truncated);
  const expired = of.find((answer) => answer?.expired_before)?.expired_before;
  return (
    <>
      {cut && <Notice>This answer is not whole: {cut.reason ?? "time ran out, so narrow the selection"}.</Notice>}
      {expired && <Notice>Detail about records from before {moment(expired)} UTC has expired, and is missing here.</Notice>}
    </>
  );
}

interface PagedProps<T> {
  list: UseInfiniteQueryResult<InfiniteData<Bounded & { items: T[] }>>;
  empty: ComponentChildren;
  children: (items: T[]) => ComponentChildren;
}

/** Shows the pages of a list so far, and offers the next. */
export function Paged<T>({ list, empty, children }: PagedProps<T>) {
  return (
    <Answer to={list}>
      {({ pages }) => {
        const items = pages.flatMap((page) => page.items);
        return (
          <>
            <Caveats of={pages} />
            {items.length > 0 ? children(items) : <Empty>{empty}</Empty>}
            {list.hasNextPage && (
              <button class="more" onClick={() => void list.fetchNextPage({ cancelRefetch: false })}>
                {list.isFetchingNextPage ? "Loading…" : "Show more"}
              </button>
            )}
          </>
        );
      }}
    </Answer>
  );
}
