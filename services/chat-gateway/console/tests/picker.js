import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { test } from "node:test";
import { assertAccessible, button, dev, go, model, row, say, settled, visit } from "./harness.js";

const FIVE = [
  "Has a beagle called Marzipan",
  "Plays the oboe",
  "Grows tomatoes",
  "Drives a van",
  "Knits socks",
];
const statements = (page) => page.locator(".memory .head .statement").allTextContents();

test("the model receives exactly the five ticked memories, as previewed", async (t) => {
  const userId = "o'picker";
  for (const text of [...FIVE, "Keeps hens", "Sails on Sundays"])
    await dev.remember({ userId, text });
  const page = await visit(t, `#/users/${userId}/memories`);
  for (const text of FIVE) await page.getByLabel(`Give to the model: ${text}`).check();
  await page.getByLabel("Memory block").getByText(FIVE[4]).waitFor();
  const previewed = await page.getByLabel("Memory block").textContent();
  const tokens = await page.locator(".preview").getByRole("status").textContent();
  assert.deepEqual(previewed.match(/(?<=^- \[.*\] ).*/gm), FIVE);

  await page.waitForURL(/ids=([^,]+,){4}/);
  const shared = await visit(t, new URL(page.url()).hash);
  assert.equal(await shared.getByLabel("Memory block").textContent(), previewed);
  await shared.close();

  await button(page, "Copy as a call").click();
  await page.getByRole("radio", { name: "Recall" }).check();
  await assertAccessible(page);
  await button(page, "Copy").click();
  await button(page, "Copied").waitFor();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  const env = { PATH: process.env.PATH, KEEPSAKE_API_KEY: dev.key };
  assert.equal(JSON.parse(execSync(command, { env, stdio: "pipe" })).context, previewed);
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Send to playground" }).click();
  await say(page, "Do I keep hens, or sail?");
  await page.getByRole("button", { name: "5 recalled" }).getByText(tokens).waitFor();
  const received = await model.lastMessage();
  assert.deepEqual(received.match(/<keepsake_memory>.*<\/keepsake_memory>/gs), [previewed]);
  assert.doesNotMatch(received, /Keeps hens|Sails on/);
});

test("search goes by meaning as one types, and chips narrow it", async (t) => {
  const userId = "searcher";
  await dev.remember({ userId, text: FIVE[0], category: "pets" });
  await dev.remember({ userId, text: "Ran a marathon", type: "episodic", category: "sport" });
  await dev.remember({ userId, text: "Needs a nudge to stretch", agentId: "coach", private: true });
  const shared = await dev.remember({ projectWide: true, text: "The shop opens at nine" });
  t.after(() => dev.call("forget", { projectWide: true, memoryId: shared.id }));
  const page = await visit(t, "#/users");
  await page.keyboard.press("/");
  await page.keyboard.type("ARCH");
  await page.getByRole("link", { name: "o'picker" }).waitFor({ state: "detached" });
  await page.getByRole("link", { name: userId }).press("Enter");
  await page.getByRole("link", { name: "Memories" }).press("Enter");
  await settled(page);

  await page.keyboard.press("/");
  await page.keyboard.type("my dog's name");
  await page.locator(".memory:first-child:has(.score)", { hasText: FIVE[0] }).waitFor();
  await page.getByRole("searchbox").clear();
  for (const [chip, shown] of [
    ["Episodic", "Ran a marathon"],
    ["pets", FIVE[0]],
    ["coach", "Needs a nudge to stretch"],
    ["Project", shared.text],
  ]) {
    await button(page, chip).click();
    await settled(page);
    assert.deepEqual(await statements(page), [shown]);
    await row(page, shown).getByRole("checkbox").press("Space");
    await page.getByLabel("Memory block").getByText(shown).waitFor();
    await button(page, chip).click();
  }
  await page.getByText("4 ticked").first().waitFor();
});

test("a long list grows by pages, and a link's stale tick is dropped", async (t) => {
  const userId = "pager";
  const records = Array.from({ length: 70 }, (_, n) => ({
    memory: {
      id: `00000000-0000-4000-8000-${1e11 + n}`,
      text: `Fact ${n}`,
      saidAt: "2026-01-01T00:00:00Z",
    },
  }));
  await dev.call("import", { userId, records });
  const [gone, kept] = records.map(({ memory }) => memory.id);
  await dev.call("archive-memory", { userId, memoryId: gone });
  const page = await visit(t, "", { expected: /status of 404/ });
  await go(page, `#/users/pager/memories?ids=${gone},${kept}`);
  await page.getByLabel("Memory block").getByText("Fact 1").waitFor();
  for (const length of [60, 69]) {
    await button(page, "Show more").click();
    await settled(page);
    assert.equal(new Set(await statements(page)).size, length);
  }
  assert.equal(await button(page, "Show more").count(), 0);
});
