import { Search as Lens } from "lucide-preact";
import type { TargetedSubmitEvent } from "preact";
import { useEffect, useState } from "preact/hooks";
import { amend, param } from "../address";

/** Handles a form in the page, so that the browser never puts its fields in a URL. */
export const submitted = (handle: (field: (name: string) => string) => void) => (event: TargetedSubmitEvent<HTMLFormElement>) => {
  event.preventDefault();
  const data = new FormData(event.currentTarget);
  handle((name) => (data.get(name) as string | null) ?? "");
};

/** A search box for the parameter q. Typing adds nothing to the browser's history. */
export function Search({ label }: { label: string }) {
  const words = param("q") ?? "";
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const pause = setTimeout(() => location.replace(amend({ q: typed })), 150);
    return () => clearTimeout(pause);
  }, [typed]);
  useEffect(() => setTyped((typed) => (typed === words ? undefined : typed)), [words, typed]);
  return (
    <label class="search">
      <Lens />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed ?? words}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}
