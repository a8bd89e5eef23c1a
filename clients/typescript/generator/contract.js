// Reads the .proto files, with their comments and rules.

import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";

const root = new protobuf.Root();
root.resolvePath = (_, name) => {
  const url = name.startsWith("google/")
    ? import.meta.resolve(`protobufjs/${name}`)
    : new URL(`../../../proto/${name}`, import.meta.url);
  return fileURLToPath(url);
};
root.loadSync("keepsake/v1/gateway.proto", { alternateCommentMode: true }).resolveAll();

export const calls = root.lookupService("keepsake.v1.ChatGateway").methodsArray.map((method) => {
  if (method.requestStream) throw new Error(`${method.name} streams its requests`);
  const request = /** @type {protobuf.Type} */ (method.resolvedRequestType);
  const response = /** @type {protobuf.Type} */ (method.resolvedResponseType);
  const { name, comment, responseStream: streams = false } = method;
  const onlyReads = request.getOption("(access)") === "ACCESS_READ" || /^(Get|List)/.test(name);
  return { name, comment, request, response, streams, onlyReads };
});

export const inputs = reachable(calls.map((call) => call.request));
export const outputs = reachable(calls.map((call) => call.response));

/** @param {protobuf.Field} field */
export function isTime(field) {
  return field.resolvedType?.fullName === ".google.protobuf.Timestamp";
}

/**
 * The message that a field holds, unless that is a time.
 * @param {protobuf.Field} field
 */
export function held(field) {
  const type = field.resolvedType;
  return type instanceof protobuf.Type && !isTime(field) ? type : undefined;
}

/**
 * @param {protobuf.Field} field
 * @returns {{ required?: boolean, one_of?: string[] }}
 */
export function rules(field) {
  const options = /** @type {Record<string, object>[]} */ (field.parsedOptions ?? []);
  return Object.assign({}, ...options.map((option) => option["(rules)"]));
}

/** @param {protobuf.Field} field */
export function isRequired(field) {
  const hasSubstitute = field.name === "userId" && field.parent?.get("projectWide");
  return Boolean(rules(field).required && !hasSubstitute);
}

/**
 * The first field of a unary response is what the call is about, and is always sent.
 * @param {protobuf.Field} field
 */
export function mayBeAbsent(field) {
  if (field.partOf) return true;
  if (field.repeated || field.map || !(field.resolvedType instanceof protobuf.Type)) return false;
  const isAnswer = calls.some((call) => !call.streams && call.response === field.parent);
  return !(isAnswer && field.id === 1 && held(field));
}

/** @param {protobuf.Type[]} roots */
function reachable(roots) {
  const found = new Set(roots);
  for (const message of found) {
    if (message.fullName !== `.keepsake.v1.${message.name}`) {
      throw new Error(`${message.fullName} has no TypeScript type yet`);
    }
    for (const inner of message.fieldsArray.map(held)) if (inner) found.add(inner);
  }
  return found;
}
