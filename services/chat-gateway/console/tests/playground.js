import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, button, dev, model, modelless, say, visit } from "./harness.js";

const part = (page, name) => page.getByRole("region", { name });

test("a reply streams, is explained, and its memories arrive", async (t) => {
  const userId = "talker";
  await dev.remember({ userId, text: "Has a beagle called Marzipan" });
  const long = await dev.remember({
    userId,
    text: `The dog's diary. ${"The dog slept all day. ".repeat(60)}`,
  });
  const page = await visit(t, "#/playground");
  await page.getByLabel("User").fill(userId);
  await page.getByLabel("Token budget").fill("200");

  await Promise.all([model.willReply("First the rest"), model.stallMidStream()]);
  await say(page, "I walk my dog Marzipan at dawn");
  await page.locator(".assistant[aria-busy=true]", { hasText: /^First\s*$/ }).waitFor();
  await model.heal();
  await page.getByText("First the rest").waitFor();

  await part(page, "Recalled").locator("summary", { hasText: "Has a beagle" }).click();
  const shares = await part(page, "Recalled").locator(".bars dd").allTextContents();
  const sum = shares.reduce((sum, share) => sum + Number(share.replace("−", "-")), 0);
  const score = Number(await part(page, "Recalled").locator(".score").textContent());
  assert.ok(shares.length > 2 && Math.abs(sum - score) < 0.02, `${shares} against ${score}`);
  await part(page, "Cut by the budget").getByText(long.text.slice(0, 16)).waitFor();
  await part(page, "Time per stage").getByText("Model").waitFor();
  await part(page, "Memories formed").getByText("once the session is quiet").waitFor();

  // A turn in another session ends the wait.
  await model.willLearn("Walks the dog at dawn", "I walk my dog Marzipan at dawn");
  await dev.call("capture", { userId, sessionId: "other", turns: [{ role: "user", text: "Hi" }] });
  await part(page, "Memories formed").getByText("Walks the dog at dawn").waitFor();
  await assertAccessible(page);

  await page.reload();
  await page.getByText("First the rest").waitFor();
  await button(page, "New session").click();
  await page.getByText("A new session").waitFor();
});

test("a stopped reply is tried again without storing the message twice", async (t) => {
  const page = await visit(t, "#/playground?user=stopper");
  await model.stallMidStream();
  await say(page, "Hello");
  await page.locator(".assistant", { hasText: "Thanks" }).waitFor();
  await button(page, "Stop").click();
  await page.getByText("Stopped before").waitFor();
  await model.heal();
  await button(page, "Try again").click();
  await page.getByRole("button", { name: "0 recalled" }).waitFor();
  assert.equal((await dev.call("get-user", { userId: "stopper" })).user.turns, 2);
});

test("with no chat model it captures, and recalls in the next session", async (t) => {
  t.after(() => modelless.call("forget", { userId: "quiet", all: true }));
  const page = await visit(t, "#/playground?user=quiet", { server: modelless });
  await page.getByText("No chat model is set").waitFor();
  await say(page, "My dog is called Marzipan.");
  await page.getByText("Captured", { exact: true }).waitFor();
  await button(page, "New session").click();
  await say(page, "What is my dog called?");
  await part(page, "Recalled").getByText("My dog is called Marzipan.", { exact: true }).waitFor();
});
