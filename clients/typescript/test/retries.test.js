import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { test } from "node:test";
import { Keepsake } from "keepsake-client";
import { answer, flaky, hang, loseAnswer, refuse, relay } from "./proxy.js";

const direct = new Keepsake();
const turns = [{ role: "user", text: "yes" }];
const newSession = () => ({ userId: randomUUID(), sessionId: "s" });

test("a write whose answer is lost happens once", async (t) => {
  const { client, requests } = await flaky(t, loseAnswer, answer(502, "<h1>Bad Gateway</h1>"));
  const session = newSession();
  const request = { ...session, turns };
  const first = await client.capture(request);
  assert.equal(requests.length, 3);
  const second = await client.capture(request);
  const stored = (await direct.listTurns(session)).turns.map((turn) => turn.id);
  assert.deepEqual(stored, [...first.turnIds, ...second.turnIds]);
});

test("the last error has the id for a later try", async (t) => {
  const { address, requests } = await flaky(t, loseAnswer, loseAnswer);
  const session = newSession();
  const error = await new Keepsake({ address, retries: 1 })
    .capture({ ...session, turns })
    .catch((e) => e);
  assert.deepEqual([error.status, requests.length], ["UNAVAILABLE", 2]);
  await direct.capture({ ...session, turns, requestId: error.requestId });
  assert.equal((await direct.listTurns(session)).turns.length, 1);
});

test("a call that is unsafe to repeat is sent once", async (t) => {
  const { client, requests } = await flaky(t, loseAnswer);
  await assert.rejects(client.createKey({ name: "once" }), { status: "UNAVAILABLE" });
  assert.equal(requests.length, 1);
});

test("any call that was turned away waits as told", async (t) => {
  const { client, requests } = await flaky(t, refuse(429, "RESOURCE_EXHAUSTED", "RATE_LIMITED", 1));
  assert.ok((await client.createKey({ name: "later" })).secret);
  assert.ok(requests[1].at - requests[0].at >= 1000);
});

test("a delay past the timeout is left to the caller", async (t) => {
  const { client } = await flaky(t, refuse(503, "UNAVAILABLE", "STORE_UNAVAILABLE", 90));
  await assert.rejects(client.listUsers({}, { timeoutMs: 60_000 }), { retryAfterMs: 90_000 });
});

test("what a retry cannot mend is not retried", async (t) => {
  const faults = [
    refuse(500, "INTERNAL", "INTERNAL"),
    answer(307, "", { location: "/" }),
    answer(200, "Welcome"),
  ];
  const { client, requests } = await flaky(t, ...faults);
  for (const status of ["INTERNAL", "UNKNOWN", "UNKNOWN"])
    await assert.rejects(client.listUsers(), { status });
  assert.equal(requests.length, 3);
});

test("a call that hangs ends with its timeout or its signal", async (t) => {
  const { client, server } = await flaky(t, hang);
  const controller = new AbortController();
  once(server, "request").then(() => controller.abort());
  await assert.rejects(client.listUsers({}, { signal: controller.signal }), { name: "AbortError" });
  const silent = await flaky(t, hang);
  await assert.rejects(silent.client.listUsers({}, { timeoutMs: 100 }), {
    status: "DEADLINE_EXCEEDED",
  });
});

test("a stream is retried only before its first message", async (t) => {
  const error = { status: "UNAVAILABLE", reason: "MODEL_UNAVAILABLE", message: "cut" };
  const cut = `data: {"delta":"No"}\n\nevent: error\ndata: ${JSON.stringify({ error })}\n\n`;
  const { client, requests } = await flaky(
    t,
    loseAnswer,
    answer(200, cut, { "content-type": "text/event-stream" }),
  );
  const events = client.chatStream({ ...newSession(), message: "Hello" });
  assert.equal((await events.next()).value.delta, "No");
  await assert.rejects(events.next(), error);
  assert.equal(requests.length, 2);
});

test("a stream that loses its connection fails", async (t) => {
  const { client } = await flaky(t, relay(1, { cleanly: false }));
  await assert.rejects(
    async () => {
      for await (const event of client.chatStream({ ...newSession(), message: "Hello" })) {
        assert.equal(event.done, undefined);
      }
    },
    { status: "UNAVAILABLE" },
  );
});

test("a watch resumes with nothing missed or repeated, and closes when left", async (t) => {
  const { client, requests, server } = await flaky(t, relay(2, { cleanly: false }), relay(2));
  const closed = [];
  server.on("request", (_, response) => closed.push(once(response, "close")));
  const [userId, keys, seen] = [randomUUID(), ["a", "é", "🐕", "d"], []];
  for await (const change of client.watch({ userId }, { timeoutMs: 60_000 })) {
    if (change.kind === "started") for (const key of keys) await direct.setState({ userId, key });
    else if (seen.push(change.state.key) === keys.length) break;
  }
  assert.deepEqual([seen, requests.length], [keys, 3]);
  await Promise.all(closed);
});
