import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, button, expand, go, modelless, say, visit } from "./harness.js";

const INES = "#/users/fictional-ines";

test("an empty store offers a fictional sample, which needs no model", async (t) => {
  const page = await visit(t, "", { server: modelless });
  await assertAccessible(page);
  await button(page, "Load a fictional sample").dblclick();
  await page.getByRole("link", { name: "fictional-ines" }).click();
  await page.getByText("Fictional sample").waitFor();
  await go(page, `${INES}/timeline`);
  await page.locator("s", { hasText: "Lives in Lisbon" }).click();
  await page.getByRole("dialog").getByText("I live in Lisbon").waitFor();
  await assertAccessible(page);
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 375],
]) {
  test(`every page is accessible: ${colorScheme}, ${width} px`, async (t) => {
    const page = await visit(t, "", {
      server: modelless,
      colorScheme,
      viewport: { width, height: 800 },
    });
    const tabs = [
      "profile",
      "timeline?at=2020-01-01",
      "timeline",
      "sessions",
      "documents",
      "state",
    ];
    for (const address of [
      "#/users",
      ...tabs.map((tab) => `${INES}/${tab}`),
      "#/project",
      "#/operations",
      "#/operations/keys",
    ]) {
      await go(page, address);
      await assertAccessible(page);
    }
    await go(page, `${INES}/memories`);
    await (await expand(page, "Lives in Matosinhos")).getByRole("checkbox").check();
    await page.getByLabel("Memory block").getByText("Matosinhos").waitFor();
    await assertAccessible(page);
    await go(page, "#/playground?user=fictional-ines");
    await say(page, "Where do I live?");
    await page.locator(".found summary").first().click();
    await assertAccessible(page);
  });
}

test("a conflict is resolved for the backend's word", async (t) => {
  const page = await visit(t, INES, { server: modelless });
  await page.getByRole("link", { name: "Review" }).click();
  await button(await expand(page, "Is on the Family plan"), "Resolve conflict").click();
  await page.getByRole("radio", { name: "Is on the Pro plan" }).check();
  await assertAccessible(page);
  await button(page, "Resolve").click();
  await page.getByText("No memory matches").waitFor();
  const request = { userId: "fictional-ines", filter: { categories: ["account"] } };
  const { memories } = await modelless.call("list-memories", request);
  assert.deepEqual(
    memories.map(({ text }) => text),
    ["Is on the Pro plan"],
  );
});
