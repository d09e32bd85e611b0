/** Text that gives up its middle where it does not fit, since names differ most at their ends. */
export function Squeezed({ text, keep = 8 }: { text: string; keep?: number }) {
  const characters = Array.from(text);
  const at = characters.length > keep + 6 ? characters.length - keep : characters.length;
  return (
    <span class="squeezed">
      <span>{characters.slice(0, at).join("")}</span>
      {characters.slice(at).join("")}
    </span>
  );
}
