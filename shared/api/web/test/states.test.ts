import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { expect } from "@playwright/test";
import { copied } from "./page";
import { at, sample, test, users } from "./service";

test("an empty log shows a command that fills it", async ({ page, empty }) => {
  await page.goto(empty.url);
  execFileSync("sh", ["-c", await page.locator("pre").innerText()], { env: { PATH: process.env.PATH }, stdio: "pipe" });
  await page.reload();
  await expect(page.getByRole("list", { name: "Datasets" }).getByRole("link")).toContainText([users, "s3://landing/users.csv"]);
});

test("a key is asked for, and stays out of URLs", async ({ page, locked }) => {
  locked.etlog("ingest", "events/pipeline.jsonl");
  const [reader, writer] = ["read", "write"].map((scope) => locked.etlog("keys", "create", "--scope", scope));
  const urls: string[] = [];
  page.on("request", (request) => urls.push(request.url(), page.url()));
  const enter = async (key: string) => {
    await page.getByLabel("Key", { exact: true }).fill(key);
    await page.keyboard.press("Enter");
  };

  await page.goto(at(locked, "records", { dataset: users }));
  await enter("wrong");
  await expect(page.getByRole("alert")).toContainText("unknown or was revoked");
  await enter(writer);
  await expect(page.getByRole("alert")).toContainText("has the scope write");
  await enter(` ${reader} `);
  await expect(page.getByRole("rowheader")).toHaveCount(6);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
  expect(urls.filter((url) => url.includes(reader) || url.includes(writer))).toEqual([]);

  await page.getByRole("button", { name: "Forget key" }).click();
  await expect(page.getByRole("heading", { name: "This log needs a key" })).toBeVisible();
});

test("a key is forgotten in every tab, and a wrong one is not kept", async ({ page, context, locked }) => {
  const enter = async (key: string) => {
    await page.getByLabel("Remember it").check();
    await page.getByLabel("Key", { exact: true }).fill(key);
    await page.keyboard.press("Enter");
  };
  await page.goto(locked.url);
  await enter("wrong");
  await expect(page.getByRole("alert")).toBeVisible();
  expect(await page.evaluate(() => localStorage.length)).toBe(0);

  await enter(locked.etlog("keys", "create", "--scope", "read"));
  const other = await context.newPage();
  await other.goto(locked.url);
  await other.getByRole("button", { name: "Forget key" }).click();
  for (const tab of [page, other]) await expect(tab.getByRole("heading", { name: "This log needs a key" })).toBeVisible();
});

test("it works under a prefix, even without the last slash", async ({ page, demo }) => {
  const stage = createServer((asked, reply) => {
    const path = /^\/prod(?:\/|$)(.*)/.exec(asked.url!)?.[1];
    if (path === undefined) return reply.writeHead(403).end();
    request(demo.url + path, { headers: asked.headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode!, answer.headers)),
    )
      .on("error", () => reply.destroy())
      .end();
  }).listen(0, "127.0.0.1");
  await once(stage, "listening");
  try {
    await page.goto(`http://127.0.0.1:${(stage.address() as AddressInfo).port}/prod#/runs`, { waitUntil: "commit" });
    await expect(page.getByRole("row")).toHaveCount(8);
  } finally {
    stage.close().closeAllConnections();
  }
});

test("64-bit keys and decimals keep their digits", async ({ page, empty }) => {
  const write = (id: string, value: string) =>
    `{"script":{"uri":"j"},"source":[],"target":{"dataset":"postgres://db/a.b.c","row":{"id":${id}},"column":"x","value":${value}}}`;
  await empty.log(
    write("9007199254740992", "1") + write("9007199254740993", "0.10000000000000000000010") + write("38.0", "1e400"),
  );
  await page.goto(at(empty, "records", { dataset: "postgres://db/a.b.c" }));
  await expect(page.getByRole("rowheader")).toHaveText(["id=38", "id=9007199254740992", "id=9007199254740993"]);
  await page.getByRole("link", { name: "id=9007199254740993" }).click();
  await expect(page.getByRole("textbox", { name: "id", exact: true })).toHaveValue("9007199254740993");
  await expect(page.getByRole("listitem")).toContainText("0.10000000000000000000010");
});

test("every type of store leads from its history to its explanation", async ({ page, empty }) => {
  for (const type of ["binary", "delimited", "document", "keyvalue", "mongodb", "relational", "spreadsheet", "text"]) {
    await empty.log(sample(`transactions/${type}.json`));
  }
  for (const { dataset } of JSON.parse(empty.etlog("datasets", "--json")).items) {
    if (JSON.parse(empty.etlog("history", dataset, "--json")).items.length === 0) continue;
    await page.goto(at(empty, "history", { dataset }));
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(dataset);
    const part = page.getByRole("cell").nth(2).getByRole("link").last();
    const name = await part.innerText();
    await part.click();
    const first = page.getByRole("list", { name: "Last writes" }).getByRole("listitem").first();
    await expect(first).toContainText("Last written by");
    // The form asks the same question again.
    const asked = await first.innerText();
    await page.getByRole("button", { name: "Explain" }).click();
    await expect(first, `${dataset} ${name}`).toHaveText(asked, { useInnerText: true });
  }
});

