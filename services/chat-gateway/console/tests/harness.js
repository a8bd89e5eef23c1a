// Two servers, one with the fake model and one with none, and a tab for each test.
// tests/e2e/console.rs starts the fake, and sets the variables that are read here.

import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import axe from "axe-core";
import { isSettled, launchChromium, signedIn, startDev } from "./server.js";

const { KEEPSAKE_PROGRAM, SCRATCH, MODEL_CONTROLS, MODEL_ENV } = process.env;
const start = (settings) =>
  startDev(KEEPSAKE_PROGRAM, mkdtempSync(join(SCRATCH, "dev")), {
    KEEPSAKE_QUERY_EMBED_TIMEOUT: "60s",
    ...settings,
  });

export const [dev, modelless, browser] = await Promise.all([
  // Memories form only when a test waits for them, or starts another session.
  start({
    ...Object.fromEntries(JSON.parse(MODEL_ENV)),
    KEEPSAKE_EXTRACT_IDLE: "1h",
    KEEPSAKE_JOB_ATTEMPTS: "1",
  }),
  start({}),
  launchChromium(),
]);
after(() => Promise.all([browser.close(), dev.stop(), modelless.stop()]));

const control = (path) => (body) => fetch(`${MODEL_CONTROLS}/${path}`, { method: "POST", body });

export const model = {
  willReply: control("reply"),
  willAnswerExtraction: control("extraction"),
  stallMidStream: control("stall"),
  heal: control("heal"),
  lastMessage: async () => (await fetch(`${MODEL_CONTROLS}/last-message`)).json(),
  /** The next extraction finds `text`, in the words `quote` of the first turn. */
  willLearn(text, quote) {
    const memory = {
      evidence: [{ turn: 1, quote }],
      text,
      type: "semantic",
      category: "other",
      importance: 0.5,
      standing: false,
      date: "",
      expires: "",
      relation: "new",
      targets: [],
    };
    return model.willAnswerExtraction(JSON.stringify({ memories: [memory], forget: [] }));
  },
};

/**
 * Opens a tab. The test fails if that logs anything but the `expected`, or asks another host.
 */
export async function visit(
  test,
  address,
  { server = dev, key = server.key, expected, ...options } = {},
) {
  const context = await signedIn(browser, key, {
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(60_000);
  const complaints = [];
  context.on(
    "console",
    (message) => expected?.test(message.text()) || complaints.push(message.text()),
  );
  context.on("weberror", (thrown) => complaints.push(thrown.error().stack));
  context.on(
    "dialog",
    (dialog) => complaints.push(`a script ran: ${dialog.message()}`) && dialog.dismiss(),
  );
  context.on(
    "request",
    (request) => request.url().startsWith(server.url) || complaints.push(request.url()),
  );
  test.after(async () => {
    await context.close();
    assert.deepEqual(complaints, []);
  });
  const page = await context.newPage();
  await page.goto(server.url + address);
  await settled(page);
  return page;
}

/** Two frames pass first, so that what a click or a new address set off has begun. */
export async function settled(page) {
  await page.evaluate(
    () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
  );
  await page.waitForFunction(isSettled);
}

export async function go(page, address) {
  await page.goto(new URL(address, page.url()).href);
  await settled(page);
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

export const row = (page, text) =>
  page.locator(".memory", { has: page.locator(".head", { hasText: text }) });

/** Expands a memory's row, and gives it. */
export async function expand(page, text) {
  await row(page, text).locator("[aria-expanded=false]").click();
  await row(page, text).locator(".detail").waitFor();
  return row(page, text);
}

export async function say(page, message) {
  await page.getByLabel("Message").fill(message);
  await page.keyboard.press("Enter");
}

/** axe-core finds nothing serious, and nothing is wider than the window. */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations, passes, overflow } = await page.evaluate(async () => {
    for (const animation of document.getAnimations()) animation.cancel();
    const { violations, passes } = await window.axe.run({
      preload: false,
      resultTypes: ["violations"],
    });
    return {
      violations,
      passes: passes.length,
      overflow: document.documentElement.scrollWidth - innerWidth,
    };
  });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  assert.deepEqual(found, [], page.url());
  assert.ok(passes > 0 && overflow <= 0, `${page.url()} is ${overflow} px too wide`);
}
