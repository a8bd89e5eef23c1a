// All that is kept about one memory.

import { useCaller } from "../../lib/caller.js";
import { ago, count, date, dateTime, words } from "../../lib/format.js";
import { useCall } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { amend, linkTo } from "../../lib/route.js";
import { Button } from "../../ui/controls.js";
import { Dialog } from "../../ui/dialog.js";
import { Facts, labelFacts, Meta } from "../../ui/display.js";
import { Signals } from "../../ui/signals.js";
import { Loaded, Notice } from "../../ui/states.js";
import { Actions } from "./actions.js";

/** @type {Record<string, string>} */
const ORIGINS = {
  backend: "Your backend",
  user: "The user",
  assistant: "The assistant",
  tool: "A tool",
  summary: "A session's summary",
};

/** What a row shows at a glance, for where there is no row. @param {Memory} memory */
const traits = ({ state, type, category, importance, standing, pinned, private: isPrivate }) => [
  words(state),
  words(type),
  category,
  `Importance ${importance.toFixed(2)}`,
  standing && "Standing",
  pinned && "Pinned",
  isPrivate && "Private",
];

/** @param {Memory} memory @returns {[string, View][]} */
const facts = (memory) => [
  ["Stated by", ORIGINS[memory.origin]],
  ["Said", dateTime(memory.time)],
  ["Happened", memory.occurredOn],
  ["Superseded", memory.supersededAt && dateTime(memory.supersededAt)],
  ["Expires", memory.expiresAt && dateTime(memory.expiresAt)],
  [
    "Recalled",
    memory.lastUsedAt ? `${count(memory.uses, "time")}, last ${ago(memory.lastUsedAt)}` : "Never",
  ],
  ["Key", memory.key],
  ...labelFacts(memory),
  ["Id", html`<code>${memory.id}</code>`],
];

/** @param {{ owner: Owner, sources: Source[] }} props */
function Sources({ owner, sources }) {
  const quote = (/** @type {Source} */ { quote, role, time, sessionId, turnId }) => {
    const session = html`<a href=${linkTo(owner, "sessions", { session: sessionId, turn: turnId })}>${sessionId}</a>`;
    return html`<blockquote><p class="said">${quote}</p><${Meta} parts=${[words(role), date(time), session]} /></blockquote>`;
  };
  return html`<h3>Source turns</h3>
    ${sources.length > 0 ? sources.map(quote) : html`<p class="muted">No turn stands behind it.</p>`}`;
}

/** @param {{ history: Memory[] }} props */
const Versions = ({ history }) =>
  html`<h3>Versions</h3>
    <ol class="versions">
      ${history.map(
        ({ text, time, supersededAt }) => html`<li>
          <span class="muted">${date(time)}</span>${supersededAt ? html`<s>${text}</s>` : html`<span>${text}</span>`}
        </li>`,
      )}
    </ol>`;

/**
 * @param {{ owner: Owner, memoryId: string, etag?: string, signals?: Shares, withText?: boolean }} props
 */
export function MemoryDetail({ owner, memoryId, etag, signals, withText }) {
  const { mayWrite, boundUserId } = useCaller();
  const load = useCall("get-memory", { ...owner, memoryId }, { version: etag });
  if (load.error?.reason === "NOT_FOUND" && owner.userId) {
    const href = linkTo({ projectWide: true }, "memories", { memory: memoryId });
    return html`<${Notice} action=${!boundUserId && html`<${Button} href=${href}>Look in Shared<//>`}>
      This user has no such memory. It was erased, or it belongs to the whole project.
    <//>`;
  }
  const view = (
    /** @type {Answers["get-memory"]} */ { memory, sources, history },
  ) => html`<div class="detail">
    ${withText && html`<div class="lead"><p class="said">${memory.text}</p><${Meta} parts=${traits(memory)} /></div>`}
    <div>
      <${Sources} owner=${owner} sources=${sources} />
      ${history.length > 1 && html`<${Versions} history=${history} />`}
      ${signals && html`<h3>Share of the score</h3><${Signals} signals=${signals} />`}
    </div>
    <div><h3>Use and metadata</h3><${Facts} facts=${facts(memory)} /></div>
    ${mayWrite && html`<${Actions} owner=${owner} memory=${memory} history=${history} />`}
  </div>`;
  return html`<${Loaded} load=${load}>${view}<//>`;
}

/** For the address's `memory`. @param {{ owner: Owner, memoryId: string }} props */
export const MemoryDialog = (props) =>
  html`<${Dialog} title="Memory" wide onClose=${() => amend({ memory: "" })}>
    <${MemoryDetail} withText ...${props} />
  <//>`;
