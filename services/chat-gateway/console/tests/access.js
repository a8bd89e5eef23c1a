import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, button, dev, expand, go, say, visit } from "./harness.js";

const WRITES =
  /^(Add|Edit|Supersede|Pin|Archive|Restore|Forget|Erase|Retry|Run now|Backfill|Create|Rotate|Revoke)\b/;

test("the link from dev signs in once, and after that a key does", async (t) => {
  assert.ok(!dev.link.includes(dev.key));
  const address = new URL(dev.link).hash;
  const refused = /status of 40[13]/;
  const guess = await visit(t, `${address}x`, { key: "", expected: refused });
  await guess.getByRole("heading", { name: "Sign in" }).waitFor();

  const first = await visit(t, address, { key: "" });
  await first.getByRole("heading", { name: "Users" }).waitFor();
  assert.equal(first.url(), `${dev.url}#/users`);
  await button(first, "Sign out").click();
  await first.reload();
  await first.getByRole("heading", { name: "Sign in" }).waitFor();

  const second = await visit(t, address, { key: "", expected: refused });
  await second.getByText("That link has been used").waitFor();
  await go(second, "#/operations");
  await second.getByLabel("API key").fill("ks_wrong");
  await second.keyboard.press("Enter");
  await second.getByRole("alert").getByText("unknown or revoked").waitFor();
  await assertAccessible(second);
  await second.getByLabel("API key").fill(dev.key);
  await second.keyboard.press("Enter");
  await second.getByRole("heading", { name: "Operations" }).waitFor();
  assert.equal(await second.evaluate(() => localStorage.length), 0);
});

test("a read-only key sees everything of a user, and is offered no change", async (t) => {
  const userId = "watched";
  await dev.remember({ userId, text: "Keeps hens" });
  await dev.call("capture", {
    userId,
    sessionId: "one",
    wait: true,
    turns: [{ role: "user", text: "Hello" }],
  });
  await dev.call("put-document", { userId, documentId: "notes", text: "Feed at dawn." });
  const [reader, admin] = [
    await visit(t, "", { key: await dev.newKey({ access: "read" }) }),
    await visit(t, ""),
  ];
  for (const address of [
    "users/watched/sessions",
    "users/watched/documents",
    "operations",
    "operations/keys",
    "users/watched/memories",
  ]) {
    const offered = [];
    for (const page of [reader, admin]) {
      await go(page, `#/${address}`);
      if (address.endsWith("memories")) await expand(page, "Keeps hens");
      offered.push((await page.getByRole("button", { name: WRITES }).count()) > 0);
    }
    assert.deepEqual(offered, [false, true], address);
  }

  await reader.getByLabel("Give to the model: Keeps hens").check();
  await reader.getByLabel("Memory block").getByText("Keeps hens").waitFor();
  await go(reader, "#/playground?user=watched");
  await say(reader, "Do I keep hens?");
  await reader
    .getByRole("region", { name: "Recalled" })
    .getByText("Keeps hens", { exact: true })
    .waitFor();
  assert.equal((await dev.call("get-user", { userId })).user.turns, 1);
});

test("a key that is bound to a user opens on that user, and asks for no other", async (t) => {
  await dev.remember({ userId: "bound", text: "Plays oboe" });
  const page = await visit(t, "", { key: await dev.newKey({ boundUserId: "bound" }) });
  await page.getByText("Plays oboe").waitFor();
  for (const tab of ["memories", "timeline", "sessions", "documents", "state"])
    await go(page, `#/users/bound/${tab}`);
  await go(page, "#/operations");
  await page.getByText("No job has failed").waitFor();
  await go(page, "#/users/watched");
  await page.getByText("Your key is bound to one user").waitFor();
  await go(page, "#/playground?user=watched");
  await say(page, "What do I play?");
  await page
    .getByRole("region", { name: "Recalled" })
    .getByText("Plays oboe", { exact: true })
    .waitFor();
});

test("a gateway that does not answer is named, with a way to try again", async (t) => {
  const page = await visit(t, "#/operations/keys", { expected: /ERR_FAILED/ });
  await page.route("**/v1/search-users", (route) => route.abort(), { times: 1 });
  await go(page, "#/users");
  await page.getByText("Check that Keepsake is running").waitFor();
  await button(page, "Try again").click();
  await page.getByRole("link", { name: "watched" }).waitFor();
});