test("events without datasets leave their runs", async ({ page, empty }) => {
  await empty.log(
    [{ eventType: "COMPLETE", run: { runId: "r1" }, job: { namespace: "etl", name: "tidy" } }],
    "api/v1/lineage/batch",
  );
  await page.goto(empty.url);
  await expect(page.getByRole("region", { name: "Recent runs" })).toContainText("tidy");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Datasets");
});

test("a reject shows its fault, and keeps its first time when it is mended", async ({ page, empty }) => {
  const target = [
    { dataset: "s3://b/t.csv", line: 1 },
    { dataset: "s3://b/t.csv", line: -7 },
  ];
  await empty.log([{ script: { uri: "j" }, source: [], target }], "v1/transactions?timestamp=2024-03-04T02:00:00Z");
  await page.goto(at(empty, "rejects"));
  await expect(page.locator("pre mark")).toHaveText("-7");
  const [saved] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Download" }).click()]);
  const text = readFileSync(await saved.path(), "utf8");
  expect(await copied(page, "Copy")).toBe(text);
  await empty.log(text.replace("-7", "7"));
  expect(empty.etlog("history", "s3://b/t.csv")).toContain("2024-03-04T02:00:00Z");
});

test("the API's page has commands that run, and shows the route that is picked", async ({ page, empty }) => {
  await page.goto(at(empty, "api"));
  for (const route of ["post /v1/transactions", "post /api/v1/lineage", "get /v1/why"]) {
    await page.getByRole("link", { name: route, exact: true }).click();
    await expect(page.getByRole("heading", { name: route })).toBeInViewport();
    const command = `${await page.locator("pre").innerText()} --fail`;
    execFileSync("sh", ["-c", command], { env: { PATH: process.env.PATH }, stdio: "pipe" });
  }
  await page.goto(at(empty, "api", { type: "Store" }));
  await expect(page.getByRole("rowheader").first()).toBeVisible();
  await expect(page.locator("td:empty")).toHaveCount(0);
});

test("runs show their status and SQL, and rejects their reasons", async ({ page, empty }) => {
  empty.etlog("ingest", "--format", "openlineage", "events/openlineage/nightly.jsonl");
  await empty.log([{ script: { uri: "j" }, source: [], target: { dataset: "s3://b/t.csv", line: 0 } }]);
  await page.goto(empty.url);
  await page.getByRole("region", { name: "Recent runs" }).getByRole("listitem").first().click();
  await expect(page.getByRole("heading", { level: 2 })).toContainText(["complete"]);
  await expect(page.locator("pre")).toContainText(/select/i);
  await page.getByRole("link", { name: "See its impact" }).click();
  await expect(page.getByRole("region", { name: "Written" }).getByRole("listitem")).toHaveCount(1);

  await page.getByRole("link", { name: "Rejects" }).click();
  await expect(page.getByRole("heading", { level: 2 })).toContainText(["target.line"]);
});

test("mistakes and faults say what to do", async ({ page, demo }) => {
  await page.goto(at(demo, "why", { dataset: "postgres://db/app.public.user" }));
  await page.getByRole("alert").getByRole("link", { name: users }).click();
  await expect(page.getByRole("list", { name: "Last writes" })).toBeVisible();

  await page.getByLabel("As of").fill("2024-02-30");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("As of")).toHaveJSProperty("validity.valid", false);
  expect(page.url()).not.toContain("until=");

  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(
    "**/v1/runs*",
    async (route) => {
      await released;
      await route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" });
    },
    { times: 1 },
  );
  await page.getByRole("link", { name: "Runs" }).click();
  await expect(page.getByRole("status")).toHaveText("Loading…");
  release();
  await expect(page.getByRole("alert")).toContainText("status 502");
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("row")).toHaveCount(8);
});

test("an answer that is not whole says so", async ({ page, demo }) => {
  await page.route(/v1\/why/, (route) => route.continue({ url: `${route.request().url()}&depth=1` }));
  await page.goto(at(demo, "why", { dataset: users, row: '{"id":38}', column: "email" }));
  await expect(page.getByRole("note")).toContainText("not whole");
  await expect(page.getByText("The log begins here")).toHaveCount(0);
});

test("expired detail is said to be missing", async ({ page, demo }) => {
  demo.etlog("retention", "90d", "--yes");
  for (const view of ["records", "why", "history"]) {
    await page.goto(at(demo, view, view === "why" ? { dataset: users, row: '{"id":38}' } : { dataset: users }));
    await expect(page).toHaveTitle(new RegExp(view, "i"));
    await expect(page.getByRole("note").last()).toContainText("before 2024-03-05");
  }
  await expect(page.getByRole("row").nth(1)).toContainText("records that have expired");
  await page.getByRole("link", { name: "Lineage" }).click();
  await expect(page.getByRole("region", { name: "Write activity" })).toContainText("not all counted");
});
