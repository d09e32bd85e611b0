// A key or token lives in the browser's storage and in the Authorization header, and never in a URL.
// Deployments that share a host differ in their path.
const keyItem = `etlog key ${location.pathname}`;
const accountItem = `etlog account ${location.pathname}`;

export const key = sessionStorage.getItem(keyItem) ?? localStorage.getItem(keyItem);

/** The name of whoever has signed in. */
export const account = sessionStorage.getItem(accountItem);

/** Most deployments have no sign-in, and never load its library. */
const provider = () => import("./provider");

export const bearer = async (): Promise<string | null | undefined> => (account ? (await provider()).token() : key);

/** Removes a key that the service has refused. */
export function dropKey(): void {
  sessionStorage.removeItem(keyItem);
  localStorage.removeItem(keyItem);
}

/** Replaces the key, and reloads so that no answer to the old one stays. */
export function setKey(secret: string, remember: boolean): void {
  dropKey();
  sessionStorage.removeItem(accountItem);
  (remember ? localStorage : sessionStorage).setItem(keyItem, secret);
  location.reload();
}

export const signIn = async (): Promise<void> => (await provider()).signIn();

/** Says whether the provider has just sent the browser back. */
export const isReturning = new URLSearchParams(location.search).has("state");

/** Takes the provider's answer out of the address, and goes on to the view where the sign-in began. */
export async function finishSignIn(): Promise<void> {
  const answer = location.href;
  history.replaceState(null, "", location.pathname);
  const { name, view } = await (await provider()).finishSignIn(answer);
  dropKey();
  sessionStorage.setItem(accountItem, name);
  history.replaceState(null, "", location.pathname + view);
  location.reload();
}

const tabs = new BroadcastChannel(keyItem);

function forget(): void {
  dropKey();
  sessionStorage.removeItem(accountItem);
}

tabs.onmessage = async () => {
  forget();
  if (account) await (await provider()).forget();
  location.reload();
};

/** Forgets the key or the account, in every tab. */
export async function signOut(): Promise<void> {
  forget();
  tabs.postMessage("signed out");
  if (account) await (await provider()).signOut();
  location.reload();
}
