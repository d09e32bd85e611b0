import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, type Page } from "@playwright/test";
import { apiAudience, clientId, providerAt } from "./provider";
import { at, binary, customers, serve, test as base, users, type Service } from "./service";

const groups = {
  analysts: { scope: "read" },
  contractors: { scope: "read", datasets: ["postgres://warehouse/dw.mart"], no_records: true },
};

/** So short that each use of a token first renews it. */
const tokenSeconds = 8;

const test = base.extend<{ audience: string; company: Service }>({
  audience: [clientId, { option: true }],
  company: async ({ audience, trusted }, use) => {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    trusted.push(issuer);
    const settings = {
      ETLOG_OIDC_ISSUER: issuer,
      ETLOG_OIDC_AUDIENCE: audience,
      ETLOG_OIDC_CLIENT_ID: clientId,
      ETLOG_OIDC_GROUPS: JSON.stringify(groups),
    };
    try {
      await serve([], settings, async (service) => {
        server.on("request", providerAt(issuer, service.url, audience, tokenSeconds));
        service.etlog("ingest", "events/pipeline.jsonl");
        await use(service);
      });
    } finally {
      server.close().closeAllConnections();
    }
  },
});

async function enter(page: Page, account: string) {
  await page.getByLabel("Account").fill(account);
  await page.keyboard.press("Enter");
}

async function signIn(page: Page, address: string, account: string) {
  await page.goto(address);
  await page.getByRole("button", { name: "Sign in" }).click();
  await enter(page, account);
}

for (const [tokens, audience] of Object.entries({ "ID tokens": clientId, "access tokens": apiAudience })) {
  test.describe(`with ${tokens}`, () => {
    test.use({ audience });

    test("a person signs in, is back at the view that they asked for, and signs out", async ({ page, company }) => {
      const grants: string[] = [];
      page.on("request", (request) => grants.push(new URLSearchParams(request.postData() ?? "").get("grant_type") ?? ""));
      const address = at(company, "records", { dataset: users });
      await signIn(page, address, "analysts");
      await expect(page.getByRole("rowheader")).toHaveCount(6);
      await expect(page).toHaveURL(address);
      expect(grants).toEqual(expect.arrayContaining(["authorization_code", "refresh_token"]));

      await page.getByRole("button", { name: "Sign out" }).click();
      await page.getByRole("button", { name: "Leave" }).click();
      await page.getByRole("button", { name: "Sign in" }).click();
      await expect(page.getByLabel("Account")).toBeVisible();
    });

    test("a person signs in and out on the command line", async ({ page, company }, { outputDir }) => {
      const env = { ...process.env, HOME: outputDir, XDG_CONFIG_HOME: outputDir, ETLOG_URL: company.url, ETLOG_KEY: "" };
      const etlog = async (...args: string[]) => {
        const { stdout, stderr } = spawn(binary, args, { env });
        return (await Promise.all([text(stdout), text(stderr)])).join("");
      };
      const login = spawn(binary, ["login"], { env });
      const exited = once(login, "exit");
      try {
        const [prompt] = await once(createInterface(login.stderr), "line");
        await page.goto(prompt.replace("Open ", ""), { waitUntil: "commit" });
        await page.getByRole("button", { name: "Confirm" }).click();
        await enter(page, "analysts");
        expect(await exited).toEqual([0, null]);
      } finally {
        login.kill();
      }
      expect(await etlog("datasets")).toContain(users);
      expect(await etlog("datasets"), "with a refresh token that was replaced").toContain(users);
      await etlog("logout");
      expect(await etlog("datasets")).toContain("needs a key");
    });
  });
}

test("a person in no group is told so", async ({ page, company }) => {
  await signIn(page, company.url, "visitors");
  await expect(page.getByRole("alert")).toContainText("in no group");
});

test("a contractor sees one schema, and no records", async ({ page, company }) => {
  await signIn(page, at(company, "lineage", { dataset: customers }), "contractors");
  await expect(page.getByRole("main")).toContainText("Outside your access");
  await expect(page.getByRole("main")).not.toContainText("users");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.goto(at(company, "rejects"));
  await expect(page.getByRole("alert")).toContainText("limited to a part of the log");
  await expect(page.getByRole("button", { name: "Sign in" })).toHaveCount(0);
});

test("an answer that no sign-in asked for is refused", async ({ page, company }) => {
  await page.goto(`${company.url}?code=made-up&state=made-up`);
  await expect(page.getByRole("alert")).toContainText("The sign-in failed");
  await expect(page).toHaveURL(company.url);
});
