// Answers each line of [client, call, request] with the seconds that the call took.

import { createInterface } from "node:readline";
import { Keepsake } from "keepsake-client";

const client = new Keepsake();
for await (const line of createInterface({ input: process.stdin })) {
  const [, call, request] = JSON.parse(line);
  const start = performance.now();
  await client[call[0].toLowerCase() + call.slice(1)](request);
  console.log((performance.now() - start) / 1000);
}
