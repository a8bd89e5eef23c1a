// A session's messages, and the box to write the next in.

import { useCaller } from "../../lib/caller.js";
import { count } from "../../lib/format.js";
import { useList } from "../../lib/load.js";
import { html, useLayoutEffect, useRef } from "../../lib/preact.js";
import { Button, inputOf, submitted } from "../../ui/controls.js";
import { Meta } from "../../ui/display.js";
import { Empty, Loaded, Problem } from "../../ui/states.js";
import { isPending } from "./exchanges.js";
import { totalTime } from "./inspector.js";

/** @typedef {import("./exchanges.js").Exchange} Exchange */

/**
 * @param {{ exchange: Exchange, formed: number, isInspected: boolean, inspect: () => void,
 *   retry: () => void }} props
 */
export function Messages({ exchange, formed, isInspected, inspect, retry }) {
  const { message, reply, recalled, error, truncated, turnIds } = exchange;
  const parts = recalled && [
    !reply && turnIds.length > 0 && "Captured",
    `${recalled.items.length} recalled`,
    count(recalled.tokens, "token"),
    totalTime(recalled),
    formed > 0 && `${formed} formed`,
    truncated && "The model ran out of room",
  ];
  return html`<p class="said message user">${message}</p>
    ${(reply || isPending(exchange)) && html`<p class="said message assistant" aria-busy=${isPending(exchange)}>${reply}</p>`}
    <${Problem} error=${error} retry=${retry} />
    ${parts && html`<button type="button" class="chip" aria-pressed=${isInspected} onClick=${inspect}><${Meta} parts=${parts} /></button>`}`;
}

/**
 * The turns that the session had already, then the children.
 * @param {{ userId: string, sessionId: string, exchanges: Exchange[], children: View }} props
 */
export function Log({ userId, sessionId, exchanges, children }) {
  const earlier = useList("list-turns", userId && sessionId ? { userId, sessionId } : null, {
    pageSize: 100,
  });
  const turns = earlier.data?.filter(
    ({ id }) => !exchanges.some(({ turnIds }) => turnIds.includes(id)),
  );
  const log = useRef(/** @type {HTMLElement | null} */ (null));
  const last = exchanges.at(-1);
  useLayoutEffect(() => {
    log.current?.scrollTo(0, log.current.scrollHeight);
  }, [last?.id, last?.reply, last?.recalled, last?.error, !turns]);
  const isEmpty = exchanges.length === 0 && !turns?.length && !earlier.error && !earlier.busy;
  const empty = userId
    ? html`<${Empty} icon="chat" title="A new session">Say something, start another session, and ask about it there.<//>`
    : html`<${Empty} icon="user" title="Choose a user">Type any id above. A new one starts with no memories.<//>`;
  return html`<div class="log" ref=${log} role="log" aria-label="Conversation" tabindex="0" aria-busy=${earlier.busy}>
    ${isEmpty && empty}
    ${
      (!!turns?.length || earlier.error) &&
      html`<${Loaded} load=${earlier}>
        ${() => turns?.map(({ id, role, text }) => html`<p key=${id} class="said message ${role}">${text}</p>`)}
      <//>`
    }
    ${children}
  </div>`;
}

/**
 * @param {{ draft: string, onDraft: (text: string) => void, send: () => void, pending?: Exchange,
 *   isReady: boolean }} props
 */
export function Composer({ draft, onDraft, send, pending, isReady }) {
  const { mayWrite, hasChatModel } = useCaller();
  const maySend = isReady && !pending && draft.trim() !== "";
  /** @param {KeyboardEvent} event */
  function sendOnEnter(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (maySend) send();
  }
  return html`<form class="composer" onSubmit=${submitted(() => maySend && send())}>
    <textarea aria-label="Message" rows="2" value=${draft} onKeyDown=${sendOnEnter}
      placeholder=${mayWrite ? "Write as the user" : "Ask what would be recalled"}
      onInput=${(/** @type {Event} */ event) => onDraft(inputOf(event).value)} />
    ${
      pending && mayWrite && hasChatModel
        ? html`<${Button} key="stop" onClick=${() => pending.abort.abort()}>Stop<//>`
        : html`<${Button} key="send" type="submit" look="primary" icon="send" label="Send" disabled=${!maySend} />`
    }
  </form>`;
}
