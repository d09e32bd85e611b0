// A real OpenID Connect provider on loopback, with pages of its own that load nothing from elsewhere.
import { generateKeyPairSync } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import Provider, { type Configuration, type KoaContextWithOIDC } from "oidc-provider";

export const clientId = "etlog-explorer";
export const apiAudience = "https://etlog.example.com/api";

/** An account's name is its one group. */
const claimsOf = (name: string) => ({ email: `${name}@example.com`, groups: [name] });

const show = (ctx: KoaContextWithOIDC, html: string) => void (ctx.body = `<!doctype html><title>Provider</title>${html}`);

function configuration(explorer: string, audience: string, seconds: number): Configuration {
  return {
    clients: [
      {
        client_id: clientId,
        token_endpoint_auth_method: "none",
        grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
        redirect_uris: [explorer],
        post_logout_redirect_uris: [explorer],
      },
    ],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["only for tests"] },
    pkce: { required: () => true },
    clientBasedCORS: (_, origin) => explorer.startsWith(origin),
    claims: { email: ["email"], profile: ["groups"] },
    conformIdTokenClaims: false,
    findAccount: (_, name) => ({ accountId: name, claims: () => ({ sub: name, ...claimsOf(name) }) }),
    extraTokenClaims: (_, token) => ("accountId" in token ? claimsOf(token.accountId) : {}),
    issueRefreshToken: () => true,
    ttl: {
      IdToken: seconds,
      AccessToken: seconds,
      Interaction: 600,
      Session: 600,
      Grant: 600,
      RefreshToken: 600,
      DeviceCode: 600,
    },
    renderError: (ctx, out) => show(ctx, JSON.stringify(out)),
    features: {
      devInteractions: { enabled: false },
      deviceFlow: {
        enabled: true,
        userCodeInputSource: (ctx, form) => show(ctx, form),
        userCodeConfirmSource: (ctx, form) => show(ctx, `${form}<button form="op.deviceConfirmForm">Confirm</button>`),
        successSource: (ctx) => show(ctx, "The device is signed in."),
      },
      rpInitiatedLogout: {
        enabled: true,
        logoutSource: (ctx, form) => show(ctx, `${form}<button form="op.logoutForm" name="logout" value="yes">Leave</button>`),
      },
      resourceIndicators: {
        enabled: audience === apiAudience,
        defaultResource: () => apiAudience,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: "profile", audience, accessTokenFormat: "jwt" }),
      },
    },
  };
}

/** Asks for an account's name, and consents to all. */
async function interact(provider: Provider, request: IncomingMessage, reply: ServerResponse) {
  if (request.method === "GET") {
    reply.setHeader("Content-Type", "text/html");
    reply.end(`<!doctype html><title>Provider</title><form method="post"><input name="account" aria-label="Account"></form>`);
    return;
  }
  const accountId = new URLSearchParams(await text(request)).get("account")!;
  const grant = new provider.Grant({ accountId, clientId });
  grant.addOIDCScope("openid profile email");
  grant.addResourceScope(apiAudience, "profile");
  await provider.interactionFinished(request, reply, { login: { accountId }, consent: { grantId: await grant.save() } });
}

/** Serves a provider whose tokens last so many seconds. */
export function providerAt(issuer: string, explorer: string, audience: string, seconds: number): RequestListener {
  const provider = new Provider(issuer, configuration(explorer, audience, seconds));
  const serve = provider.callback();
  return (request, reply) =>
    void (request.url!.startsWith("/interaction/") ? interact(provider, request, reply) : serve(request, reply));
}
