import { expect, test } from "@playwright/test";
import { codeLink, instant } from "../src/text";

test("times are read as people type them, or not at all", () => {
  for (const [typed, read] of [
    [" 2024-03-05 ", "2024-03-05T00:00:00Z"],
    ["2024/03/05 2:30", "2024-03-05T02:30:00Z"],
    ["2024-03-05 02:30:01 UTC", "2024-03-05T02:30:01Z"],
    ["2024-03-05t00:30:01.123456789+0100", "2024-03-04T23:30:01.123456789Z"],
    ["2024-02-30", undefined],
    ["2024-13-01", undefined],
    ["2024-03-05 25:00", undefined],
    ["05/03/2024", undefined],
    ["", undefined],
  ]) {
    expect(instant(typed), typed).toBe(read);
  }
});

test("only web addresses link to code, at their commit where that is sure", () => {
  for (const [uri, version, link] of [
    ["https://git.example.com/o/r/blob/main/a.sql", "e91b04d", "https://git.example.com/o/r/blob/e91b04d/a.sql"],
    ["https://git.example.com/o/r/blob/main/a.sql", "v2", "https://git.example.com/o/r/blob/main/a.sql"],
    ["HTTP://git.example.com/a.sql", "e91b04d", "HTTP://git.example.com/a.sql"],
    ["javascript:alert(1)//https://a", "1", undefined],
    ["//git.example.com/a.sql", "1", undefined],
    ["jobs/a.sql", "1", undefined],
  ]) {
    expect(codeLink({ uri, version }), uri).toBe(link);
  }
});
