// Drives a report of `ringlab bench` in Chromium. REPORT is the path of its index.html.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

assert.ok(process.env.REPORT, "set REPORT to the index.html of `ringlab bench --quick`");
const reportUrl = pathToFileURL(process.env.REPORT).href;
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

/**
 * Defines a test on a new page, which fails on any console error or network request.
 * @param {string} name
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: import("playwright-core").Page, table: import("playwright-core").Locator) => Promise<void>} run
 */
function testPage(name, options, run) {
  test(name, async () => {
    const permissions = ["clipboard-read", "clipboard-write"];
    const page = await browser.newPage({ permissions, ...options });
    /** @type {string[]} */
    const problems = [];
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
    await page.goto(reportUrl);
    await run(page, page.locator("form.interactive").first());
    assert.deepEqual(problems, []);
    await page.close();
  });
}

/** @param {import("playwright-core").Locator} table */
function listAlgorithms(table) {
  return table.locator("tr[data-tags]:visible th").allTextContents();
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} label
 */
async function isSeriesVisible(page, label) {
  return (await page.locator(`[data-series="${label}"]:visible`).count()) > 0;
}

testPage("the use cases fit the first screen", { viewport: { width: 1280, height: 800 } }, async (page) => {
  const box = await page.locator("table").first().boundingBox();
  assert.ok(box && box.y + box.height <= 800, JSON.stringify(box));
});

testPage("selecting a node count shows its rows", {}, async (_, table) => {
  const minimumRemap = table.locator(".reference:visible").last();
  assert.deepEqual((await listAlgorithms(table)).slice(0, 4), ["vnode", "jump", "rendezvous", "modulo"]);
  assert.match(await minimumRemap.innerText(), /0\.99%/);
  await table.getByRole("combobox").selectOption("10");
  assert.match(await minimumRemap.innerText(), /9\.1%/);
});

testPage("a requirement hides rows and their series", {}, async (page, table) => {
  assert.ok(await isSeriesVisible(page, "jump"));
  await table.getByLabel("weights").check();
  await table.getByLabel("replicas").check();
  assert.deepEqual(await listAlgorithms(table), ["vnode", "rendezvous", "slots (ours)"]);
  assert.equal(await table.locator(".reference:visible").count(), 2);
  assert.ok(!(await isSeriesVisible(page, "jump")));
});

testPage("the keyboard sorts a column both ways, and back", {}, async (page, table) => {
  const originalOrder = await listAlgorithms(table);
  const readValues = async () => {
    const cells = await table.locator("tr[data-tags]:visible td:nth-child(8)").all();
    return Promise.all(cells.map(async (cell) => Number(await cell.getAttribute("data-value"))));
  };
  const ascending = (await readValues()).toSorted((a, b) => a - b);
  await table.getByRole("button", { name: "memory" }).focus();
  await page.keyboard.press("Enter");
  assert.deepEqual(await readValues(), ascending);
  await page.keyboard.press("Space");
  assert.deepEqual(await readValues(), ascending.toReversed());
  assert.equal(await table.locator("tr:visible th").last().innerText(), "minimum remap");
  await page.keyboard.press("Enter");
  assert.deepEqual(await listAlgorithms(table), originalOrder);
});

testPage("a row's checkbox toggles its series and keeps the focus", {}, async (page, table) => {
  assert.ok(!(await isSeriesVisible(page, "maglev")));
  await table.getByRole("checkbox", { name: "maglev" }).focus();
  await page.keyboard.press("Space");
  assert.ok(await isSeriesVisible(page, "maglev"));
  await page.keyboard.press("Space");
  assert.ok(!(await isSeriesVisible(page, "maglev")));
});

testPage("a legend entry toggles its series", {}, async (page, table) => {
  await page.locator('[data-legend="maglev"]:visible text').first().click();
  assert.ok(await isSeriesVisible(page, "maglev"));
  assert.ok(await table.getByRole("checkbox", { name: "maglev" }).isChecked());
});

testPage("pointing at a marker shows its values", {}, async (page) => {
  await page.locator('[data-series="vnode"][aria-label]:visible').first().scrollIntoViewIfNeeded();
  await page.locator('[data-series="vnode"][aria-label]:visible polygon').first().hover({ force: true });
  assert.match(await page.getByRole("tooltip").innerText(), /vnode: [\d.]+% .*nodes: [\d,]+/);
});

testPage("the visible rows are copied as Markdown", {}, async (page, table) => {
  await table.getByLabel("weights").check();
  await table.getByRole("button", { name: "Copy" }).click();
  await table.getByText("Copied.").waitFor();
  const lines = (await page.evaluate(() => navigator.clipboard.readText())).trim().split("\n");
  assert.match(lines.slice(0, 2).join("\n"), /^\| algorithm \| std dev \|.*\n\| --- \| --: \|/);
  assert.deepEqual(
    lines.slice(2).map((line) => line.split("|")[1]?.trim()),
    [...(await listAlgorithms(table)), "sampling noise", "minimum remap"],
  );
});

testPage("the URL restores the selection", {}, async (page, table) => {
  await table.getByRole("combobox").selectOption("1,000");
  await table.getByRole("checkbox", { name: "vnode" }).uncheck();
  await table.getByLabel("arbitrary removal").check();
  await table.getByRole("button", { name: "latency" }).click();
  const [url, expectedText] = [page.url(), await table.innerText()];
  await page.goto(reportUrl);
  assert.notEqual(await table.innerText(), expectedText);
  await page.goto(url);
  assert.equal(await table.innerText(), expectedText);
  assert.ok(!(await isSeriesVisible(page, "vnode")) && (await isSeriesVisible(page, "rendezvous")));
});

testPage("invalid URL parameters are ignored", {}, async (page, table) => {
  const expectedText = await table.innerText();
  await page.goto(`${reportUrl}?table.group=7&table.filter=x&table.sort=99&table.series="]`);
  assert.equal(await table.innerText(), expectedText);
});

testPage("every link of the contents has a heading", {}, async (page) => {
  const links = await page.locator("nav a").all();
  assert.ok(links.length > 10);
  await Promise.all(
    links.map(async (link) => {
      const heading = page.locator(`[id="${(await link.getAttribute("href"))?.slice(1)}"]`);
      assert.equal(await heading.innerText(), await link.innerText());
    }),
  );
});

testPage("the page fits a phone", { viewport: { width: 375, height: 700 } }, async (page) => {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  assert.equal(await page.locator(".narrow:visible").count(), await page.locator("figure").count());
});

testPage("the page is complete without JavaScript", { javaScriptEnabled: false }, async (page, table) => {
  assert.equal(await table.locator("tr:visible").count(), await table.locator("tr").count());
  assert.equal(await table.locator(":is(input, select):visible").count(), 0);
  assert.ok(await isSeriesVisible(page, "maglev"));
});
