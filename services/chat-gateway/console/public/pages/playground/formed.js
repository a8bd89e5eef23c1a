// The memories that form from an exchange, as they arrive.

import { call, stream } from "../../lib/api.js";
import { useCaller } from "../../lib/caller.js";
import { words } from "../../lib/format.js";
import { useCall } from "../../lib/load.js";
import { html, useEffect, useState } from "../../lib/preact.js";
import { linkTo } from "../../lib/route.js";
import { Meta } from "../../ui/display.js";
import { Marks } from "../memories/row.js";

/** @typedef {Answers["get-memory"]} Formed */
/** @typedef {import("./exchanges.js").Exchange} Exchange */

const RECONNECT_MS = 2000;

/**
 * Watches a user, and gives the memories of an exchange: those that rest on its turns.
 * @param {string} userId Empty for nobody.
 */
export function useFormed(userId) {
  const [formed, setFormed] = useState(/** @type {Record<string, Formed | undefined>} */ ({}));
  useEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    let cursor = "";
    async function watch() {
      for await (const event of stream("watch", { userId, cursor }, { signal })) {
        const { memoryId, memory } = event;
        const now = memory && (await call("get-memory", { userId, memoryId }, { signal }));
        if (memoryId) setFormed((all) => ({ ...all, [memoryId]: now }));
        cursor = event.cursor;
      }
    }
    async function keepWatching() {
      while (!signal.aborted) {
        // A gateway ends its streams as it stops; the cursor picks up from there.
        await watch().catch(() => {});
        await new Promise((resume) => setTimeout(resume, RECONNECT_MS));
      }
    }
    if (userId) keepWatching();
    return () => abort.abort();
  }, [userId]);
  return (/** @type {Exchange} */ { turnIds }) =>
    Object.values(formed).flatMap((it) =>
      it?.sources.some(({ turnId }) => turnIds.includes(turnId)) ? [it] : [],
    );
}

/** @param {Job} job */
function progress({ state, error, runAt, report }) {
  const seconds = Math.ceil((Date.parse(runAt ?? "") - Date.now()) / 1000);
  if (state === "dead") return `Forming failed: ${error}. Retry it under Operations.`;
  if (state === "held") return "These turns are held until a backfill.";
  if (state === "done")
    return report.affirmed
      ? "Nothing new: this was already known."
      : "Nothing new was learned from this.";
  if (error) return `Waiting to try again: ${error}`;
  return seconds > 0
    ? `They form once the session is quiet, in ${seconds} s.`
    : "The model is reading the turns…";
}

/** @param {{ jobId?: string, userId: string }} props */
function Waiting({ jobId, userId }) {
  const [isOver, setOver] = useState(false);
  const job = useCall("get-job", jobId ? { userId, jobId } : null, { everyMs: isOver ? 0 : 1000 })
    .data?.job;
  useEffect(() => setOver(!!job?.finishedAt), [job]);
  return html`<p class="muted">${job ? progress(job) : "None yet."}</p>`;
}

/** @param {{ exchange: Exchange, formed: Formed[] }} props */
export function FormedMemories({ exchange: { setting, jobId }, formed }) {
  const { mayWrite, hasExtractionModel } = useCaller();
  const { userId } = setting;
  if (!mayWrite) return html`<p class="muted">None: a read-only key stores nothing.</p>`;
  if (!hasExtractionModel)
    return html`<p class="muted">None without a model. The turn is stored, and can be recalled.</p>`;
  if (formed.length === 0) return html`<${Waiting} jobId=${jobId} userId=${userId} />`;
  const row = (/** @type {Formed} */ { memory, history }) => html`<li key=${memory.id}>
    <a href=${linkTo({ userId }, "timeline", { memory: memory.id })} target="_blank" rel="opener" class="statement">${memory.text}</a>
    ${history.filter((it) => it.supersededBy === memory.id).map(({ text }) => html`<span class="muted">Supersedes <s>${text}</s></span>`)}
    <span class="marks"><${Meta} parts=${[words(memory.type), memory.category]} /><${Marks} memory=${memory} /></span>
  </li>`;
  return html`<ul class="formed">${formed.map(row)}</ul>`;
}
