// Sending a message, in whichever way the key and the server allow.

import { asRefusal, call, list, randomId, stream } from "../../lib/api.js";
import { useCaller } from "../../lib/caller.js";
import { useState } from "../../lib/preact.js";

/**
 * @typedef {{ userId: string, sessionId: string, agentId?: string, memoryIds: string[],
 *   skipSearch: boolean, tokenBudget?: number }} Setting
 * @typedef {{ id: string, setting: Setting, message: string, reply: string, turnIds: string[],
 *   abort: AbortController, recalled?: Recalled, truncated?: boolean, jobId?: string,
 *   error?: import("../../lib/api.js").Refusal }} Exchange
 * @typedef {(exchange: Exchange, update: (changes: Partial<Exchange>) => void) => Promise<void>} Way
 */

/** @type {Way} */
async function chat({ id, setting, message, abort: { signal } }, update) {
  const request = { ...setting, message, requestId: id, explain: true };
  let reply = "";
  for await (const { delta = "", done } of stream("chat-stream", request, { signal })) {
    reply += delta;
    if (done) return update({ recalled: done, turnIds: done.turnIds, truncated: done.truncated });
    update({ reply });
  }
  throw new Error("The reply broke off");
}

/** Recalls first, so that the message does not find itself. @type {Way} */
async function recallAndCapture({ id, setting: { sessionId, ...rest }, message }, update) {
  const recalled = await call("recall", { ...rest, query: message, explain: true });
  const { userId, agentId } = rest;
  const turns = [{ role: "user", text: message }];
  const { turnIds } = await call("capture", { userId, sessionId, agentId, turns, requestId: id });
  update({ recalled, turnIds });
}

/** @type {Way} */
async function preview({ setting: { userId, agentId, memoryIds, skipSearch }, message }, update) {
  const request = { userId, agentId, memoryIds, message: skipSearch ? "" : message };
  update({ recalled: await call("preview-context", request) });
}

/** The exchanges of this visit, in all of its sessions. */
export function useExchanges() {
  const { mayWrite, hasChatModel, hasExtractionModel } = useCaller();
  const [exchanges, setExchanges] = useState(/** @type {Exchange[]} */ ([]));
  const way = !mayWrite ? preview : hasChatModel ? chat : recallAndCapture;

  /** A second try has the same request id, so the message is stored once. @param {Exchange} exchange */
  async function attempt(exchange) {
    /** @param {Partial<Exchange>} changes */
    const update = (changes) =>
      setExchanges((all) => all.map((it) => (it.id === exchange.id ? { ...it, ...changes } : it)));
    const abort = new AbortController();
    update({ abort, reply: "", error: undefined });
    try {
      await way({ ...exchange, abort }, update);
    } catch (error) {
      return update({
        error: asRefusal(abort.signal.aborted ? "Stopped before the reply was stored" : error),
      });
    }
    if (!mayWrite || !hasExtractionModel) return;
    const jobs = await list("list-jobs", { userId: exchange.setting.userId, pageSize: 100 }).catch(
      () => null,
    );
    update({ jobId: jobs?.rows.find(({ kind }) => kind === "extract")?.id });
  }

  /** @param {Setting} setting @param {string} message */
  function send(setting, message) {
    const exchange = {
      id: randomId(),
      setting,
      message,
      reply: "",
      turnIds: [],
      abort: new AbortController(),
    };
    setExchanges((all) => [...all, exchange]);
    attempt(exchange);
  }
  return { exchanges, send, attempt };
}

/** @param {Exchange} exchange */
export const isPending = ({ recalled, error }) => !recalled && !error;
