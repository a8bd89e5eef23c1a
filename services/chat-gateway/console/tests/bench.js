// Prints each page's time to usable, with 10,000 users and a user of 10,000 turns.
//
//   node tests/bench.js PATH_OF_KEEPSAKE FOLDER [load]
//
// The store in FOLDER is filled on the first run. With `load`, nothing is measured.

import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isSettled, launchChromium, signedIn, startDev } from "./server.js";

const [USERS, TURNS, MEMORIES, RUNS] = [10_000, 10_000, 1000, 3];
const SUBJECTS = [
  "sailing",
  "the garden",
  "a tax form",
  "my sister",
  "the marathon",
  "a recipe",
  "the piano",
];
const sentence = (n) =>
  `Note ${n}: we talked about ${SUBJECTS[n % SUBJECTS.length]}, and what to try next.`;
const range = (length, make) => Array.from({ length }, (_, n) => make(n));

async function fill({ call }) {
  let next = 0;
  const addUsers = async () => {
    while (next < USERS) {
      const userId = `user-${next}`;
      await call("capture", {
        userId,
        sessionId: "one",
        requestId: "hello",
        turns: [{ role: "user", text: `Hello ${next++}` }],
      });
    }
  };
  await Promise.all(range(8, addUsers));
  // Half of the turns are in sessions of 50, and half in one.
  for (let n = 0; n < TURNS; n += 50) {
    const turns = range(50, (at) => ({
      role: at % 2 ? "assistant" : "user",
      text: sentence(n + at),
    }));
    await call("capture", {
      userId: "heavy",
      sessionId: `session-${Math.min(n, TURNS / 2)}`,
      requestId: `from-${n}`,
      turns,
    });
  }
  const records = range(MEMORIES, (n) => {
    const saidAt = new Date(Date.now() - (MEMORIES - n) * 3e7).toISOString();
    return {
      memory: { id: crypto.randomUUID(), text: sentence(n), saidAt, category: SUBJECTS[n % 7] },
    };
  });
  await call("import", { userId: "heavy", records });
}

/** Runs in the page, and gives the time from `start` to the first frame with all of its content. */
async function timeToUsable(isSettled, start) {
  do await new Promise(requestAnimationFrame);
  while (!isSettled());
  await new Promise((painted) => setTimeout(painted));
  if (document.querySelector("[role=alert]")) throw new Error(document.body.textContent);
  return performance.now() - start;
}

const median = (times) => Math.round(times.sort((a, b) => a - b)[times.length >> 1]);

async function measure({ url, key }) {
  const browser = await launchChromium();
  const page = await (await signedIn(browser, key)).newPage();
  await page.addInitScript(`window.usable = (start) => (${timeToUsable})(${isSettled}, start);
    window.loaded = usable(0)`);
  async function open(address) {
    await page.goto("about:blank");
    await page.goto(`${url}#/${address}`, { waitUntil: "commit" });
    return page.evaluate(() => window.loaded);
  }
  const follow = (address) =>
    page.evaluate(async (address) => {
      const start = performance.now();
      location.hash = `#/${address}`;
      await new Promise((changed) => addEventListener("hashchange", changed));
      return window.usable(start);
    }, address);

  console.log(`First visit, nothing cached: ${Math.round(await open("users"))} ms`);
  console.log(
    `First look at the user, whose index is then loaded: ${Math.round(await follow("users/heavy"))} ms`,
  );
  const tabs = [
    "profile",
    "memories",
    "memories?q=sailing",
    "timeline",
    "sessions",
    "documents",
    "state",
  ];
  const table = {};
  for (const address of [
    "users",
    "users?q=77",
    ...tabs.map((tab) => `users/heavy/${tab}`),
    `playground?user=heavy&session=session-${TURNS / 2}`,
    "operations",
    "operations/keys",
  ]) {
    const [opened, followed] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      opened.push(await open(address));
      await follow("nowhere");
      followed.push(await follow(address));
    }
    table[address] = { "page load, ms": median(opened), "by a link, ms": median(followed) };
  }
  console.table(table);
  await browser.close();
}

const [program, folder, only] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
const dev = await startDev(program, folder);
if (!(await dev.call("get-user", { userId: "heavy" })).user?.memories) await fill(dev);
for (let queue = { queued: 1 }; queue.queued + (queue.running ?? 0) > 0; await sleep(500)) {
  queue = await dev.call("get-queue", {});
}
if (only !== "load") await measure(dev);
await dev.stop();
