// Stores the sample through Import, which takes memories with their sources and needs no model.

import { call } from "../lib/api.js";
import { DAY, MINUTE } from "../lib/format.js";
import { PEOPLE } from "./people.js";

const tags = ["fictional"];

/** @param {import("./people.js").Person} person */
function records({ timeZone, days }) {
  let made = 0;
  // The same ids each time, so that loading it again adds nothing.
  const newId = () => `00000000-0000-4000-8000-${String(++made).padStart(12, "0")}`;
  /** @type {Record<"sessions" | "turns" | "memories" | "links", Fields[]>} */
  const { sessions, turns, memories, links } = { sessions: [], turns: [], memories: [], links: [] };
  /** @type {Map<string | undefined, Fields>} */
  const latest = new Map();

  for (const { id: sessionId, daysAgo, exchanges = [], facts } of days) {
    const at = (/** @type {number} */ later) =>
      new Date(Date.now() - daysAgo * DAY + later).toISOString();
    const said = exchanges.flat().map((text, turn) => {
      const role = turn % 2 ? "assistant" : "user";
      return { id: newId(), text, role, sessionId, saidAt: at(turn * MINUTE), tags };
    });
    turns.push(...said);
    if (sessionId) {
      sessions.push({
        sessionId,
        startedAt: at(0),
        lastTurnAt: at(said.length * MINUTE),
        summarised: true,
      });
    }
    for (const { from, topic, disputes, lastsDays, more, ...fact } of facts) {
      const [id, source] = [newId(), said.find(({ text }) => from && text.includes(from))];
      const saidAt = source?.saidAt ?? at(0);
      const origin = source ? "user" : "backend";
      /** @type {Fields} */
      const memory = {
        ...fact,
        ...more,
        id,
        saidAt,
        origin,
        tags,
        expiresAt: lastsDays && at(lastsDays * DAY),
      };
      const earlier = topic && latest.get(topic);
      if (earlier && disputes) memory.conflictsWith = earlier.id;
      else if (earlier) Object.assign(earlier, { supersededAt: saidAt, supersededBy: id });
      latest.set(topic, memory);
      memories.push(memory);
      if (source && from) {
        // The sample is ASCII, so characters are bytes.
        const startByte = source.text.indexOf(from);
        const ranges = [{ startByte, endByte: startByte + from.length }];
        links.push({ itemId: id, sourceId: source.id, relation: "support", ranges });
      }
    }
  }
  const kinds = {
    user: [{ timeZone }],
    session: sessions,
    turn: turns,
    memory: memories,
    link: links,
  };
  return Object.entries(kinds).flatMap(([kind, bodies]) =>
    bodies.map((body) => ({ [kind]: body })),
  );
}

/** The first person is stored last, and so heads the list of users. */
export async function loadSample() {
  for (const person of PEOPLE.toReversed()) {
    const { id: userId, documents = [], state = [] } = person;
    await call("import", { userId, records: records(person) });
    for (const document of documents) await call("put-document", { userId, tags, ...document });
    for (const entry of state) await call("set-state", { userId, ...entry });
  }
}
