// Writes src/generated.ts: the messages, a method for each call, and an iterator for each list.

import { writeFileSync } from "node:fs";
import { calls, isRequired } from "./contract.js";
import { doc, element, messages } from "./messages.js";

/** @param {(typeof calls)[number]} call */
function methods({ name, comment, request, response, streams, onlyReads }) {
  const takesId = "requestId" in request.fields;
  const rpc = JSON.stringify({
    path: `/v1/${name.replace(/\B[A-Z]/g, "-$&").toLowerCase()}`,
    answer: response.name,
    takesId,
    repeatable: onlyReads || takesId,
    resumable: streams && "cursor" in request.fields && "cursor" in response.fields,
  });
  const fallback = request.fieldsArray.some(isRequired) ? "" : " = {}";
  const parameters = `request: ${request.name}${fallback}, options?: CallOptions`;
  const own = name.replace(/^./, (first) => first.toLowerCase());
  const [kind, returns] = streams ? ["stream", "AsyncGenerator"] : ["unary", "Promise"];
  const method = `${doc(comment, "  ")}  ${own}(${parameters}): ${returns}<${response.name}> {
    return this.${kind}(${rpc}, shapes, request, options);
  }\n`;

  const rows = response.fieldsArray.find((field) => field.repeated);
  if (!(rows && "nextPageToken" in response.fields)) return [method];
  const iterator = `${doc(`${comment} Goes through every page.`, "  ")}\
  iter${name.replace(/^List/, "")}(${parameters}): AsyncGenerator<${element(rows)}> {
    return this.rows(request, (page) => this.${own}(page, options), (page) => page.${rows.name});
  }\n`;
  return [method, iterator];
}

writeFileSync(
  new URL("../src/generated.ts", import.meta.url),
  `// Generated from the contract when the package is built. Do not edit.

import type { CallOptions } from "./call.js";
import { Client } from "./client.js";
import type { Shapes } from "./json.js";

${messages()}
/** Every call of Keepsake. */
export class Keepsake extends Client {
${calls.flatMap(methods).join("\n")}}
`,
);
