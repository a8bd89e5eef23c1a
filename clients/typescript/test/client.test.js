import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Keepsake, KeepsakeError } from "keepsake-client";

const client = new Keepsake();

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test("every call of the contract has a method that reaches its path", async () => {
  const contract = readFileSync("../../proto/keepsake/v1/gateway.proto", "utf8");
  const names = [...contract.matchAll(/rpc (\w)(\w+)\(/g)].map((m) => m[1].toLowerCase() + m[2]);
  assert.ok(names.includes("recall"));
  const stranger = new Keepsake({ apiKey: "wrong" });
  for (const name of names) {
    const outcome = stranger[name]({});
    await assert.rejects(outcome.next?.() ?? outcome, { reason: "KEY_INVALID" }, name);
  }
});

test("values come back as they were sent", async () => {
  const session = { userId: randomUUID(), sessionId: "s" };
  const [text, time] = ['Said "olá" \\ 🐕\nand left', new Date("1969-07-20T20:17:40.123Z")];
  const metadata = { time: "2026-01-01T00:00:00Z", snake_case: "1" };
  await client.capture({ ...session, turns: [{ role: "user", text, time }], metadata });
  const [turn] = (await client.listTurns(session)).turns;
  assert.deepEqual([turn.text, turn.time, turn.metadata], [text, time, metadata]);
});

test("zero is told from absent, and versions are numbers", async () => {
  const userId = randomUUID();
  const { memory } = await client.remember({ userId, text: "Sails", importance: 0 });
  assert.deepEqual([memory.importance, memory.expiresAt], [0, undefined]);
  const lock = { userId, key: "lock", ifVersion: 0 };
  const { version } = await client.setState(lock);
  assert.equal(typeof version, "number");
  await assert.rejects(client.setState(lock), { status: "ABORTED", reason: "VERSION_MISMATCH" });
  assert.ok((await client.deleteState({ ...lock, ifVersion: version })).deleted);
});

test("bad input is refused by name", async () => {
  const userId = randomUUID();
  for (const [field, request] of Object.entries({
    time: { time: new Date("soon") },
    importance: { importance: Number.NaN },
    metadata: { metadata: new Map([["a", "b"]]) },
    tags: { tags: "work" },
    type: { type: "dream" },
  })) {
    const error = await client.remember({ userId, text: "Sails", ...request }).catch((e) => e);
    assert.ok(error instanceof KeepsakeError, field);
    assert.deepEqual([error.reason, error.field], ["FIELD_INVALID", field]);
  }
  await assert.rejects(client.remember({ userId, text: "Sails", pined: true }), /pined/);
  assert.deepEqual((await client.listMemories({ userId })).memories, []);
});

test("an iterator goes through every page", async () => {
  const session = { userId: randomUUID(), sessionId: "s" };
  await client.capture({
    ...session,
    turns: [..."0123456"].map((text) => ({ role: "user", text })),
  });
  const turns = await all(client.iterTurns({ ...session, pageSize: 3 }));
  assert.equal(turns.map((turn) => turn.text).join(""), "0123456");
});

test("an export imports again", async () => {
  const userId = randomUUID();
  const { memory } = await client.remember({ userId, text: "Sails" });
  const records = (await all(client.export({ userId }))).flatMap((part) => part.records);
  await client.forget({ userId, all: true });
  assert.equal((await client.import({ userId, records: records.slice(1, -1) })).added, 1);
  const [restored] = (await client.listMemories({ userId })).memories;
  assert.deepEqual([restored.text, restored.time], ["Sails", memory.time]);
});

test("settings are checked before any call", () => {
  assert.throws(() => new Keepsake({ address: "localhost.invalid:1" }), /key of the server at/);
  assert.throws(() => new Keepsake({ address: "grpc://127.0.0.1:1" }), /HOST:PORT/);
  for (const apiKey of ["", "two\nlines"])
    assert.throws(() => new Keepsake({ apiKey }), /printable/);
});
