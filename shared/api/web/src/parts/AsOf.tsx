import { History, X } from "lucide-preact";
import { amend, go, param } from "../address";
import { instant } from "../text";
import { submitted } from "./Form";

const advice = "Give a time such as 2024-03-05 or 2024-03-05 02:30.";

const meansNow = (text: string) => /^(now)?$/i.test(text.trim());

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
            input.setCustomValidity(meansNow(input.value) || instant(input.value) ? "" : advice)
          }
          onBlur={({ currentTarget: input }) => {
            // The field never shows a time that the page does not obey.
            if (!input.validity.valid) {
              input.value = shown;
              input.setCustomValidity("");
            }
            if (input.value !== shown) input.form?.requestSubmit();
          }}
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
