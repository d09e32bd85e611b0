// Answers say all that the command line does, and can be copied.
import { expect } from "@playwright/test";
import { copied, steps } from "../page";
import { at, customers, mailing, users } from "../service";
import { hop, own, relation, table, test } from "./shared";

test("a sum is followed through SQL, from a form, to its expression and its lines", async ({ page, shared }) => {
  const [file, schema] = [`s3://${own("b")}/items.csv`, own("s")];
  const ids = Array.from({ length: 30 }, (_, i) => i);
  const code = `create table ${schema}.totals as select order_id, sum(price * 1.2) as total from ${schema}.items where paid group by order_id`;
  await shared.log([
    hop("file", "items", {
      source: { uri: file, header: "order_id,item,price,paid" },
      columns: { order_id: [1], item: [2], price: [3], paid: [4] },
      each: { source: { line: "2-31" }, target: { row: { order_id: ids.map((i) => i % 2), item: ids } } },
    }),
    { timestamp: "2024-03-04T03:00:00Z", script: { uri: `${own("jobs")}/totals.sql`, code }, database: "postgres://dw:5432/dw" },
  ]);
  await page.goto(at(shared, "why", { dataset: table("totals"), column: "total" }));
  await page.getByRole("textbox", { name: "order_id", exact: true }).fill("1");
  await page.keyboard.press("Enter");
  await expect(steps(page)).toHaveText([
    /order_id=1 · total.*Computed as sum\(price \* 1.2\).*Steered by .*items \(.*paid/,
    /by matching columns.*15 records/,
    /15 records · line 3, 5, 7, … · price/,
  ]);
  await expect(page.getByText("Precision ends")).toHaveCount(0);

  const text = await copied(page);
  expect(text).toMatch(/^ {2}Computed as sum\(price \* 1.2\)$/m);
  expect(text).toContain(`\n      ${file} 15 records`);
  expect(text.endsWith(page.url())).toBe(true);

  await page.getByRole("link", { name: "List them" }).first().click();
  await expect(steps(page)).toHaveCount(31);
  await page.getByText("The query to look these rows up").first().click();
  await expect(page.locator("pre")).toContainText(`SELECT * FROM "${schema}"."items" WHERE "item" = '`);
});

test("a model that was only declared shows its expression too", async ({ page, shared }) => {
  const code = `create table ${own("s")}.nets as with n as (select gross - tax as net from ${own("s")}.sales) select * from n`;
  await shared.log([
    { timestamp: "2024-03-04", hop: "declared", script: { uri: own("nets") + ".sql", code }, database: "postgres://dw:5432/dw" },
  ]);
  await page.goto(at(shared, "why", { dataset: table("nets"), column: "net" }));
  await expect(steps(page).first()).toContainText(/Declared by.*Computed as gross - tax$/);
});

test("an impact tells steps of one name apart, ends with its dashboards, and is copied whole", async ({ page, shared }) => {
  const [bad, board] = [`${own("jobs")}/load/main.py`, `https://bi.example.com/${own("revenue")}`];
  const readers = Array.from({ length: 14 }, (_, i) => `m${i}`);
  await shared.log([
    hop("a", "b", { script: { uri: bad, version: "v2" } }),
    ...readers.map((to) => hop("b", to, { script: { uri: `${own("jobs")}/${to}/main.py` } })),
    hop("m0", "board", { hop: "declared", target: { type: "dashboard", dataset: board } }),
  ]);
  await page.goto(at(shared, "impact", { script: bad }));
  await expect(page.getByRole("region", { name: "Dashboards" })).toContainText(board);
  await expect(page.getByRole("region", { name: "Rerun" })).toContainText(`${own("jobs")}/m13/main.py`);
  const lines = (await copied(page)).split("\n");
  expect(lines).toEqual(expect.arrayContaining([`1. ${bad}`, ...readers.map((name) => `- ${table(name)}`)]));
});

test("a lit path says where its precision ends", async ({ page, shared }) => {
  await page.goto(at(shared, "lineage", { dataset: users, column: "email" }));
  await expect(page.getByRole("list", { name: "Legend" })).toContainText("precision ends here");
  const text = await copied(page);
  expect(text).toMatch(/^- sftp:.* → .*2024-03-05.csv country, by .*fetch.sh 5d10e44; precision ends here$/m);
  expect(text).toContain(`${customers} contact → ${mailing} to`);
});

test("a failed write is marked, with the last good one", async ({ page, shared }) => {
  const write = (timestamp: string, rest: object) =>
    hop("a", "b", { timestamp, target: relation("b", { row: { id: 1 } }), ...rest });
  await shared.log([write("2024-03-04T02:00:00Z", {}), write("2024-03-05T02:00:00Z", { hop: "failed" })]);
  await page.goto(at(shared, "why", { dataset: table("b"), row: '{"id":1}' }));
  await expect(steps(page).first()).toContainText(/perhaps in part.*03-05.*failed.*The last good write was by.*03-04/);
  await page.getByRole("navigation").getByRole("link", { name: "History" }).click();
  await expect(page.locator("tbody .status")).toHaveText(["failed"]);
});
