// The three jobs that the explorer is for, each from the first page.
import { expect, type Page } from "@playwright/test";
import { customers, mailing, users } from "../service";
import { deployment, test as base } from "./shared";

const test = base.extend<{ home: Page }>({
  home: async ({ page, shared }, use) => {
    await page.goto(shared.url);
    if (deployment) {
      const { readKey } = deployment;
      page.on("request", (request) => expect(request.url()).not.toContain(readKey));
      await page.getByLabel("Key", { exact: true }).fill(readKey);
      await page.getByRole("button", { name: "Open the log" }).click();
    }
    await use(page);
  },
});

test.use({ signedIn: false });

async function open(page: Page, words: string, tab: string) {
  await page.getByLabel("Search datasets").fill(words);
  const found = page.getByRole("list", { name: "Datasets" }).getByRole("link");
  await expect(found).toHaveCount(1);
  await found.click();
  await page.getByRole("link", { name: tab, exact: true }).click();
}

test("explain a wrong cell", async ({ home: page }) => {
  await open(page, "mart customers", "Why");
  await page.getByRole("textbox", { name: "customer_id", exact: true }).fill("38");
  await page.getByRole("combobox", { name: "Column" }).selectOption("contact");
  await page.getByRole("button", { name: "Explain" }).click();

  const steps = page.getByRole("list", { name: "Last writes" }).getByRole("listitem");
  await expect(steps).toHaveText([
    /dw.mart.customers.*customer_id=38 · contact.*customers.sql 0c4d7b1 at 2024-03-05 03:00:01/,
    /app.public.users.*id=38 · email.*"GB".*load_users.py e91b04d at 2024-03-05 02:00:01.*update.*In run load-users-2024-03-05$/,
    /2024-03-05.csv.*line 3 · country \(column 3\).*fetch.sh 5d10e44.*Precision ends here/,
    /crm.example.com.*The log begins here/,
  ]);
  await expect(page.getByRole("link", { name: "e91b04d" })).toHaveAttribute(
    "href",
    "https://git.example.com/data/jobs/load_users.py",
  );

  // The day before, it was right.
  await page.getByLabel("As of").fill("2024-03-05");
  await page.keyboard.press("Enter");
  await expect(steps.nth(1)).toContainText(/"user38@example.com".*a32f87c/);
  await page.reload();
  await expect(steps.nth(2)).toContainText("line 5 · email (column 4)");
  await page.goBack();
  await expect(steps.nth(1)).toContainText('"GB"');
  await expect(page.getByLabel("As of")).toHaveValue("");
});

test("assess a bad version", async ({ home: page }) => {
  await page.getByRole("link", { name: "Impact" }).click();
  await page.getByLabel("Search scripts and versions").fill("load_users");
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("link", { name: "e91b04d" }).click();

  const items = (name: string) => page.getByRole("region", { name, exact: true }).getByRole("listitem");
  await expect(items("Written")).toContainText([users]);
  await expect(items("Affected")).toHaveText([customers]);
  await expect(items("Not yet affected")).toContainText([mailing]);
  await expect(items("Rerun, in this order")).toHaveText([
    /^load_users.py openFix it first: version e91b04d holds the fault.$/,
    "customers.sql 0c4d7b1",
  ]);

  await page.getByRole("link", { name: "Records that it wrote" }).click();
  await expect(page.getByRole("rowheader")).toHaveText(["id=36", "id=38"]);
});

test("follow a customer's row downstream", async ({ home: page }) => {
  await open(page, "db:5432 public.users", "Downstream");
  await page.getByRole("textbox", { name: "id", exact: true }).fill("38");
  await page.keyboard.press("Enter");

  await expect(page.getByRole("row")).toHaveText([
    /^Dataset/,
    /dw.mart.customers.*customer_id=38.*contact.*customer_id.*segment.*customers.sql 0c4d7b1.*2024-03-05 03:00:01/,
    /mailing.csv.*to.*campaign.*Precision ends here.*export_mailing.py/,
  ]);
  await page.getByRole("group", { name: customers }).getByRole("link", { name: "contact" }).click();
  await expect(page.getByRole("textbox", { name: "customer_id", exact: true })).toHaveValue("38");
  await expect(page.getByRole("list", { name: "Last writes" })).toContainText('"GB"');
});
