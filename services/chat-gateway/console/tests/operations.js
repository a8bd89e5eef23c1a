import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, button, dev, model, visit } from "./harness.js";

test("a failed job shows its cause and can be retried; plots and upkeep are shown", async (t) => {
  await model.willAnswerExtraction("not JSON");
  const turns = [{ role: "user", text: "I keep hens" }];
  await assert.rejects(
    dev.call("capture", { userId: "unlucky", sessionId: "one", turns, wait: true }),
    /JOB_DEAD/,
  );
  const page = await visit(t, "#/operations");
  await page.getByText("not the JSON asked for").waitFor();
  await page.getByRole("img", { name: /^Queue depth.*[1-9]\d* jobs finished/ }).waitFor();
  await page.getByRole("img", { name: /^Token use/ }).press("ArrowLeft");
  await page.locator("figcaption", { hasText: /: .*[1-9][\d,]* extract/ }).waitFor();
  await page.getByRole("progressbar", { name: "Re-embedding" }).waitFor();
  await assertAccessible(page);

  await model.willLearn("Keeps hens", "I keep hens");
  await button(page, "Retry").click();
  await page.getByText("No job has failed").waitFor();
  await button(page, "Run now").click();
  await button(page, "Run").click();
  await page.getByText(/\d+ memories read/).waitFor();
});

test("a key is made, shown once, rotated and revoked", async (t) => {
  const page = await visit(t, "#/operations/keys");
  const caller = (secret) =>
    fetch(`${dev.url}v1/get-caller`, {
      method: "POST",
      headers: { authorization: `Bearer ${secret}` },
      body: "{}",
    });
  async function takeSecret() {
    const secret = await page.getByLabel("Secret").textContent();
    await button(page, "Done").click();
    return secret;
  }
  await button(page, "Create a key").click();
  await page.getByLabel("Name").fill("support desk");
  await button(page, "Create").dblclick();
  const first = await takeSecret();
  assert.equal((await (await caller(first)).json()).key.access, "read");

  const rows = page.getByRole("listitem").filter({ hasText: "support desk" });
  await button(rows, "Rotate").click();
  await button(page.getByRole("dialog"), "Rotate").click();
  const second = await takeSecret();
  await rows.getByText("Stops").waitFor();
  await button(rows.first(), "Revoke").click();
  await button(page.getByRole("dialog"), "Revoke").click();
  await rows.getByText("Revoked").waitFor();
  assert.deepEqual(
    [await rows.count(), (await caller(first)).status, (await caller(second)).status],
    [2, 200, 401],
  );
});
