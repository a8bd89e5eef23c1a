// An interface for each message as it is received, and one for each as it is sent.

/** @import { Field, Type } from "protobufjs" */

import protobuf from "protobufjs";
import {
  calls,
  held,
  inputs,
  isRequired,
  isTime,
  mayBeAbsent,
  outputs,
  rules,
} from "./contract.js";

/** @param {string | null} comment */
export function doc(comment, indent = "") {
  return comment
    ? `${indent}/** ${comment.replace(/\s+/g, " ").replaceAll("*/", "*\\/")} */\n`
    : "";
}

/** @param {Field} field */
export function element(field) {
  if (isTime(field)) return "Date";
  if (field.resolvedType instanceof protobuf.Enum)
    return union(Object.keys(field.resolvedType.values));
  if (field.resolvedType) return field.resolvedType.name;
  if (field.type === "bool") return "boolean";
  return ["string", "bytes"].includes(field.type) ? "string" : "number";
}

export function messages() {
  const shapes = [...outputs].map((message) => {
    const fields = message.fieldsArray.flatMap((field) => {
      const kind = isTime(field) ? "time" : field.type.endsWith("64") ? "long" : held(field)?.name;
      return kind ? [[field.name, kind, field.map]] : [];
    });
    return `  ${message.name}: ${JSON.stringify(fields)},\n`;
  });
  return [
    ...[...outputs].map((message) => declare(message, message.name, received)),
    ...[...inputs].map((message) => declare(message, inputName(message), accepted)),
    `const shapes: Shapes = {\n${shapes.join("")}};\n`,
  ].join("\n");
}

/**
 * @param {Type} message
 * @param {string} name
 * @param {(field: Field) => string} member
 */
function declare(message, name, member) {
  const members = message.fieldsArray.map(
    (field) => `${doc(field.comment, "  ")}  ${field.name}${member(field)};\n`,
  );
  return `${doc(message.comment)}export interface ${name} {\n${members.join("")}}\n`;
}

/** @param {Field} field */
function received(field) {
  return `${mayBeAbsent(field) ? "?" : ""}: ${collection(field, element(field), "Array")}`;
}

/** @param {Field} field */
function accepted(field) {
  const [choices, message] = [rules(field).one_of, held(field)];
  let one = choices ? union(choices) : element(field);
  // What was received can be sent back.
  if (message) one = inputName(message) + (outputs.has(message) ? ` | ${message.name}` : "");
  const whole = collection(field, one, "ReadonlyArray");
  return isRequired(field) ? `: ${whole}` : `?: ${whole} | undefined`;
}

/**
 * @param {Field} field
 * @param {string} one
 * @param {string} list
 */
function collection(field, one, list) {
  if (field.map) return `{ [key: string]: ${one} }`;
  return field.repeated ? `${list}<${one}>` : one;
}

/** @param {Type} message */
function inputName(message) {
  return calls.some((call) => call.request === message) ? message.name : `${message.name}Input`;
}

/** @param {string[]} choices */
function union(choices) {
  return choices.map((choice) => JSON.stringify(choice)).join(" | ");
}
