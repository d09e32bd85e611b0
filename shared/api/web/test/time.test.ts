import { expect } from "@playwright/test";
import { wide, wideTable } from "./logs";
import { at, test, users } from "./service";

test("the lists of datasets and versions end at the time in the address", async ({ page, demo }) => {
  await page.goto(demo.url);
  const datasets = page.getByRole("list", { name: "Datasets" }).getByRole("link");
  await expect(datasets).toHaveCount(6);
  await page.getByLabel("As of").fill("2024-03-04 02:30");
  await page.keyboard.press("Enter");
  await expect(datasets).toContainText([users, "s3://landing/users/2024-03-04.csv", "crm.example.com"]);
  await expect(datasets).toHaveCount(3);
  expect(page.url()).toBe(`${demo.url}#/?until=2024-03-04T02:30:00Z`);

  await page.getByRole("link", { name: "Impact" }).click();
  await expect(page.getByRole("row")).toHaveText([/^Script/, /fetch.sh5d10e44.*03-04.csv$/, /load_users.pya32f87cpostgres/]);

  await page.goto(at(demo, "", { until: "2024-03-04" }));
  await expect(page.getByText("No dataset was logged by then.")).toBeVisible();
});

test("a run that ended later is still running", async ({ page, empty }) => {
  empty.etlog("ingest", "--format", "openlineage", "events/openlineage/nightly.jsonl");
  await page.goto(at(empty, "", { until: "2024-03-04T04:02:31Z" }));
  await expect(page.getByRole("region", { name: "Recent runs" }).getByRole("listitem")).toHaveText([/complete$/, /running$/]);
  await page.getByRole("link", { name: "All runs" }).click();
  await page.getByRole("link", { name: "running", exact: true }).click();
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("link", { name: /000000000001/ }).click();
  const parent = page.locator("section").first();
  await expect(parent).toContainText("running");
  await expect(parent).not.toContainText("Ended");
  await page.getByRole("link", { name: "Back to now" }).click();
  await expect(parent).toContainText(/complete.*Ended2024-03-04 04:02:31/);
});

test("rejects end at the time in the address", async ({ page, empty }) => {
  await empty.log("{broken");
  const { id } = JSON.parse(empty.etlog("rejects", "--json")).items[0];
  await page.goto(at(empty, "", { until: "2020-01-01" }));
  await expect(page.getByRole("region", { name: "Recent rejects" })).toContainText("Nothing was rejected by then.");
  await page.getByRole("link", { name: "All rejects" }).click();
  await expect(page.getByRole("main")).toContainText(/Mend it.*Nothing was rejected by then/);
  await page.goto(at(empty, "rejects", { id, until: "2020-01-01" }));
  await expect(page.getByText("It was not received by then.")).toBeVisible();
  await page.getByRole("link", { name: "Back to now" }).click();
  await expect(page.locator("pre")).toHaveText("{broken");
});

test("what has no time says so", async ({ page, empty }) => {
  await empty.log(wideTable());
  await page.goto(at(empty, "columns", { dataset: wide, until: "2020-01-01" }));
  await expect(page.getByRole("note")).toContainText("does not apply to columns with a declared type");
  await page.goto(at(empty, "impact", { script: "widen.sql", until: "2020-01-01" }));
  await expect(page.getByRole("note")).toContainText("followed up to the present");
  await expect(page.getByText("It wrote nothing by then.")).toBeVisible();
});
