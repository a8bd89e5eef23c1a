import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertAccessible,
  button,
  dev,
  expand,
  go,
  model,
  row,
  settled,
  visit,
} from "./harness.js";

const stored = async (userId, states) =>
  (await dev.call("list-memories", { userId, states })).memories;

test("a double click saves once, and edit, pin, archive and restore hold", async (t) => {
  const userId = "editor";
  const page = await visit(t, "#/users/editor/memories");
  const writes = [];
  page.on("request", (request) =>
    writes.push(...(request.url().match(/(remember|edit-memory)$/g) ?? [])),
  );
  await button(page, "Add").click();
  await page.getByLabel("Statement").fill("Keeps hens");
  await page.getByText("tags and metadata").click();
  await button(page, "Add a pair").click();
  await page.getByLabel("Name").fill("source");
  await page.getByLabel("Value").fill("a=b, c");
  await assertAccessible(page);
  await button(page, "Save").dblclick();
  const added = await expand(page, "Keeps hens");

  // The second click comes after the first has been answered.
  await button(added, "Pin").click();
  await button(added, "Unpin").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(added, "Edit").click();
  await page.getByLabel("Statement").fill("Keeps six hens");
  await page.getByLabel("Importance", { exact: true }).fill("0.9");
  await page
    .locator("dialog form")
    .evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
  await row(page, "Keeps six hens").locator("s", { hasText: "Keeps hens" }).waitFor();
  assert.deepEqual(writes, ["remember", "edit-memory", "edit-memory"]);
  const [{ pinned, importance, metadata }] = await stored(userId);
  assert.deepEqual([pinned, importance, metadata], [true, 0.9, { source: "a=b, c" }]);

  await button(page, "Archive").click();
  await page.getByText("No memories yet").waitFor();
  await button(page, "Archived").click();
  await button(await expand(page, "Keeps six hens"), "Restore").click();
  await page.getByText("No memory matches").waitFor();
  assert.equal((await stored(userId))[0].text, "Keeps six hens");
});

test("an edit leaves the fields that were not touched as they were", async (t) => {
  const fields = {
    type: "episodic",
    importance: 0.333,
    expiresAt: "2099-01-01T10:20:30Z",
    tags: ["a, b"],
  };
  const before = await dev.remember({
    userId: "careful",
    text: "One\r\ntwo",
    metadata: { note: "x\r\ny" },
    ...fields,
  });
  const page = await visit(t, `#/users/careful/memories?memory=${before.id}`);
  await button(page, "Edit").click();
  await page.getByRole("checkbox", { name: "Standing" }).check();
  await button(page, "Save").click();
  await page.getByText("Saved").waitFor({ state: "attached" });
  const [after] = await stored("careful");
  assert.deepEqual({ ...after, etag: "" }, { ...before, standing: true, etag: "" });
});

test("an edit of what changed meanwhile is refused, and keeps what was typed", async (t) => {
  const { id } = await dev.remember({ userId: "racer", text: "Rows" });
  const page = await visit(t, `#/users/racer/memories?memory=${id}`, { expected: /status of 409/ });
  await button(page, "Edit").click();
  await page.getByLabel("Statement").fill("Rows daily");
  await dev.call("edit-memory", { userId: "racer", memoryId: id, text: "Sculls" });
  await button(page, "Save").click();
  await page.getByText("make yours again").waitFor();
  assert.equal(await page.getByLabel("Statement").inputValue(), "Rows daily");
  assert.equal((await stored("racer"))[0].text, "Sculls");
});

test("a superseded value is struck through and dated, and held as of an earlier time", async (t) => {
  await dev.remember({ userId: "mover", text: "Lives in Lisbon", time: "2024-03-05T12:00:00Z" });
  const page = await visit(t, "#/users/mover/memories", { timezoneId: "UTC" });
  await button(await expand(page, "Lives in Lisbon"), "Supersede").click();
  await page.getByLabel("What holds now").fill("Lives in Porto");
  await button(page, "Save").click();
  await row(page, "Lives in Porto").waitFor();
  await page.getByRole("link", { name: "Timeline" }).click();

  const struck = page.locator(".span", { has: page.locator("s") });
  const holding = () => page.locator(".span.holds .statement").allTextContents();
  assert.match(
    await struck.textContent(),
    /^Lives in Lisbon5 Mar 2024 – superseded \d+ \w+ \d{4}$/,
  );
  assert.deepEqual(await holding(), ["Lives in Porto"]);
  await page.getByLabel("As of").fill("2024-06-01T00:00");
  await struck.waitFor({ state: "detached" });
  assert.deepEqual(await holding(), ["Lives in Lisbon"]);
  await page.getByRole("slider").press("Home");
  await page.getByText("0 memories held then").waitFor();
  await button(page, "Now").click();
  await struck.waitFor();
});

test("forgetting says what will go, then gives the receipt", async (t) => {
  const userId = "forgetful";
  await model.willLearn("Sees a therapist on Fridays", "I see a therapist on Fridays");
  const turns = [{ role: "user", text: "I see a therapist on Fridays. The weather is fine." }];
  await dev.call("capture", { userId, sessionId: "one", turns, wait: true });
  await dev.remember({ userId, text: "Keeps hens" });
  const page = await visit(t, "#/users/forgetful/memories");
  const parts = () => page.locator("dialog .parts li").allTextContents();
  async function erase(opener, expected, received = expected) {
    await opener.click();
    await page.locator("dialog .parts").waitFor();
    assert.deepEqual(await parts(), expected);
    await assertAccessible(page);
    await button(page, "Erase for good").dblclick();
    const receipt = await page
      .getByRole("dialog", { name: "Erased" })
      .locator("code")
      .textContent();
    assert.deepEqual(await parts(), received);
    assert.equal(
      (await dev.call("list-erasures", { userId })).erasures[0].erased.erasureId,
      receipt,
    );
    await button(page, "Done").click();
    await settled(page);
  }

  const forget = button(await expand(page, "Sees a therapist"), "Forget");
  await forget.click();
  await page.locator("dialog .parts").waitFor();
  await page.keyboard.press("Escape");
  assert.equal((await stored(userId)).length, 2);
  await erase(forget, ["1 memory", "The words that state it in 1 turn"]);
  await go(page, "#/users/forgetful/sessions");
  assert.doesNotMatch(await page.getByText("The weather is fine").textContent(), /therapist/);
  await erase(button(page, "Forget session"), ["1 turn", "1 session"]);
  await dev.call("put-document", { userId, documentId: "notes", text: "Feed at dawn." });
  await go(page, "#/users/forgetful/documents");
  await erase(button(page, "Erase document"), ["1 document, with 1 passage"], ["1 document"]);
  await erase(button(page, "Forget user"), ["1 memory"]);
  await page.getByText("Nothing is stored for this user").waitFor();
  assert.equal((await dev.call("list-erasures", { userId })).erasures.length, 4);
});
