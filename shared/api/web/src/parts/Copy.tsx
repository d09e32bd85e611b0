import { useMutation } from "@tanstack/preact-query";

/** A button that puts some text on the clipboard. */
export function Copy({ label, text }: { label: string; text: () => string }) {
  const copying = useMutation({ mutationFn: async () => navigator.clipboard.writeText(text()) });
  return (
    <button class="aside" aria-live="polite" onClick={() => copying.mutate()} onBlur={copying.reset}>
      {copying.isSuccess ? "Copied" : copying.isError ? "The browser refuses to copy" : label}
    </button>
  );
}
