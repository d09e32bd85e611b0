import { model, warehouse } from "./logs";
import { at, test } from "./service";

for (const datasets of [5, 500, 2000]) {
  test(`a graph of ${datasets} datasets`, async ({ browser, empty }) => {
    await empty.log(warehouse(datasets));
    const times = [];
    for (let round = 0; round < 7; round++) {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 } }); // with an empty cache
      await page.goto(at(empty, "lineage", { dataset: model(0), depth: "all" }), { waitUntil: "commit" });
      // From the start of navigation until the frame after the one that has every box.
      const time = await page.evaluate(async (count) => {
        while (document.querySelectorAll(".box").length < count) await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        return performance.now();
      }, datasets);
      times.push(Math.round(time));
      await page.close();
    }
    times.sort((a, b) => a - b);
    console.log(`${datasets} datasets: median ${times[3]} ms, from ${times[0]} to ${times[6]}`);
  });
}
