// The page must not show what is not so, nor lose what a person has done.
import { expect, type Page } from "@playwright/test";
import { at, customers, mailing, test, users } from "./service";

const box = (page: Page, name: string) => page.getByRole("group", { name, exact: true });
const table = (name: string) => `postgres://dw:5432/dw.mart.${name}`;
const relation = (name: string, rest: object = {}) => ({ type: "relational", dataset: table(name), ...rest });
const steps = (page: Page) => page.getByRole("list", { name: "Last writes" }).getByRole("listitem");

const hop = (from: string, to: string, rest: object = {}) => ({
  timestamp: "2024-03-04T02:00:00Z",
  script: { uri: `${from}_${to}.sql` },
  source: relation(from),
  target: relation(to),
  ...rest,
});

test("every upstream edge between the boxes that are shown is drawn", async ({ page, empty }) => {
  let seed = 7;
  const random = (below: number) => (seed = (seed * 48271) % 2147483647) % below;
  for (const round of [0, 1, 2]) {
    // Nothing leaves box 0, so all the others are upstream of it. They may form triangles and loops.
    const pairs = new Set(Array.from({ length: 16 }, (_, i) => `r${round}t${1 + random(8)} r${round}t${i < 2 ? 0 : random(9)}`));
    const edges = Array.from(pairs, (pair) => pair.split(" "));
    await empty.log(edges.map(([from, to]) => hop(from, to)));
    await page.goto(at(empty, "lineage", { dataset: table(`r${round}t0`), depth: "2" }));
    await expect(box(page, table(`r${round}t0`))).toBeVisible();
    await expect(page.getByText("Loading…")).toHaveCount(0);
    const shown = await page.locator(".box").evaluateAll((boxes) => boxes.map((one) => one.ariaLabel));
    await expect(page.locator("g .wire")).toHaveCount(
      edges.filter((ends) => ends.every((name) => shown.includes(table(name)))).length,
    );
  }
});

test("a column with many sources lights them all, and no badge adds nothing", async ({ page, demo }) => {
  const parts = Array.from({ length: 15 }, (_, i) => `part_${i}`);
  await demo.log([hop("parts", "sums", { columns: { total: parts } })]);
  await page.goto(at(demo, "lineage", { dataset: table("sums"), column: "total" }));
  await expect(box(page, table("parts")).locator("[aria-current=true]")).toHaveCount(15);

  await page.goto(at(demo, "lineage", { dataset: mailing, column: "to", depth: "1" }));
  await expect(box(page, users)).toBeVisible();
  await expect(box(page, customers).getByRole("link", { name: /more upstream/ })).toHaveCount(0);
});

test("a mistyped key or column is said to be unknown", async ({ page, demo }) => {
  for (const view of ["follow", "why", "history"]) {
    await page.goto(at(demo, view, { dataset: users, row: '{"id":"3o8"}' }));
    await expect(page).toHaveTitle(new RegExp(view === "follow" ? "Downstream" : view, "i"));
    await expect(page.getByRole("note").first()).toContainText(/No key is known as.*3o8/);
    await expect(page.getByText("Nothing has read this")).toHaveCount(0);
  }
  await page.goto(at(demo, "why", { dataset: users, row: '{"id":38}', column: "emial" }));
  await page.getByRole("note").getByRole("link", { name: "email" }).click();
  await expect(steps(page).first()).toContainText('"GB"');
});

test("asking again gives the new answer, and an old write is explained as of then", async ({ page, empty }) => {
  const write = (timestamp: string, value: string) =>
    hop("a", "b", { timestamp, target: relation("b", { row: { id: " 7 " }, column: "x", value }) });
  await empty.log([write("2024-03-04T02:00:00.5Z", "wrong")]);
  await page.goto(at(empty, "why", { dataset: table("b"), row: '{"id":" 7 "}', column: "x" }));
  await expect(steps(page).first()).toContainText("wrong");

  await empty.log([write("2024-03-04T02:00:00.6Z", "fixed")]);
  await page.getByRole("button", { name: "Explain" }).click(); // which must not trim the key
  await expect(steps(page).first()).toContainText("fixed");

  await page.getByRole("navigation").getByRole("link", { name: "History" }).click();
  await page.getByRole("row").last().getByRole("link", { name: "x", exact: true }).click();
  await expect(steps(page).first()).toContainText("wrong");
});

