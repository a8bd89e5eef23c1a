// Prints the median milliseconds of a recall by bare gRPC, by bare fetch and by the client.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { Keepsake } from "keepsake-client";

const [rounds, warmUp] = process.argv.slice(2).map(Number);
const { KEEPSAKE_API_KEY, KEEPSAKE_GRPC_ADDR, KEEPSAKE_HTTP_ADDR } = process.env;
const query = { userId: "ada", query: "Where did I sail?" };
const headers = { authorization: `Bearer ${KEEPSAKE_API_KEY}` };

const includeDirs = [fileURLToPath(new URL("../../../proto", import.meta.url))];
const { v1 } = grpc.loadPackageDefinition(
  loadSync("keepsake/v1/gateway.proto", { includeDirs }),
).keepsake;
const stub = new v1.ChatGateway(KEEPSAKE_GRPC_ADDR, grpc.credentials.createInsecure());
const recall = promisify(stub.recall.bind(stub));
const metadata = grpc.Metadata.fromHttp2Headers(headers);
const client = new Keepsake();

const calls = [
  () => recall(query, metadata),
  async () => {
    const init = { method: "POST", headers, body: JSON.stringify(query) };
    return (await fetch(`http://${KEEPSAKE_HTTP_ADDR}/v1/recall`, init)).json();
  },
  () => client.recall(query),
];
const samples = calls.map(() => []);
for (let round = -warmUp; round < rounds; round++) {
  for (const [index, call] of calls.entries()) {
    const start = performance.now();
    const { items } = await call();
    if (round >= 0) samples[index].push(performance.now() - start);
    assert.equal(items.length, 10);
  }
}
stub.close();
console.log(JSON.stringify(samples.map((taken) => taken.sort((a, b) => a - b)[rounds >> 1])));
