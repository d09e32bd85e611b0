// Signing in with the identity provider: the authorization code flow, with PKCE.
import { UserManager, WebStorageStateStore } from "oidc-client-ts";
import type { SignIn } from "./api";

const settings = (await (await fetch("signin.json")).json()) as SignIn;
const page = location.origin + location.pathname;
const store = new WebStorageStateStore({ store: sessionStorage, prefix: `etlog ${location.pathname} ` });

const users = new UserManager({
  authority: settings.issuer ?? "",
  client_id: settings.client_id ?? "",
  scope: settings.scopes?.join(" "),
  extraQueryParams: settings.audience ? { audience: settings.audience } : {},
  redirect_uri: page,
  post_logout_redirect_uri: page,
  userStore: store,
  stateStore: store,
  automaticSilentRenew: false, // it would need a frame, and would miss an ID token that ends first
});

export const signIn = (): Promise<void> => users.signinRedirect({ state: location.hash });

export async function finishSignIn(answer: string): Promise<{ name: string; view: string }> {
  const { profile, state } = await users.signinRedirectCallback(answer);
  return { name: profile.email ?? profile.name ?? profile.sub, view: String(state) };
}

let renewal: Promise<unknown> | undefined;

/** Returns the token that the service takes. An expired one that cannot be renewed gets a 401, and so the sign-in. */
export async function token(): Promise<string | undefined> {
  const margin = 10;
  const stored = await users.getUser();
  const end = settings.audience ? stored?.expires_at : stored?.profile.exp;
  if (stored?.refresh_token && end && end - margin < Date.now() / 1000) {
    // A refresh token may be good for one use only.
    renewal ??= Promise.allSettled([users.signinSilent()]).finally(() => (renewal = undefined));
    await renewal;
  }
  const user = await users.getUser();
  return settings.audience ? user?.access_token : user?.id_token;
}

export const forget = (): Promise<void> => users.removeUser();

/** Leaves for the provider, to end the session there too. It returns only if the provider offers no way to. */
export const signOut = (): Promise<void> => users.signoutRedirect().catch(forget);
