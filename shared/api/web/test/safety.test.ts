import { expect, type Page } from "@playwright/test";
import axe from "axe-core";
import { at, customers, test, users, type Service } from "./service";

type View = [path: string, params?: Record<string, string>];

/** Shows each view afresh, once all its answers are in. */
async function* tour(page: Page, service: Service, views: View[]) {
  for (const [view, params] of views) {
    await page.goto("about:blank");
    await page.goto(at(service, view, params));
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await expect(page.getByText("Loading…")).toHaveCount(0);
    for (const summary of await page.locator("summary").all()) await summary.dispatchEvent("click");
    yield view;
  }
}

test("markup and javascript: URIs stay text", async ({ page, empty }) => {
  const markup = (field: string) => `<img src=x onerror=alert(1)>"'${field}`;
  const [dataset, uri, run, version, column] = [
    markup("dataset"),
    "javascript:alert(1)",
    markup("run"),
    markup("version"),
    markup("column"),
  ];
  const row = { [markup("key")]: markup("id") };
  const store = (dataset: string) => ({ type: "relational", dataset, row, column, value: markup("value") });
  await empty.log([
    {
      run,
      action: markup("action"),
      script: { uri, version, code: markup("code") },
      source: store(uri),
      target: store(dataset),
      column_types: [{ name: column, type: markup("type") }],
    },
    {
      script: { uri: " JavaScript://https://x/%0aalert(1)" },
      source: store(dataset),
      target: { type: markup("type"), dataset: "data:text/html,<script>alert(1)</script>" },
    },
    { script: { uri }, source: [], target: { dataset, line: markup("line") } },
  ]);

  const cell = { dataset, row: JSON.stringify(row), column };
  const views: View[] = [
    [""],
    ["lineage", { dataset, column }],
    ["columns", { dataset }],
    ["records", { dataset }],
    ["history", cell],
    ["why", cell],
    ["follow", cell],
    ["about", { dataset }],
    ["impact"],
    ["impact", { script: uri, version }],
    ["runs"],
    ["runs", { run }],
    ["rejects"],
  ];
  for await (const view of tour(page, empty, views)) {
    await expect(page.getByRole("main"), view).toContainText("<img src=x onerror=alert(1)>");
    await expect(page.getByRole("alert"), view).toHaveCount(0);
    await expect(page.locator("main :is(img, script, [onerror])"), view).toHaveCount(0);
    await expect(page.locator("a[href]:not([href^='#/'])"), view).toHaveCount(0);
  }
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`every view is accessible and fits a phone, in ${colorScheme}`, async ({ page, demo }) => {
    demo.etlog("ingest", "--format", "openlineage", "events/openlineage/nightly.jsonl");
    await demo.log("[{}]");
    await page.emulateMedia({ colorScheme });
    const cell = { dataset: customers, row: '{"customer_id":38}', column: "segment" };
    const views: View[] = [
      [""],
      ["lineage", { dataset: users, column: "plan", depth: "1", until: "2025-01-01" }],
      ["columns", { dataset: users }],
      ["records", { dataset: users, version: "e91" }],
      ["history", cell],
      ["why", cell],
      ["follow", cell],
      ["about", { dataset: users }],
      ["impact"],
      ["impact", { version: "e91" }],
      ["runs"],
      ["runs", { run: "fetch-2024-03-04" }],
      ["rejects"],
      ["api"],
    ];
    for await (const view of tour(page, demo, views)) {
      await page.evaluate(axe.source);
      const { violations } = (await page.evaluate("axe.run({ preload: false })")) as axe.AxeResults;
      expect
        .soft(
          violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
          view,
        )
        .toEqual([]);

      const size = page.viewportSize()!;
      await page.setViewportSize({ width: 390, height: 800 });
      expect.soft(await page.evaluate("document.documentElement.scrollWidth"), view).toBe(390);
      const cut = await page
        .locator(".table")
        .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length);
      expect.soft(cut, `tables that are cut off in ${view}`).toBe(0);
      await page.setViewportSize(size);
    }
  });
}
