import { useMutation, useQuery } from "@tanstack/preact-query";
import { KeyRound } from "lucide-preact";
import { get, type SignIn } from "../api";
import { account, key, setKey, signIn } from "../credentials";
import { sentence } from "../text";
import { submitted } from "./Form";

/** Asks for a sign-in or a key. The reason is why the service refused the last one. */
export function Entrance({ reason, always }: { reason: string; always?: boolean }) {
  const settings = useQuery({ queryKey: ["signin"], queryFn: ({ signal }) => get<SignIn>("signin.json", {}, signal) });
  const leaving = useMutation({ mutationFn: signIn });
  if (settings.isPending) return null;
  const offered = Boolean(settings.data?.issuer);
  const fault = leaving.error ? `the sign-in cannot start: ${leaving.error.message}` : (always || key || account) && reason;
  return (
    <form class="card key" onSubmit={submitted((field) => setKey(field("secret").trim(), field("remember") === "on"))}>
      <KeyRound />
      <h2>{offered ? "Sign in to this log" : "This log needs a key"}</h2>
      {fault && (
        <p class="failure" role="alert">
          {sentence(fault)}
        </p>
      )}
      {offered && (
        <button type="button" class="primary" onClick={() => leaving.mutate()}>
          Sign in
        </button>
      )}
      <p class="muted">
        {offered && "Or use a key. "}Whoever runs it can make one with <code>etlog keys create --scope read</code>.
      </p>
      <label>
        Key
        <input name="secret" type="password" required pattern="\s*[!-~]+\s*" autocomplete="off" autofocus={!offered} />
      </label>
      <label class="check">
        <input name="remember" type="checkbox" /> Remember it in this browser
      </label>
      <button class={offered ? undefined : "primary"}>Open the log</button>
    </form>
  );
}
