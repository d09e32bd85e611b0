// Long lists can be searched, and the page loses nothing that a person has done.
import { expect } from "@playwright/test";
import { box } from "../page";
import { at, users } from "../service";
import { hop, relation, table, test } from "./shared";

const rows = (count: number) => Array.from({ length: count }, (_, i) => i);

test("records come in the order of their keys, in few pages, and are found by a whole one", async ({ page, shared }) => {
  const row = { order: rows(600).map((i) => Math.floor(i / 2)), item: rows(600).map((i) => i % 2) };
  await shared.log([hop("a", "b", { each: { target: { row } } })]);
  await page.goto(at(shared, "records", { dataset: table("b") }));
  await expect(page.getByRole("rowheader").nth(10)).toHaveText("item=0, order=10");
  for (const count of [250, 600]) {
    await page.getByRole("button", { name: "Show more" }).click();
    await expect(page.locator("tbody tr")).toHaveCount(count);
  }
  await page.getByRole("textbox", { name: "order", exact: true }).fill("277");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText(/logged by "item","order"/);
  await page.getByRole("textbox", { name: "item", exact: true }).fill("1");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("rowheader")).toHaveText(["item=1, order=277"]);
});

test("history starts at any time, either way, and shows the row that was asked for", async ({ page, shared }) => {
  const target = rows(20).map((id) => relation("b", { row: { id } }));
  await shared.log(rows(9).map((day) => hop("a", "b", { timestamp: `2024-03-0${day + 1}T02:00:00Z`, target })));
  await page.goto(at(shared, "history", { dataset: table("b"), row: '{"id":17}' }));
  const first = page.locator("tbody tr").first();
  await expect(first).toContainText(/2024-03-09.*id=17/);
  await page.getByLabel("Before").fill("2024-03-05");
  await page.keyboard.press("Enter");
  await expect(first).toContainText("2024-03-04");
  await page.getByLabel("Order").selectOption("Oldest first");
  await expect(first).toContainText("2024-03-05");
});

test("Back returns to the same place in a list", async ({ page, shared }) => {
  await shared.log([hop("a", "b", { each: { target: { row: { id: rows(120) } } } })]);
  await page.goto(at(shared, "records", { dataset: table("b") }));
  await page.getByRole("button", { name: "Show more" }).click();
  const link = page.getByRole("link", { name: "id=110" });
  await link.scrollIntoViewIfNeeded();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await link.click();
  await expect(page.getByRole("heading", { level: 1 })).toBeInViewport();
  await page.goBack();
  await expect(link).toBeInViewport();
});

test("the column and the hops outlast a change of tab, and the focus one of hops", async ({ page, shared }) => {
  await page.goto(at(shared, "lineage", { dataset: users, column: "email" }));
  await page.getByRole("combobox").focus();
  await page.keyboard.press("ArrowDown");
  await expect(page).toHaveURL(/depth=1/);
  await expect(page.getByText("Loading…")).toHaveCount(0);
  await expect(page.getByRole("combobox")).toBeFocused();
  for (const name of ["Records", "Why", "Lineage"]) await page.getByRole("navigation").getByRole("link", { name }).click();
  await expect(page.getByRole("combobox")).toHaveValue("1");
  await expect(box(page, users).locator("[aria-current=true]")).toHaveText("email");
});

test("a page that fails keeps those before it, and a service that hangs is given up", async ({ page, shared }) => {
  await shared.log(Array.from({ length: 60 }, (_, id) => hop("a", "b", { target: relation("b", { row: { id } }) })));
  await page.clock.install();
  await page.goto(at(shared, "records", { dataset: table("b") }));
  await page.route(/cursor=/, (route) => route.abort());
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await expect(page.getByRole("rowheader")).toHaveCount(50);

  await page.route("**/v1/runs*", () => {});
  await Promise.all([page.waitForRequest("**/v1/runs*"), page.getByRole("link", { name: "Runs" }).click()]);
  await page.clock.runFor(36_000);
  await expect(page.getByRole("alert")).toContainText("did not answer in time");
});
