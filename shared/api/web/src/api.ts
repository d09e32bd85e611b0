import { keepPreviousData, QueryClient, queryOptions, useInfiniteQuery, useQuery } from "@tanstack/preact-query";
import { encode, type Params } from "./address";
import { bearer, dropKey } from "./credentials";
import { isObject, read, tryRead } from "./json";
import type { components, operations } from "./schema";

export type Schemas = components["schemas"];
export type Store = Schemas["Store"];
export type Graph = Schemas["Graph"];
export type Edge = Schemas["Edge"];
export type Script = Schemas["LineageScript"];
export type Dataset = Schemas["Dataset"];

/** What signin.json says. It is empty if the service takes only keys. */
export interface SignIn {
  issuer?: string;
  client_id?: string;
  scopes?: string[];
  audience?: string;
}

type ListRoute = "datasets" | "versions" | "records" | "history" | "runs" | "rejects";
type Route = ListRoute | "schema" | "activity" | "trace" | "why" | "impact";
export type Query<R extends Route> = NonNullable<operations[R]["parameters"]["query"]>;
type Reply<R extends Route> = operations[R]["responses"][200]["content"]["application/json"];

/** A reply that is no answer. Gateways send some that are no RFC 9457 problem either. */
export class Refusal extends Error {
  readonly suggestions: string[];
  /** The key or account is good, but covers only a part of the log. */
  readonly limited: boolean;

  constructor(
    readonly status: number,
    body: unknown,
  ) {
    const problem: Partial<Schemas["Problem"]> = isObject(body) ? body : {};
    super(problem.detail ?? `the service replied with status ${status}`);
    this.suggestions = problem.suggestions ?? [];
    this.limited = problem.type === "urn:etlog:limited";
  }
}

/** Fetches a path that is relative to the page. */
export async function get<T>(path: string, query: Params, signal: AbortSignal): Promise<T> {
  const token = await bearer();
  const reply = await fetch(path + encode(query), { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (reply.status === 401) dropKey();
  const text = await reply.text();
  if (!reply.ok) throw new Refusal(reply.status, tryRead(text));
  return read(text) as T;
}

export const client = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: 10_000,
      networkMode: "always", // a service on this machine answers without a network
      refetchOnWindowFocus: false,
      structuralSharing: false,
      retry: (failures, error) => failures < 2 && error instanceof Refusal && [429, 503].includes(error.status),
    },
  },
});

export const question = <R extends Route>(route: R, query: Query<R>) =>
  queryOptions({ queryKey: [route, query], queryFn: ({ signal }) => get<Reply<R>>(`v1/${route}`, query, signal) });

export const useAnswer = <R extends Route>(route: R, query: Query<R>) => useQuery(question(route, query));

/** Asks for a list, a page at a time. It passes over empty pages that are not the last. */
export const useList = <R extends ListRoute>(route: R, query: Query<R>) =>
  useInfiniteQuery({
    queryKey: ["pages", route, query],
    initialPageParam: "",
    placeholderData: "q" in query ? keepPreviousData : undefined, // so that typing does not flicker
    getNextPageParam: (page: Reply<R>) => page.next,
    async queryFn({ signal, pageParam: cursor }) {
      for (;;) {
        const page = await get<Reply<R>>(`v1/${route}`, { limit: 50, ...query, cursor }, signal);
        if (page.items.length > 0 || page.next === null) return page;
        cursor = page.next;
      }
    },
  });