test("the time in the field is the time that counts", async ({ page, demo }) => {
  await page.goto(demo.url);
  const field = page.getByLabel("As of");
  for (const [typed, shown, until] of [
    ["2024-03-05", "2024-03-05 00:00:00", /until=2024-03-05/],
    ["soon", "2024-03-05 00:00:00", /until=2024-03-05/],
    ["now", "", /#\/$/],
  ] as const) {
    await field.fill(typed);
    await field.blur();
    await expect(field).toHaveValue(shown);
    await expect(page).toHaveURL(until);
  }
});

test("a parent run comes first, then its failed children", async ({ page, empty }) => {
  const id = (n: number) => `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
  const job = (n: number) => ({ namespace: "etl", name: `task${n}` });
  const event = (n: number) => ({
    eventType: n === 2 ? "FAIL" : "COMPLETE",
    eventTime: 1_709_510_400 + 60 * n,
    job: job(n),
    run: {
      runId: id(n),
      facets: {
        ...(n > 0 && { parent: { run: { runId: id(0) }, job: job(0) } }),
        ...(n === 2 && { errorMessage: { message: "the disk is full" } }),
      },
    },
  });
  await empty.log(Array.from({ length: 71 }, (_, n) => event(n)));
  await page.goto(empty.url);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Datasets");
  await page.goto(at(empty, "runs", { run: id(0) }));
  await expect(page.locator("section").nth(0)).toContainText("task0");
  await expect(page.locator("section").nth(1)).toContainText(/task2.*failed.*the disk is full/);
});

test("a year of daily files is one box", async ({ page, empty }) => {
  const days = Array.from({ length: 365 }, (_, i) => new Date(Date.UTC(2023, 0, 1 + i)).toISOString());
  await empty.log(
    days.map((timestamp) => hop("a", "b", { timestamp, source: { uri: `s3://landing/orders/${timestamp.slice(0, 10)}.csv` } })),
  );
  await page.goto(at(empty, "lineage", { dataset: table("b"), history: "1" }));
  await expect(box(page, "s3://landing/orders")).toContainText("365 files");
  await expect(page.locator(".box")).toHaveCount(2);
});

test("a dataset's page says who owns it, and what failed upstream", async ({ page, empty }) => {
  const name = (table: string, facets = {}) => ({ namespace: "postgres://dw:5432", name: `dw.mart.${table}`, facets });
  const event = (day: number, eventType: string, from: string, to: string) => ({
    eventType,
    eventTime: `2024-03-0${day}T02:00:00Z`,
    run: { runId: `${to}-${day}`, facets: eventType === "FAIL" ? { errorMessage: { message: "no such column" } } : {} },
    job: { namespace: "etl", name: to },
    inputs: [name(from)],
    outputs: [name(to, { ownership: { owners: [{ name: `team ${to}` }] } })],
  });
  await empty.log([event(1, "COMPLETE", "a", "b"), event(1, "COMPLETE", "b", "c"), event(2, "FAIL", "a", "b")]);
  await page.goto(at(empty, "about", { dataset: table("c") }));
  await expect(page.getByRole("region", { name: "Facts" })).toContainText("team c");
  await expect(page.getByRole("region", { name: "Problems" })).toContainText(/dw.mart.b failed.*no such column.*tell team b/);
});

test("a page that fails keeps those before it, and a service that hangs is given up", async ({ page, empty }) => {
  await empty.log(Array.from({ length: 60 }, (_, id) => hop("a", "b", { target: relation("b", { row: { id } }) })));
  await page.clock.install();
  await page.goto(at(empty, "records", { dataset: table("b") }));
  await page.route(/cursor=/, (route) => route.abort());
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await expect(page.getByRole("rowheader")).toHaveCount(50);

  await page.route("**/v1/runs*", () => {});
  await Promise.all([page.waitForRequest("**/v1/runs*"), page.getByRole("link", { name: "Runs" }).click()]);
  await page.clock.runFor(36_000);
  await expect(page.getByRole("alert")).toContainText("did not answer in time");
});
