// Memories as spans of time, and the axis that they lie on.

import { clock, DAY, dayMonth, HOUR, MINUTE, timeFormat } from "../../lib/format.js";

/** @typedef {{ memory: Memory, start: number, end: number }} Span `end` is infinite while open. */

/** @param {Memory} memory @returns {Span} */
function spanOf(memory) {
  const ends = [memory.supersededAt, memory.expiresAt].map((time) =>
    time ? Date.parse(time) : Infinity,
  );
  return { memory, start: Date.parse(memory.time), end: Math.min(...ends) };
}

/**
 * Groups each memory with those that it superseded, oldest first. Groups that changed come first.
 * @param {Memory[]} memories
 */
export function chains(memories) {
  const byId = new Map(memories.map((memory) => [memory.id, memory]));
  /** @type {Map<string, Span[]>} */
  const groups = new Map();
  for (const span of memories.map(spanOf).sort((a, b) => a.start - b.start)) {
    let last = span.memory;
    for (let next = byId.get(last.supersededBy); next; next = byId.get(next.supersededBy))
      last = next;
    groups.set(last.id, [...(groups.get(last.id) ?? []), span]);
  }
  const rank = (/** @type {Span[]} */ chain) => Number(!hasChanged(chain));
  return [...groups.values()].sort((a, b) => rank(a) - rank(b));
}

/** @param {Span[]} chain */
export const hasChanged = (chain) => chain.some(({ memory }) => memory.state !== "current");

/** The same rule as Recall's with `asOf`. @param {Span} span @param {number} time */
export const phase = ({ start, end }, time) =>
  time < start ? "later" : time < end ? "holds" : "ended";

const month = timeFormat({ month: "short", year: "numeric" });

/** Each unit: its usual length, how to step to its next start, and how to name that. */
const UNITS =
  /** @type {[number, (at: Date, by: number) => number, (time: number) => string][]} */ ([
    [30 * DAY, (at, by) => +new Date(at.getFullYear(), at.getMonth() + by), month],
    [DAY, (at, by) => +new Date(at.getFullYear(), at.getMonth(), at.getDate() + by), dayMonth],
    [HOUR, (at, by) => at.setHours(at.getHours() + by, 0, 0, 0), clock],
    [MINUTE, (at, by) => at.setMinutes(at.getMinutes() + by, 0, 0), clock],
  ]);

/** @param {Span[]} spans @param {number} now */
export function axis(spans, now) {
  const starts = spans.map(({ start }) => start);
  const last = Math.max(now, ...starts);
  const length = Math.max(last - Math.min(...starts), 3 * MINUTE);
  const [from, to] = [last - length * 1.03, last + length * 0.04];
  const [unit, next, name] = UNITS.find(([unit]) => length >= 3 * unit) ?? UNITS[3];
  const ticks = [];
  const stride = Math.ceil(length / unit / 5);
  for (
    let time = next(new Date(from), 1);
    time < last - length / 10;
    time = next(new Date(time), stride)
  ) {
    ticks.push({ time, name: name(time) });
  }
  /** @param {number} time From 0 to 1. */
  const place = (time) => Math.max(0, Math.min(1, (time - from) / (to - from)));
  return { from, to, ticks, place };
}
