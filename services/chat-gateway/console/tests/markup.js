import assert from "node:assert/strict";
import { test } from "node:test";
import { button, dev, expand, go, model, say, settled, visit } from "./harness.js";

/** Markup, script and the characters of an address, with the name of the field that holds them. */
const hostile = (field) =>
  `"'><img data-injected src=x onerror=alert(1)><script>alert(2)</script>../?&#%${field}`;
const fields = (...names) => Object.fromEntries(names.map((name) => [name, hostile(name)]));
const labels = {
  ...fields("agentId"),
  tags: [hostile("tag")],
  metadata: { [hostile("name")]: hostile("value") },
};
const LABELS = ["agentId", "tag", "name", "value"];

async function assertText(page, ...names) {
  await settled(page);
  const text = await page.locator("body").textContent();
  assert.deepEqual(
    names.filter((name) => !text.includes(hostile(name))),
    [],
    page.url(),
  );
  assert.equal(await page.locator("body :is([data-injected], script)").count(), 0);
}

test("markup and script stay text in every stored field", async (t) => {
  const { userId, sessionId } = fields("userId", "sessionId");
  await model.willLearn(`Likes ${hostile("learned")}`, `I like ${hostile("learned")}`);
  const turns = [
    { role: "user", text: `I like ${hostile("learned")}`, ...fields("speaker", "externalId") },
  ];
  await dev.call("capture", { userId, sessionId, turns, wait: true, ...labels });
  await dev.remember({ userId, text: hostile("former"), ...fields("key") });
  await dev.remember({ userId, ...fields("text", "key", "category"), ...labels });
  const markdown = `# \`${hostile("heading")}\`\n\n${hostile("passage")}`;
  await dev.call("put-document", {
    userId,
    text: markdown,
    format: "markdown",
    ...fields("documentId", "title"),
    ...labels,
  });
  await dev.call("set-state", { userId, ...fields("agentId", "key", "value") });
  await dev.call("create-key", { name: hostile("keyName"), boundUserId: userId });

  const page = await visit(t, "#/users");
  const tab = (name) =>
    page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();
  await assertText(page, "userId");
  await page.getByRole("link", { name: userId }).click();
  await assertText(page, "userId", "sessionId", "text", "category");
  await tab("Timeline");
  await assertText(page, "former", "text", "learned");
  await tab("Documents");
  await assertText(page, "documentId", "title", "heading", "passage", ...LABELS);
  await tab("Agent state");
  await button(page, "History").click();
  await assertText(page, "agentId", "key", "value");
  await page.keyboard.press("Escape");

  await tab("Memories");
  await (await expand(page, hostile("learned"))).getByRole("link", { name: sessionId }).click();
  await page.locator(".turn.marked").waitFor();
  await assertText(page, "sessionId", "speaker", "learned", ...LABELS);
  await tab("Memories");
  const memory = await expand(page, hostile("text"));
  await memory.getByRole("checkbox").check();
  await page.getByLabel("Memory block").getByText(hostile("text")).waitFor();
  await assertText(page, "text", "key", "category", "former", ...LABELS);
  for (const dialog of ["Edit", "Supersede", "Forget", "Copy as a call"]) {
    await button(page, dialog).click();
    await assertText(page);
    await page.keyboard.press("Escape");
  }

  await page.getByRole("link", { name: "Send to playground" }).click();
  await model.willReply(hostile("reply"));
  await say(page, hostile("message"));
  await page.getByRole("button", { name: "1 recalled" }).waitFor();
  await assertText(page, "message", "reply", "text");
  await go(page, "#/operations/keys");
  await assertText(page, "keyName", "userId");
});

test("the policy stops markup, inline script and inline style that did get in", async (t) => {
  const page = await visit(t, "", { expected: /Content Security Policy|Trusted/ });
  const attempts = await page.evaluate(() => {
    const refuses = (attempt) => {
      try {
        attempt();
        return false;
      } catch {
        return true;
      }
    };
    const [script, style] = ["script", "style"].map((name) => document.createElement(name));
    script.append("window.ran = true");
    style.append("body { display: none }");
    document.head.append(script, style);
    const markup = refuses(() => document.body.insertAdjacentHTML("beforeend", "<b>"));
    return {
      markup,
      script: !window.ran,
      style: getComputedStyle(document.body).display !== "none",
    };
  });
  assert.deepEqual(attempts, { markup: true, script: true, style: true });
});
