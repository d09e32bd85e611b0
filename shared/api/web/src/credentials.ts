// The key lives in the browser's storage and in the Authorization header, and never in a URL.
// Deployments that share a host differ in their path.
const name = `etlog key ${location.pathname}`;

export const key = sessionStorage.getItem(name) ?? localStorage.getItem(name);

/** Replaces the key, and reloads so that no answer to the old one stays. */
export function setKey(secret?: string, remember = false): void {
  sessionStorage.removeItem(name);
  localStorage.removeItem(name);
  if (secret) (remember ? localStorage : sessionStorage).setItem(name, secret);
  location.reload();
}
