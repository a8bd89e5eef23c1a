// OpenAI's Node package, with only its base URL and key changed.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import OpenAI from "openai";

const client = new OpenAI({
  baseURL: `${process.env.KEEPSAKE_URL}/openai/v1`,
  apiKey: process.env.KEEPSAKE_API_KEY,
});
const said = (content) => [{ role: "user", content }];
const tool = (name, run) => ({
  type: "function",
  function: { name, function: run, parse: JSON.parse, parameters: { type: "object" } },
});

for (const stream of [false, true]) {
  const complete = (request, options) =>
    stream
      ? client.chat.completions.stream(request, options).finalChatCompletion()
      : client.chat.completions.create(request, options);

  test(`a fact crosses conversations, with stream ${stream}`, async () => {
    const options = { headers: { "x-keepsake-user": randomUUID() } };
    await complete({ model: "gpt-4o", messages: said("My dog is Marzipan."), top_p: 0.5 }, options);
    const answer = await complete(
      { model: "o3", messages: said("What is my dog called?") },
      options,
    );
    assert.equal(answer.choices[0].message.content, "Your dog is Marzipan.");
  });

  test(`the package runs a tool loop, with stream ${stream}`, async () => {
    const runner = client.chat.completions.runTools({
      model: "gpt-4o",
      user: randomUUID(),
      messages: said("Will it rain?"),
      tools: [tool("weather", ({ city }) => `dry in ${city}`), tool("clock", () => "noon")],
      stream,
    });
    assert.equal(await runner.finalContent(), "The tools say: dry in Porto, noon");
  });
}

test("a text that is cut within a character is taken", async () => {
  const messages = said("Bees 🐝".slice(0, -1));
  const answer = await client.chat.completions.create({
    model: "o3",
    user: randomUUID(),
    messages,
  });
  assert.equal(answer.choices[0].message.content, "Good to know.");
});

test("a call without a user is refused", async () => {
  const request = client.chat.completions.create({ model: "gpt-4o", messages: said("Hi") });
  await assert.rejects(request, { status: 400, param: "user", type: "invalid_request_error" });
});
