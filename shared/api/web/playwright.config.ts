import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
if (!executablePath) throw new Error("There is no chromium on PATH: install it, or name one in CHROMIUM.");

export default defineConfig({
  testDir: "test",
  outputDir: "../../../build/web",
  reporter: "list",
  workers: 1,
  forbidOnly: true,
  // These only bound a failure on a busy machine.
  timeout: 300_000,
  expect: { timeout: 30_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
    launchOptions: { executablePath, args: ["--disable-background-networking", "--disable-quic", "--disable-gpu"] },
  },
  projects: [
    { name: "test", testMatch: "*.test.ts" },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
});
