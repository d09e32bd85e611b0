import { History, X } from "lucide-preact";
import { amend, go, param } from "../address";
import { instant } from "../text";
import { submitted } from "./Form";

const advice = "Give a time such as 2024-03-05 or 2024-03-05 02:30, and press Enter.";

/** The time before which every view looks. */
export function AsOf() {
  const until = param("until") ?? "";
  const shown = instant(until)?.replace("T", " ").replace("Z", "") ?? until;
  return (
    <form
      key={until}
      class={until ? "as-of past" : "as-of"}
      onSubmit={submitted((field) => go(amend({ until: instant(field("until")) })))}
    >
      <label title={advice}>
        <History />
        As of
        <input
          name="until"
          defaultValue={shown}
          placeholder="now"
          autocomplete="off"
          enterkeyhint="go"
          onInput={({ currentTarget: input }) =>
            input.setCustomValidity(input.value.trim() && !instant(input.value) ? advice : "")
          }
        />
      </label>
      <span>UTC</span>
      {until && (
        <a href={amend({ until: "" })} aria-label="Back to now" title="Back to now">
          <X />
        </a>
      )}
    </form>
  );
}
