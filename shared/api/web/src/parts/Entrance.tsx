import { KeyRound } from "lucide-preact";
import { key, setKey } from "../key";
import { sentence } from "../text";
import { submitted } from "./Form";

export const KeyForm = ({ reason }: { reason: string }) => (
  <form class="card key" onSubmit={submitted((field) => setKey(field("secret").trim(), field("remember") === "on"))}>
    <KeyRound />
    <h2>This log needs a key</h2>
    {key && (
      <p class="failure" role="alert">
        {sentence(reason)}
      </p>
    )}
    <p class="muted">
      Whoever runs it can make one with <code>etlog keys create --scope read</code>.
    </p>
    <label>
      Key
      <input name="secret" type="password" required pattern="\s*[!-~]+\s*" autocomplete="off" autofocus />
    </label>
    <label class="check">
      <input name="remember" type="checkbox" /> Remember it in this browser
    </label>
    <button class="primary">Open the log</button>
  </form>
);
