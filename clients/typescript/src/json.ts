// Between plain objects and proto3 JSON.

import { KeepsakeError } from "./errors.js";

/** For each message, the fields whose JSON needs converting: a time, a long or another message. */
export type Shapes = Record<string, [name: string, kind: string, isMap: boolean][]>;

/** Converts parsed JSON in place. */
export function revive(value: unknown, kind: string, shapes: Shapes): unknown {
  if (Array.isArray(value)) return value.map((item) => revive(item, kind, shapes));
  if (kind === "time") return new Date(value as string);
  if (kind === "long") return Number(value);
  const message = value as Record<string, unknown>;
  for (const [name, inner, isMap] of shapes[kind] ?? []) {
    const held = message[name];
    if (held === undefined || held === null) continue;
    message[name] = isMap
      ? Object.fromEntries(Object.entries(held).map(([key, v]) => [key, revive(v, inner, shapes)]))
      : revive(held, inner, shapes);
  }
  return message;
}

/** Refuses what JSON would silently turn into nothing, and the server so into a default. */
export function check(value: unknown, path = ""): void {
  const refuse = (complaint: string) => {
    const message = `${path} ${complaint}`;
    throw new KeepsakeError({
      status: "INVALID_ARGUMENT",
      reason: "FIELD_INVALID",
      field: path,
      message,
    });
  };
  if (typeof value === "number" && !Number.isFinite(value)) refuse("is not a finite number");
  if (value instanceof Date && Number.isNaN(value.getTime())) refuse("is not a valid date");
  if (value instanceof Map || value instanceof Set) refuse("must be a plain object or an array");
  if (typeof value !== "object" || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    check(item, Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key);
  }
}
